"""What the rows read: the real corpora and encoders, or the stand-ins that `--synthetic` and `--quick` ask for."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import synthetic
from benchmarks.job import Job
from ecpec_jax.data.corpora import load_corpus
from ecpec_jax.data.record import Conversation
from ecpec_jax.data.writing import write

_SPLITS = ("train", "valid", "test")
_QUICK_CONVERSATIONS, _QUICK_EPOCHS = 6, 2


def encoder_folder(job: Job) -> Path:
    return job.scratch / "encoder"


def model_folder(job: Job) -> Path | None:
    """The unified model's. None is the shipped one."""
    if job.model:
        return Path(job.model)
    return job.scratch / "untrained" if job.synthetic else None


def prepare_encoder(job: Job) -> None:
    synthetic.write_encoder(encoder_folder(job), tiny=job.quick)


def conversations(job: Job, corpus: str, split: str) -> list[Conversation]:
    most = _QUICK_CONVERSATIONS if job.quick else None
    if not job.synthetic:
        return getattr(load_corpus(corpus), split)[:most]
    profile, number = synthetic.PROFILES[corpus], _SPLITS.index(split)
    rng = np.random.default_rng(number)
    count = most or profile.conversations[number]
    return [synthetic.random_conversation(f"{split}{index}", profile, rng) for index in range(count)]


def unlabelled(conversation: Conversation) -> Conversation:
    return replace(conversation, utterances=tuple(replace(t, emotion=None, causes=()) for t in conversation.utterances))


def overrides(job: Job, config: Any) -> dict[str, Any]:
    """The config keys that the job changes: none in a real benchmark."""
    changes: dict[str, Any] = {"train.epochs": _QUICK_EPOCHS} if job.quick else {}
    for split in _SPLITS if job.quick or job.synthetic else ():
        path = job.scratch / f"{config.data.corpus}-{split}.jsonl"
        if not path.exists():
            write(conversations(job, config.data.corpus, split), path)
        changes[f"data.{split}"] = str(path)
    for section in ("model", "step2") if job.synthetic else ():
        keys = [key for key in ("vectors", "encoder") if key in config[section]]
        changes |= {f"{section}.{key}": str(encoder_folder(job)) for key in keys}
    return changes
