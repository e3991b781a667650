"""A twin's whole run: from the corpus to test predictions, with our epochs, validation passes and checkpoints."""

import copy
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from ml_collections import ConfigDict

from benchmarks.job import Job, Measurement
from benchmarks.peers import device
from benchmarks.peers.twin import Trainer, Twin, predict
from benchmarks.peers.words import BATCH_TOKENS, make_twin
from ecpec_jax.batching.examples import Scores
from ecpec_jax.data.record import Conversation
from ecpec_jax.data.writing import write
from ecpec_jax.evaluation.calibration import Decision
from ecpec_jax.evaluation.decoding import decode
from ecpec_jax.evaluation.metrics import score
from ecpec_jax.feeds.base import Dataset, Previous
from ecpec_jax.feeds.words import WordFeed
from ecpec_jax.text.vectors import DEFAULT_SOURCES, derive_vectors
from ecpec_jax.training.splits import Data, load_data


def _feed(settings: dict[str, Any], data: Data, cache: Path) -> WordFeed:
    source = settings["vectors"] or DEFAULT_SOURCES["zh" if data.scripts[:1] == ["Chinese"] else "en"]
    vectors = derive_vectors(source, settings["vector_size"], settings["vector_scale"], cache)
    return WordFeed(vectors, settings["max_words"], settings["punctuation"], settings.get("teacher_forcing", 0.0))


def _score(twin: Twin, dataset: Dataset, previous: Previous) -> list[Scores]:
    scores = predict(twin, dataset, BATCH_TOKENS[1])
    if previous is None:
        return scores
    return [s._replace(emotion=p.emotion, cause=p.cause) for s, p in zip(scores, previous, strict=True)]


def _decode(conversations: Sequence[Conversation], scores: Sequence[Scores]) -> list[Conversation]:
    paired = [each._replace(pair=np.zeros((0, 1))) if each.pair is None else each for each in scores]
    return [decode(*each, Decision(), ()) for each in zip(conversations, paired, strict=True)]


def _fit(trainer: Trainer, gold: Sequence[Conversation], valid: Dataset, previous: Previous, folder: Path) -> None:
    """Leaves the twin with the weights of its best validation epoch."""
    twin, settings = trainer.twin, trainer.settings
    best_merit, best_weights, saved_at = -1.0, {}, time.monotonic()
    for epoch in range(settings["epochs"]):
        trainer.run_epoch(trainer.batches(epoch))
        trainer.swap_average()
        metrics = score(gold, _decode(gold, _score(twin, valid, previous)))
        merit = np.mean([metrics[name]["f1"] for name in (["pair"] if twin.finds_pairs else ["emotion", "cause"])])
        if merit >= best_merit:
            best_merit, best_weights = merit, copy.deepcopy(twin.state_dict())
        trainer.swap_average()
        if epoch == settings["epochs"] - 1 or time.monotonic() - saved_at >= settings["checkpoint_seconds"]:
            torch.save((twin.state_dict(), trainer.optimiser.state_dict(), best_weights), folder / "checkpoint.pt")
            saved_at = time.monotonic()
    twin.load_state_dict(best_weights)
    torch.save(best_weights, folder / f"{settings['name']}.pt")


def run(job: Job) -> Measurement:
    config, stages = job.take("run")
    data = load_data(ConfigDict(config))
    folder = job.scratch / f"twin-{stages[-1]['name']}"
    folder.mkdir()
    scores: dict[str, Previous] = dict.fromkeys(("train", "valid", "test"))
    for settings in stages:
        feed = _feed(settings, data, cache=folder)
        datasets = {split: feed.dataset(getattr(data, split), (), scores[split]) for split in scores}
        twin = make_twin(settings, datasets["train"])
        _fit(Trainer(twin, datasets["train"]), data.valid, datasets["valid"], scores["valid"], folder)
        for split in ["test"] if settings is stages[-1] else list(scores):
            scores[split] = _score(twin, datasets[split], scores[split])
    predictions = _decode(data.test, scores["test"])
    write(predictions, folder / "predictions.jsonl")
    note = f"pair F1 {score(data.test, predictions)['pair']['f1']:.1f}"
    return Measurement(device_peak_bytes=device.device_peak_bytes(), note=note)
