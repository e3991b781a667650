"""MTNECP, Joint-GCN and Joint-ECW: an epoch, a prediction and a whole run."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from benchmarks.job import Job, Measurement, Reference
from benchmarks.ours import stages
from benchmarks.ours.flops import word_model_flops
from benchmarks.ours.measuring import Compilations, device_peak_bytes, measure
from ecpec_jax import runtime
from ecpec_jax.batching.examples import Scores, label_example
from ecpec_jax.config import to_json
from ecpec_jax.data.record import Conversation
from ecpec_jax.feeds.base import Dataset
from ecpec_jax.step import Step
from ecpec_jax.training.run import train_and_evaluate
from ecpec_jax.training.splits import load_data


def _gold_first_step(conversations: Sequence[Conversation]) -> list[Scores]:
    """A second step's candidates, about as many as a trained first step gives, and the same on both sides."""
    return [Scores(*label_example(each, ()).gold_candidates.T.astype(np.float32)) for each in conversations]


def _open(job: Job, config_name: str, stage_index: int, training: bool) -> tuple[dict[str, Any], Step, Dataset]:
    config = stages.default_config(job, config_name)
    data, settings = load_data(config), stages.stage_settings(config)[stage_index]
    step = stages.open_step(settings, data)
    conversations = data.train if training else data.valid + data.test
    return settings, step, step.dataset(conversations, _gold_first_step(conversations) if stage_index else None)


def _size(dataset: Dataset) -> str:
    words = sum(len(example.text.values) for example in dataset.examples)
    return f"{len(dataset.examples):,} conversations, {words:,} words"


def epoch(job: Job, config_name: str, stage_index: int) -> Measurement:
    settings, step, dataset = _open(job, config_name, stage_index, training=True)
    measured, trainer = stages.measure_epochs(job, step, dataset, settings)
    measured.flops = word_model_flops(trainer.state.params, dataset.examples, settings, training=True)
    measured.note = _size(dataset)
    job.leave("reference", stages.loss_reference(trainer, settings))
    return measured


def predict(job: Job, config_name: str, stage_index: int) -> Measurement:
    settings, step, dataset = _open(job, config_name, stage_index, training=False)
    weights = stages.random_weights(step, dataset)
    step.params = runtime.replicate(weights)
    flops = word_model_flops(weights, dataset.examples, settings, training=False)
    measured = measure(job, lambda: step.score(dataset), flops=flops, precision=step.stage.precision)
    measured.note = _size(dataset)
    job.leave("reference", Reference(settings, weights, dataset, stages.in_float32(step).score(dataset)))
    return measured


def prepare_run(job: Job, config_name: str) -> None:
    """Stand-in files are written, and a corpus is fetched, before either side's clock starts."""
    config = stages.default_config(job, config_name)
    data, settings = load_data(config), stages.stage_settings(config)
    for each in settings:
        stages.open_step(each, data)
    job.leave("run", (to_json(config), settings))


def whole_run(job: Job, config_name: str) -> Measurement:
    with Compilations() as compilations:
        results = train_and_evaluate(stages.default_config(job, config_name), job.scratch / config_name, quiet=True)
    note = f"pair F1 {results['pair']['f1']:.1f}, {compilations.count} programs"
    return Measurement(device_peak_bytes=device_peak_bytes(), compile_seconds=compilations.seconds, note=note)
