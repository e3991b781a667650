"""One run: train each stage of a system in turn, save it, and score it."""

import copy
import dataclasses
import json
import logging
import time
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jax
from ml_collections import ConfigDict

from ecpec_jax import runtime
from ecpec_jax.config import build_stage, check_config, to_json, training_of
from ecpec_jax.data.writing import write
from ecpec_jax.errors import EcpecError
from ecpec_jax.feeds.base import Previous
from ecpec_jax.predictor import Model, load
from ecpec_jax.step import Step, check_length
from ecpec_jax.storage import (
    FORMAT,
    System,
    find_model,
    load_system,
    read_description,
    read_params,
    save_system,
    write_params,
)
from ecpec_jax.training import folder, results, warm_start
from ecpec_jax.training.loop import Job, Split, Trainer, fit
from ecpec_jax.training.splits import Data, load_data

log = logging.getLogger(__name__)

_REUSED = "checksum of train.reuse_step1"
_PUBLISHED_WEIGHTS = "as_published.safetensors"  # step 1 at its best test epoch, for runs that reuse it


def train_and_evaluate(config: ConfigDict, workdir: str | Path, quiet: bool = False) -> dict[str, Any]:
    """Gives the content of `results.json`. A stopped run goes on, and a finished one is only read."""
    runtime.configure()
    config, workdir = copy.deepcopy(config), Path(workdir).expanduser()
    warm_start.adopt_settings(config)
    check_config(config)
    data = load_data(config)
    with folder.claim(workdir, to_json(config)):
        if (workdir / "data.json").exists():
            folder.refuse_changes(workdir / "data.json", _identity(data, config.train.reuse_step1))
        if (workdir / "results.json").exists():
            log.log(logging.DEBUG if quiet else logging.INFO, "%s is finished, and is left as it is", workdir)
            return folder.read_json(workdir / "results.json")
        for credit in () if quiet else data.credits:
            log.info("Data: %s", credit)
        return _Run(config, data, workdir, quiet).finish()


def _identity(data: Data, reused: str = "") -> dict[str, Any]:
    """What must be the same for two runs to have the same three splits, and the same reused first step."""
    split = zlib.crc32("\n".join(each.id for each in [*data.valid, *data.test]).encode(errors="replace"))
    identity = {"checksum of": data.checksums, "choice of validation and test conversations": split}
    if reused:
        identity[_REUSED] = read_description(find_model(reused))["files"]["step1.safetensors"]
    return identity


class _Run:
    def __init__(self, config: ConfigDict, data: Data, workdir: Path, quiet: bool) -> None:
        self.config, self.data, self.workdir, self.quiet = config, data, workdir, quiet
        self.started = time.perf_counter()
        self.scripts = data.scripts
        self.language = "zh" if self.scripts[:1] == ["Chinese"] else "en"
        self.sections = [config.model] + ([] if config.step2.name == "none" else [config.step2])
        self.as_published = bool(config.train.as_published and data.test)
        # With no epoch to choose, the final pass over the test split serves both protocols. BERT's takes minutes.
        self.one_pass = len(self.sections) == config.train.epochs == 1 and build_stage(config.model).finds_pairs
        self.history: list[dict[str, Any]] = []
        self.summaries: list[dict[str, Any]] = []
        self.published: dict[str, Any] | None = None
        self.previous: dict[str, Previous] = dict.fromkeys(("train", "valid", "test"))

    def finish(self) -> dict[str, Any]:
        config, data, workdir = self.config, self.data, self.workdir
        check_length([*data.train, *data.valid, *data.test], [build_stage(each) for each in self.sections])
        # Whatever can be refused is refused before the folder is tied to this config.
        steps = [self._open(number) for number in range(len(self.sections))]
        folder.write_json(workdir / "config.json", to_json(config))
        folder.write_json(workdir / "data.json", _identity(data, config.train.reuse_step1))
        for number, step in enumerate(steps):
            self._train(number, step)
        if runtime.is_leader():
            save_system(System(steps, self.language, self.scripts), self.sections, workdir)
        runtime.agree()
        # Scores come from the saved files, as a user's predictions will.
        model = load(workdir)
        for loaded, trained in zip(model.system.steps, steps, strict=True):
            loaded.shapes = trained.shapes
            loaded.feed.resume_remembering()
        del steps, trained
        return self._conclude(model)

    def _open(self, number: int) -> Step:
        reused, start = self.config.train.reuse_step1, self.config.train.start_from
        if number == 0 and reused:
            source = find_model(reused).parent / "data.json"
            if not source.exists():
                raise EcpecError(f"train.reuse_step1 must be a whole run folder: {source} is missing")
            folder.refuse_changes(source, _identity(self.data), "its step 1 saw other data", (_REUSED,))
            return load_system(reused).steps[0]
        stage = build_stage(self.sections[number])
        saved = find_model(start) / "step1-feed.safetensors" if number == 0 and start else None
        return Step.open(self.sections[number].name, stage, self.data.labels, stage.open_feed(self.language, saved))

    def _split(self, step: Step, name: str) -> Split:
        conversations = getattr(self.data, name)
        return Split(conversations, step.dataset(conversations, self.previous[name]), self.previous[name])

    def _train(self, number: int, step: Step) -> None:
        config = self.config
        names = ["train", "valid"] + ["test"] * (self.as_published and not self.one_pass)
        splits = {name: self._split(step, name) for name in names}
        summary = {"name": step.name, "epoch": None, "valid": None, **step.feed.describe()}
        published_params = step.params
        if number == 0 and config.train.reuse_step1:
            source = find_model(config.train.reuse_step1).parent
            if (source / _PUBLISHED_WEIGHTS).exists():
                published_params = runtime.replicate(read_params(source / _PUBLISHED_WEIGHTS))
        elif not step.stage.needs_labels:
            outcome = fit(self._job(number, step, splits))
            self.history += outcome.history
            self.published, published_params = outcome.published, outcome.published_params or step.params
            summary |= {"epoch": outcome.epoch, "valid": outcome.history[outcome.epoch - 1]["valid"]}
            if number == 0 and outcome.published_params and runtime.is_leader():
                write_params(published_params, self.workdir / _PUBLISHED_WEIGHTS)
        self.summaries.append(summary)
        if number + 1 < len(self.sections):
            for name, split in splits.items():
                # The test split is here only for the as-published column, whose first step is chosen on test too.
                scorer = dataclasses.replace(step, params=published_params) if name == "test" else step
                self.previous[name] = scorer.score(split.dataset)

    def _job(self, number: int, step: Step, splits: Mapping[str, Split]) -> Job:
        config = self.config
        training = training_of(config.step2 if number else config.train)
        start = (
            warm_start.starting_point(config.train.start_from, step) if config.train.start_from and not number else None
        )

        def report(history: list[dict[str, Any]]) -> None:
            lines = "".join(json.dumps(line) + "\n" for line in [*self.history, *history])
            folder.write_text(self.workdir / "metrics.jsonl", lines)

        return Job(
            Trainer(step, splits["train"].dataset, training, config.seed, start),
            splits["valid"],
            step.stage.fits_threshold(self.data.corpora),
            splits.get("test") if step.stage.release else None,
            self.workdir / "checkpoints" / f"step{number + 1}",
            config.train.checkpoint_seconds,
            report,
            self.quiet or not runtime.is_leader(),
        )

    def _conclude(self, model: Model) -> dict[str, Any]:
        scores, predictions = results.score_run(model, self.data, self.as_published and self.one_pass)
        summary = {
            "format": FORMAT,
            "as_published": self.published,
            **scores,
            "bound": model.is_bound,
            "steps": self.summaries,
            "threshold": model.decision().threshold,
            "seed": self.config.seed,
            "data": {"credit": self.data.credits, "checksums": self.data.checksums},
            "versions": results.versions(),
            "devices": f"{jax.device_count()} x {jax.local_devices()[0].device_kind}",
            "epoch_seconds": round(sum(line["seconds"] for line in self.history), 1),
            "seconds": round(time.perf_counter() - self.started, 1),
        }
        if runtime.is_leader():
            write(predictions, self.workdir / "predictions.jsonl")
        folder.write_json(self.workdir / "results.json", summary)  # last: it marks the run as finished
        runtime.agree()
        return summary
