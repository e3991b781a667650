"""Emotion-cause pair extraction in conversations and documents."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ecpec_jax.config import load_config, make_config
    from ecpec_jax.data.reading import read
    from ecpec_jax.data.record import Conversation, Pair, Utterance
    from ecpec_jax.errors import EcpecError
    from ecpec_jax.evaluation.metrics import score
    from ecpec_jax.predictor import Model, load
    from ecpec_jax.reports.output import write
    from ecpec_jax.studies.corpus import make_corpus_study
    from ecpec_jax.studies.definition import Case, Row, make_study
    from ecpec_jax.studies.running import run_study
    from ecpec_jax.training.run import train_and_evaluate

__all__ = [
    "Case",
    "Conversation",
    "EcpecError",
    "Model",
    "Pair",
    "Row",
    "Utterance",
    "load",
    "load_config",
    "make_config",
    "make_corpus_study",
    "make_study",
    "read",
    "run_study",
    "score",
    "train_and_evaluate",
    "write",
]

# Imported on first use, so that reading and scoring never wait for JAX.
_MODULES = {
    "config": ("load_config", "make_config"),
    "data.reading": ("read",),
    "data.record": ("Conversation", "Pair", "Utterance"),
    "errors": ("EcpecError",),
    "evaluation.metrics": ("score",),
    "predictor": ("Model", "load"),
    "reports.output": ("write",),
    "studies.corpus": ("make_corpus_study",),
    "studies.definition": ("Case", "Row", "make_study"),
    "studies.running": ("run_study",),
    "training.run": ("train_and_evaluate",),
}


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(importlib.import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
