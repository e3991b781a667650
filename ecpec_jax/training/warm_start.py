"""Training that builds on another run: from its weights, or with its first step as it is."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np
from ml_collections import ConfigDict

from ecpec_jax.config import override
from ecpec_jax.errors import EcpecError
from ecpec_jax.evaluation.labels import canonical_label
from ecpec_jax.step import Step
from ecpec_jax.storage import find_model, read_description, read_params

_FREE_SETTINGS = ("dropout", "precision", "weight")  # endings of those that do not shape what the weights mean


def adopt_settings(config: ConfigDict) -> None:
    """Sets `config.model` to that of the run that this one builds on."""
    if config.train.start_from and config.train.reuse_step1:
        raise EcpecError("set train.start_from or train.reuse_step1, not both")
    if config.train.reuse_step1 and config.step2.name == "none":
        raise EcpecError("train.reuse_step1 leaves nothing to train: set step2.name too")
    if source := config.train.start_from or config.train.reuse_step1:
        settings = read_description(find_model(source))["steps"][0]["settings"]
        if config.train.start_from and settings["name"] != config.model.name:
            raise EcpecError(f"train.start_from is a {settings['name']} model, but model.name is {config.model.name}")
        free = _FREE_SETTINGS if config.train.start_from else ()
        override(config, {f"model.{key}": value for key, value in settings.items() if not key.endswith(free)})


def starting_point(source: str, step: Step) -> Callable[[Any], Any]:
    """Maps fresh parameters to those of `source`. Only the outputs of emotions that it did not know stay fresh."""
    folder = find_model(source)
    saved = read_description(folder)["steps"][0]
    if saved["fingerprint"] != step.feed.describe().get("fingerprint"):
        raise EcpecError(f"the encoder {step.feed.describe()['encoder']!r} is not the one that {folder} was trained on")
    columns = _matching_columns(saved["labels"], step.stage.labels)

    def choose(path: tuple[Any, ...], fresh: Any, old: np.ndarray) -> np.ndarray:
        return np.where(columns >= 0, old[..., columns], fresh) if path[-2].key == "category" else old

    return lambda params: jax.tree_util.tree_map_with_path(choose, params, read_params(folder / "step1.safetensors"))


def _matching_columns(old: Sequence[str], new: Sequence[str]) -> np.ndarray:
    """For neutral and then each new label, its column among the old ones, or -1."""
    numbers = {label: number for number, label in enumerate(old, 1)}
    return np.array([0, *(numbers.get(label, numbers.get(canonical_label(label), -1)) for label in new)])
