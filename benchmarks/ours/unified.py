"""The unified model: prediction from raw text, and a fine-tuning step."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import jax
import numpy as np

import ecpec_jax
from benchmarks import inputs
from benchmarks.job import Job, Measurement, Reference
from benchmarks.ours import stages
from benchmarks.ours.flops import encoder_flops, fine_tuning_flops
from benchmarks.ours.measuring import measure
from ecpec_jax.batching.examples import Text
from ecpec_jax.config import settings_of
from ecpec_jax.evaluation.calibration import Decision
from ecpec_jax.step import Step
from ecpec_jax.storage import System, save_system
from ecpec_jax.text.hub import Pretrained
from ecpec_jax.text.windows import Windows
from ecpec_jax.training.splits import load_data

# Conversations: a few seconds of the slowest peer's time
_PREDICTED = {"cpu": 40, "accelerator": 1000}
_TRAINED_ON = {"cpu": 32, "accelerator": 256}
_CHECKED = 4


def _kind_of_device() -> str:
    return "cpu" if jax.default_backend() == "cpu" else "accelerator"


def _save_untrained(job: Job) -> None:
    config = stages.default_config(job, "shipped", {"data.corpus": "ecf"})
    data = load_data(config)
    step = stages.open_step(stages.stage_settings(config)[0], data)
    step.params = stages.random_weights(step, step.dataset(data.train[:1]))
    step.decision = Decision(shift=-3.0)  # or it would report every pair, which no trained model does
    inputs.model_folder(job).mkdir()
    save_system(System([step], "en", data.scripts), [config.model], inputs.model_folder(job))


def prepare_model(job: Job) -> None:
    """Makes the model that `--synthetic` needs, and fetches a real one's encoder before any clock starts."""
    if job.synthetic and not job.model and not inputs.model_folder(job).exists():
        _save_untrained(job)
    step = ecpec_jax.load(inputs.model_folder(job)).system.steps[0]
    if step.name != "unified":
        raise ecpec_jax.EcpecError(f"--model must be a unified model, and this is {step.name}")
    job.leave("encoder", step.feed.describe()["encoder"])


def _encoder_settings(step: Step) -> dict[str, Any]:
    """The stage's settings, with what its feed decided."""
    return {
        **settings_of(step.stage),
        "encoder": step.feed.describe()["encoder"],
        "categories": 1 + len(step.stage.labels),
    }


def _lengths(texts: Sequence[Text]) -> np.ndarray:
    return np.concatenate([text.lengths for text in texts])


def predict(job: Job) -> Measurement:
    model = ecpec_jax.load(inputs.model_folder(job))
    step, labelled = model.system.steps[0], inputs.conversations(job, "ecf", "train")
    conversations = [inputs.unlabelled(each) for each in labelled[: _PREDICTED[_kind_of_device()]]]
    measured = measure(job, lambda: list(model.predict(conversations)), precision=step.stage.precision)

    settings = _encoder_settings(step)
    windows = Windows(Pretrained(settings["encoder"]).tokenizer, settings["row_tokens"], settings["context_tokens"])
    lengths = _lengths(windows(conversations))
    measured.flops = encoder_flops(step.stage.architecture, lengths)
    measured.note = f"{len(conversations):,} conversations, {lengths.sum():,} tokens"

    exact = ecpec_jax.load(inputs.model_folder(job), precision="float32").system.steps[0]
    features = [example.features for example in exact.dataset(conversations[:_CHECKED]).examples]
    adapters = jax.device_get(step.params.get("adapters", {}))
    job.leave("reference", Reference(settings, adapters, conversations, features))
    return measured


def fine_tune(job: Job) -> Measurement:
    config = stages.default_config(job, "shipped", {"data.corpus": "ecf"})
    data, settings = load_data(config), stages.stage_settings(config)[0]
    step = stages.open_step(settings, data)
    dataset = step.dataset(data.train[: _TRAINED_ON[_kind_of_device()]])
    measured, trainer = stages.measure_epochs(job, step, dataset, settings)

    exact = stages.open_step({**settings, "precision": "float32"}, data)
    job.leave("reference", stages.loss_reference(trainer, settings | _encoder_settings(step), exact.frozen))
    steps, lengths = len(trainer.plan[0]), _lengths([example.text for example in dataset.examples])
    flops = fine_tuning_flops(step.stage.architecture, lengths, trainer.state.params["adapters"])
    note = f"{len(dataset.examples) / steps:.0f} conversations, {lengths.sum() / steps:,.0f} tokens"
    return dataclasses.replace(measured, seconds=measured.seconds / steps, flops=flops / steps, note=note)
