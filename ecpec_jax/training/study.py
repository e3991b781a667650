"""A study: rows of overrides, each run over seeds and folds, and the table of their results."""

import dataclasses
import hashlib
import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ml_collections import ConfigDict
from tqdm.auto import tqdm

from ecpec_jax import runtime
from ecpec_jax.config import check_config, flatten, load_config, override, to_json
from ecpec_jax.errors import EcpecError
from ecpec_jax.reports import tables
from ecpec_jax.training import folder
from ecpec_jax.training.run import train_and_evaluate


@dataclasses.dataclass(frozen=True)
class Row:
    name: str
    config: str  # a config file, or a packaged config's name
    overrides: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    paper: float | None = None  # the published figure, to show beside ours
    x: float | None = None  # in a sweep, the value that is varied; rows of one name make one line of the plot
    corpus: str | None = None  # of a run on several corpora, the one to show, with its own validation threshold


def make_study(
    title: str,
    rows: Iterable[Row],
    *,
    seeds: Iterable[int] = (0,),
    folds: Iterable[int] = range(1, 11),
    measure: str = "pair",
    split: str = "test",
    overrides: Mapping[str, Any] | None = None,
) -> ConfigDict:
    """`folds` apply to ecpe_zh alone. `measure` is "pair", or "turns" for the mean F1 of emotions and causes.

    `split` is "valid" for a study that chooses settings. `overrides` go to every row.
    """
    study = {"title": title, "seeds": tuple(seeds), "folds": tuple(folds), "measure": measure, "split": split}
    return ConfigDict({**study, "rows": tuple(rows), "overrides": tuple((overrides or {}).items())})


class _Run(NamedTuple):
    row: Row
    config: ConfigDict
    first_step: ConfigDict  # the same without step 2: the runs that share it train it once


def _name(config: ConfigDict) -> str:
    """A folder name that stands for the whole config, so that studies in one folder share the runs they have alike."""
    settings = {key: value for key, value in flatten(to_json(config)) if key != "train.checkpoint_seconds"}
    digest = hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:10]
    return f"{config.model.name}-{config.step2.name}-seed{config.seed}-fold{config.data.fold}-{digest}"


def expand(study: ConfigDict) -> list[_Run]:
    if study.measure not in ("pair", "turns") or study.split not in ("valid", "test"):
        raise EcpecError("a study's measure is pair or turns, and its split is valid or test")
    shared = dict(study.overrides)
    for key, own in (("seed", "seeds"), ("data.fold", "folds")):
        if key in shared:
            raise EcpecError(f"a study sets {key} itself: use --config.{own}={shared[key]}")
    runs = []
    for row in study.rows:
        overrides = {**shared, **row.overrides}
        data = load_config(row.config, overrides).data
        for seed in study.seeds:
            for fold in study.folds if data.corpus == "ecpe_zh" and not data.train else (data.fold,):
                config, first = (load_config(row.config, {**overrides, "seed": seed, "data.fold": fold}) for _ in "12")
                check_config(config)
                runs.append(_Run(row, config, override(first, {"step2.name": "none"})))
    return runs


def _share(runs: list[_Run], worker: str | None) -> list[_Run]:
    """A worker's runs. Those with one first step go to one worker."""
    match = re.fullmatch(r"(\d+)/(\d+)", worker or "1/1")
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise EcpecError(f"--worker is {worker!r}; write K/N with K from 1 to N, such as 2/8")
    groups = list(dict.fromkeys(_name(run.first_step) for run in runs))
    mine = set(groups[int(match[1]) - 1 :: int(match[2])])
    return [run for run in runs if _name(run.first_step) in mine]


def run_study(study: ConfigDict, name: str, workdir: str | Path, worker: str | None = None) -> str:
    """Trains what is not yet in `workdir`. Once every run is there, writes `<name>.json` and its tables."""
    runs, workdir = expand(study), Path(workdir)

    def results_of(run: _Run) -> Path:
        return workdir / "runs" / _name(run.config) / "results.json"

    with tqdm(_share(runs, worker), desc=name, unit="run", disable=not runtime.is_leader()) as bar:
        for run in bar:
            bar.set_postfix_str(run.row.name)
            config = ConfigDict(run.config.to_dict())
            if config.step2.name != "none" and not (config.train.reuse_step1 or config.train.start_from):
                first = workdir / "runs" / _name(run.first_step)
                train_and_evaluate(run.first_step, first, quiet=True)
                config.train.reuse_step1 = str(first)
            train_and_evaluate(config, results_of(run).parent, quiet=True)
    if missing := sum(not results_of(run).exists() for run in runs):
        return (
            f"{missing} of {len(runs)} runs are other workers'. Once they are here, the same command writes the tables."
        )
    rows = [
        {
            "name": row.name,
            "paper": row.paper,
            "x": row.x,
            "runs": [_summary(run, folder.read_json(results_of(run)), study) for run in runs if run.row is row],
        }
        for row in study.rows
    ]
    record = {"title": study.title, "measure": study.measure, "split": study.split, "rows": rows}
    if runtime.is_leader():
        folder.write_json(workdir / f"{name}.json", record)
        tables.write_tables(record, workdir / name)
    return tables.markdown(record)


def _summary(run: _Run, results: dict[str, Any], study: ConfigDict) -> dict[str, Any]:
    """The few numbers of a run that its table needs."""

    def f1(scores: Mapping[str, Any]) -> float:
        tasks = ("pair",) if study.measure == "pair" else ("emotion", "cause")
        return round(sum(scores[task]["f1"] for task in tasks) / len(tasks), 2)

    on_test = study.split == "test"
    scores = results if on_test else results["steps"][-1]["valid"]
    if on_test and run.row.corpus:
        if run.row.corpus not in results.get("corpora", {}):
            raise EcpecError(
                f"the row {run.row.name!r} shows {run.row.corpus}, which is not one of several it trains on"
            )
        scores = results["corpora"][run.row.corpus]
        scores = scores | {"pair": scores.get("pair_own_threshold", scores["pair"])}
    published = results["as_published"] if on_test and not run.row.corpus else None
    details = {name: round(each["f1"], 2) for name, each in scores.get("details", {}).items()}
    return {
        "seed": run.config.seed,
        "fold": run.config.data.fold,
        "f1": f1(scores),
        "as_published": f1(published) if published and (study.measure == "turns" or "pair" in published) else None,
        **{task: [round(each, 2) for each in scores[task].values()] for task in tables.TASKS if task in scores},
        "no_text_rule": round(scores["no_text_rule"]["f1"], 2) if on_test else None,
        "bound": results["bound"],
        **(
            {"details": details | {"calibration_error": round(scores["calibration_error"], 2)}}
            if "calibration_error" in scores
            else {}
        ),
    }
