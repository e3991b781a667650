"""Configs: their defaults, their files, and the overrides that users type."""

import contextlib
import dataclasses
import difflib
import json
import math
import runpy
import typing
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ml_collections import ConfigDict

from ecpec_jax.errors import EcpecError
from ecpec_jax.models import STAGES
from ecpec_jax.models.stage import Stage, Training

_PACKAGE = Path(__file__).parent
_NOT_SETTINGS = ("parent", "name", "labels", "architecture")
_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_AT_LEAST_ONE = ("epochs", "size", "hidden", "heads", "rank", "max_words", "max_tokens", "mixed_layers", "fold")
_SHARES = {"dropout": 0.99, "warmup": 0.99, "teacher_forcing": 1}


def make_config(model: str, step2: str = "none", corpus: str = "sample") -> ConfigDict:
    """The defaults of a system. `model` and `step2` are names in `models.STAGES`."""
    config = ConfigDict(
        {
            "seed": 0,
            "data": {"corpus": corpus, "fold": 1, "train": "", "valid": "", "test": "", "valid_limit": 0},
            "train": {"start_from": "", "reuse_step1": "", "as_published": False, "checkpoint_seconds": 20.0},
        }
    )
    _set_model(config, model)
    _set_step2(config, step2)
    return config


def settings_of(stage: Stage) -> dict[str, Any]:
    return {f.name: getattr(stage, f.name) for f in dataclasses.fields(stage) if f.name not in _NOT_SETTINGS}


def _named_stage(key: str, name: str, step: int) -> Stage:
    choices = [each for each, stage in STAGES.items() if stage.step == step] + ["none"] * (step == 2)
    if name not in choices:
        raise EcpecError(f"{key} is {name!r}; choose from {', '.join(choices)}")
    return STAGES[name]


def _set_model(config: ConfigDict, name: str) -> None:
    stage = _named_stage("model.name", name, 1)
    config.model = ConfigDict({"name": name, **settings_of(stage)})
    config.train.update(dataclasses.asdict(stage.training))


def _set_step2(config: ConfigDict, name: str) -> None:
    config.step2 = ConfigDict({"name": name})
    if name != "none":
        stage = _named_stage("step2.name", name, 2)
        config.step2.update({**settings_of(stage), **dataclasses.asdict(stage.training)})
        # Until it is set itself, it keeps its proportion to train.epochs, so that one key shortens a whole run.
        usual = STAGES[config.model.name].training.epochs
        config.step2.epochs = (config.train.get_ref("epochs") * stage.training.epochs + usual - 1) // usual


def build_stage(section: Mapping[str, Any]) -> Stage:
    """The module that `config.model` or `config.step2` describes."""
    stage = STAGES[section["name"]]
    return stage.clone(**{key: section[key] for key in settings_of(stage) if key in section})


def training_of(section: Mapping[str, Any]) -> Training:
    return Training(**{field.name: section[field.name] for field in dataclasses.fields(Training)})


def flatten(tree: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in tree.items():
        if isinstance(value, Mapping | ConfigDict):
            yield from flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def find_config(name: str | Path) -> Path:
    """A file, or a packaged config by its name, such as `mtnecp` or `studies/mtnecp_table1`."""
    folder = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent / "configs"
    packaged = {path.relative_to(folder).with_suffix("").as_posix(): path for path in folder.rglob("*.py")}
    short = Path(name).as_posix().removeprefix("configs/").removesuffix(".py")
    if Path(name).is_file():
        return Path(name)
    if short in packaged:
        return packaged[short]
    raise EcpecError(
        f"no config {str(name)!r}: it is no file, and the nearest packaged one is {_nearest(short, packaged)}"
    )


def load_config(name: str | Path, overrides: Mapping[str, Any] | None = None) -> ConfigDict:
    """Runs a config file's `get_config()`, then applies overrides such as `{"train.epochs": 3}`."""
    path = find_config(name)
    try:
        config = runpy.run_path(str(path))["get_config"]()
    except EcpecError:
        raise
    except Exception as error:  # the file is the user's own program
        problem = "it defines no get_config()" if error.args == ("get_config",) else f"{type(error).__name__}: {error}"
        raise EcpecError(f"{path}: {problem.splitlines()[0]}") from error
    if not isinstance(config, ConfigDict):
        raise EcpecError(f"{path}: get_config() must return the result of make_config or make_study")
    return override(config, overrides or {})


def override(config: ConfigDict, overrides: Mapping[str, Any]) -> ConfigDict:
    """Sets keys in place. A new stage name brings that stage's defaults, so names go first."""
    pending = dict(overrides)
    if "rows" in config:  # a study keeps the keys that it does not have for each of its runs
        own = {key: pending.pop(key) for key in list(pending) if key in config}
        config.overrides = (*config.overrides, *pending.items())
        pending = own
    if (model := pending.pop("model.name", None)) not in (None, config.get("model", {}).get("name")):
        usual = make_config(config.model.name, config.step2.name)
        usual.train.epochs = config.train.epochs
        chosen = {key: value for key, value in config.step2.items() if value != usual.step2.get(key)}
        _set_model(config, model)
        _set_step2(config, config.step2.name)
        config.step2.update(chosen)
    if (step2 := pending.pop("step2.name", None)) not in (None, config.get("step2", {}).get("name")):
        _set_step2(config, step2)
    known = dict(flatten(config))
    for key, value in pending.items():
        if key not in known:
            raise _unknown_key(key, known)
        config.update_from_flattened_dict({key: _convert(key, value, known[key])})
    return config


def _nearest(word: str, choices: typing.Iterable[str]) -> str:
    return difflib.get_close_matches(word, list(choices), n=1, cutoff=0)[0]


def _unknown_key(key: str, known: Mapping[str, Any]) -> EcpecError:
    same_ending = [each for each in known if each.rpartition(".")[2] == key.rpartition(".")[2]]
    return EcpecError(f"unknown config key {key!r}; the nearest is {_nearest(key, same_ending or known)!r}")


def _convert(key: str, value: Any, current: Any) -> Any:
    with contextlib.suppress(ValueError, KeyError, TypeError):
        if isinstance(current, bool):
            return _BOOLEANS[str(value).lower()]
        if isinstance(current, tuple):  # a study's seeds and folds
            parts = value.strip("()[], ").split(",") if isinstance(value, str) else value
            return tuple(int(part) for part in parts)
        return type(current)(str(value))
    kind = {bool: "true or false", int: "a whole number", float: "a number", tuple: "numbers such as 1,5,8"}
    raise EcpecError(f"{key} must be {kind.get(type(current), 'set in the config file')}, not {value!r}")


def check_config(config: ConfigDict) -> None:
    """Refuses keys that nothing reads, as a typing slip in a config file makes, and values that cannot work."""
    known = dict(flatten(make_config(config.model.name, config.step2.name)))
    for key, value in sorted(flatten(config), key=lambda item: item[0].startswith("step2.")):
        if key not in known:
            raise _unknown_key(key, known)
        if isinstance(value, bool | str):
            continue
        low = 1 if key.endswith(_AT_LEAST_ONE) else 0
        high = next((high for ending, high in _SHARES.items() if key.endswith(ending)), 2**31 - 1)
        if not (math.isfinite(value) and low <= value <= high):
            raise EcpecError(
                f"{key} is {value}, and must be " + (f"at least {low}" if value < low else f"from {low} to {high}")
            )
    if "lambda_cause" not in config.model and config.model.get("lambda_emotion", 0) > 1:
        raise EcpecError(f"model.lambda_emotion is {config.model.lambda_emotion}, and must be from 0 to 1")
    for key in ("pair_rate", "chunk_rate"):
        if not 0 < config.step2.get(key, 0.5) < 1:
            raise EcpecError(f"step2.{key} is {config.step2[key]}, and must be between 0 and 1")
    for name in ("model", "step2") if config.step2.name != "none" else ("model",):
        for field in dataclasses.fields(STAGES[config[name].name]):
            choices = typing.get_args(field.type)
            if typing.get_origin(field.type) is typing.Literal and config[name][field.name] not in choices:
                raise EcpecError(
                    f"{name}.{field.name} is {config[name][field.name]!r}; choose from {', '.join(choices)}"
                )


def to_json(config: ConfigDict) -> dict[str, Any]:
    return json.loads(json.dumps(config.to_dict()))
