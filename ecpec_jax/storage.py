"""A trained system on disk: the `model` folder of a run. It holds JSON and safetensors, and never code."""

import hashlib
import json
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jax
import numpy as np
import safetensors.numpy
from flax import traverse_util

from ecpec_jax import runtime
from ecpec_jax.config import build_stage, settings_of
from ecpec_jax.errors import EcpecError
from ecpec_jax.evaluation.calibration import Decision
from ecpec_jax.models import STAGES
from ecpec_jax.step import Step

FORMAT = 1
SHIPPED = Path(__file__).with_name("shipped")


@dataclass
class System:
    steps: list[Step]
    language: str
    scripts: list[str]  # those of its training text


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def save_system(system: System, sections: list[dict[str, Any]], run: Path) -> None:
    """`sections` are the config's settings for each step, as the user gave them."""
    folder = run / "model"
    shutil.rmtree(folder, ignore_errors=True)  # left by a run that was killed here
    folder.mkdir()
    steps = []
    for number, (step, section) in enumerate(zip(system.steps, sections, strict=True), 1):
        write_params(step.params, folder / f"step{number}.safetensors")
        step.feed.save(folder / f"step{number}-feed.safetensors")
        described = step.feed.describe()
        encoder = {"encoder": described["encoder"]} if "encoder" in described else {}  # the default may change
        steps.append(
            {
                "settings": {"name": step.name, **settings_of(build_stage(section)), **encoder},
                "labels": step.stage.labels,
                "decision": step.decision._asdict(),
                "decision_given_emotions": step.decision_given_emotions._asdict(),
                "fingerprint": described.get("fingerprint"),
            }
        )
    files = {path.name: _sha256(path) for path in sorted(folder.iterdir())}
    description = {
        "format": FORMAT,
        "language": system.language,
        "scripts": system.scripts,
        "steps": steps,
        "files": files,
    }
    (folder / "model.json").write_text(json.dumps(description, indent=2) + "\n", encoding="utf-8")
    for name in files:  # safetensors writes for the owner alone, whatever the umask
        shutil.copymode(folder / "model.json", folder / name)


def find_model(run: str | Path | None) -> Path:
    """The `model` folder of a run folder, or that folder itself. None and "shipped" are the packaged model."""
    if run is None or (str(run) == "shipped" and not Path(run).exists()):
        return SHIPPED / "model"
    run = Path(run).expanduser()
    for folder in (run / "model", run):
        if (folder / "model.json").is_file():
            return folder
    if (run / "config.json").is_file() and (run / "results.json").is_file():
        raise EcpecError(f"{run} is damaged: model/model.json is missing")
    if (run / "config.json").is_file():
        raise EcpecError(f"{run} has no trained model: if its training was stopped, run the same command to finish it")
    raise EcpecError(
        f"{run} is not a run folder: it has no model/model.json" if run.exists() else f"{run} does not exist"
    )


def read_description(folder: Path) -> dict[str, Any]:
    """The checked content of `model.json`."""
    path = folder / "model.json"
    try:
        description = json.loads(path.read_bytes())
        if description["format"] > FORMAT:
            raise EcpecError(
                f"{path} is of format {description['format']}, and this ecpec_jax reads up to {FORMAT}: upgrade it"
            )
        for step in (description["steps"][0], description["steps"][-1]):
            if step["settings"]["name"] not in STAGES:
                raise EcpecError(
                    f"{path}: unknown model {step['settings']['name']!r}; add it to ecpec_jax.models.STAGES"
                )
        for name, checksum in description["files"].items():
            file = folder / Path(name).name
            if not file.is_file() or _sha256(file) != checksum:
                raise EcpecError(f"{file} is missing or damaged: its SHA-256 is not the one in model.json")
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise EcpecError(f"{path} is damaged: {type(error).__name__}: {error}") from error
    return description


def write_params(params: dict[str, Any], path: Path) -> None:
    safetensors.numpy.save_file(traverse_util.flatten_dict(jax.tree.map(np.ascontiguousarray, params), sep="/"), path)


def read_params(path: Path) -> dict[str, Any]:
    weights = safetensors.numpy.load_file(path)
    return traverse_util.unflatten_dict(
        {name: each.astype(np.float32, copy=False) for name, each in weights.items()}, sep="/"
    )


def load_system(run: str | Path | None, settings: dict[str, Any] | None = None) -> System:
    """`settings` replace saved ones, in each step that has them: `precision`, or an `encoder` that has moved."""
    runtime.configure()
    folder = find_model(run)
    description = read_description(folder)
    try:
        steps = [
            _load_step(folder, number, saved, description["language"], settings or {})
            for number, saved in enumerate(description["steps"], 1)
        ]
        return System(steps, description["language"], list(description["scripts"]))
    except (ValueError, KeyError, TypeError, IndexError, FileNotFoundError) as error:
        raise EcpecError(f"{folder / 'model.json'} is damaged: {type(error).__name__}: {error}") from error


def _load_step(folder: Path, number: int, saved: dict[str, Any], language: str, settings: dict[str, Any]) -> Step:
    stage = build_stage({**saved["settings"], **settings})
    feed = stage.open_feed(language, folder / f"step{number}-feed.safetensors")
    if feed.describe().get("fingerprint") != saved["fingerprint"]:
        raise EcpecError(f"the encoder {feed.describe()['encoder']!r} is not the one that {folder} was trained on")
    params = read_params(folder / f"step{number}.safetensors")
    feed.ready_to_predict(params)
    step = Step.open(saved["settings"]["name"], stage, saved["labels"], feed)
    step.params = runtime.replicate(params)
    step.decision = Decision(*(float(saved["decision"][name]) for name in Decision._fields))
    step.decision_given_emotions = Decision(*(float(saved["decision_given_emotions"][n]) for n in Decision._fields))
    return step
