"""Opens a default config's stage, times its training, and works out what its twin must reproduce."""

import dataclasses
import functools
import itertools
from typing import Any

import jax
import numpy as np
from ml_collections import ConfigDict

from benchmarks import inputs
from benchmarks.job import Job, Measurement, Reference
from benchmarks.ours.measuring import measure
from ecpec_jax import runtime
from ecpec_jax.batching.packing import lay_out
from ecpec_jax.config import build_stage, load_config, override, training_of
from ecpec_jax.feeds.base import Dataset
from ecpec_jax.step import Step
from ecpec_jax.training import update
from ecpec_jax.training.loop import Trainer
from ecpec_jax.training.splits import Data


def default_config(job: Job, name: str, changes: dict[str, Any] | None = None) -> ConfigDict:
    runtime.configure()
    config = load_config(name, changes)
    return override(config, inputs.overrides(job, config))


def stage_settings(config: ConfigDict) -> list[dict[str, Any]]:
    """For each stage, its own keys and its training's, as plain values that a process without JAX can read."""
    first = {**config.train.to_dict(), "seed": config.seed, **config.model.to_dict()}
    return [first] if config.step2.name == "none" else [first, {**first, **config.step2.to_dict()}]


def open_step(settings: dict[str, Any], data: Data) -> Step:
    stage = build_stage(settings)
    language = "zh" if data.scripts[:1] == ["Chinese"] else "en"
    return Step.open(settings["name"], stage, data.labels, stage.open_feed(language))


def random_weights(step: Step, dataset: Dataset) -> Any:
    """Prediction takes as long with any weights. With none of them zero, each matters to the twin's check."""
    batch = step.batch(lay_out(dataset.examples[:1], 1, dataset.token_width), dataset)
    shapes = jax.eval_shape(functools.partial(update.fresh_params, step.stage), 0, step.frozen, batch)
    rng = np.random.default_rng(0)
    return jax.tree.map(lambda leaf: rng.uniform(-0.1, 0.1, leaf.shape).astype(np.float32), shapes)


def measure_epochs(job: Job, step: Step, dataset: Dataset, settings: dict[str, Any]) -> tuple[Measurement, Trainer]:
    trainer = Trainer(step, dataset, training_of(settings), settings["seed"])
    epochs = itertools.cycle(range(settings["epochs"]))

    def one_epoch() -> None:
        list(trainer.run_epoch(next(epochs)))
        jax.block_until_ready(trainer.state)

    return measure(job, one_epoch, precision=step.stage.precision), trainer


def in_float32(step: Step) -> Step:
    return dataclasses.replace(step, stage=step.stage.clone(precision="float32"))


def loss_reference(trainer: Trainer, settings: dict[str, Any], frozen: dict[str, Any] | None = None) -> Reference:
    """The first batch's loss without dropout. `frozen` replaces weights that the trainer holds in bfloat16."""
    step, rng = in_float32(trainer.step), np.random.default_rng(0)
    # Biases and adapters start at zero, where a twin could leave them out unnoticed.
    weights = jax.tree.map(
        lambda leaf: leaf + rng.normal(0, 0.02, leaf.shape).astype(np.float32), jax.device_get(trainer.state.params)
    )
    loss = jax.jit(functools.partial(step.stage.apply, method="loss"))(
        {"params": weights, "frozen": {**trainer.frozen, **(frozen or {})}},
        step.batch(trainer.plan[0][0], trainer.dataset),
        None,
    )
    return Reference(settings, weights, trainer.dataset, float(loss))
