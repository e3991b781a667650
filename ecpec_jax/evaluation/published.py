"""The protocols of the authors' released programs, for the *as published* column of reproduction tables alone.

Both choose the epoch on the test set. Nothing that a run saves or predicts with is chosen here.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ecpec_jax.batching.examples import Scores
from ecpec_jax.data.record import Conversation
from ecpec_jax.evaluation.decoding import considered_pairs
from ecpec_jax.evaluation.metrics import prf

JOINTEC_PAIR_RATE = 0.2018  # the fixed share of true pairs by which that program weighs its two classes


def as_published(
    release: str, finds_pairs: bool, test: Sequence[Conversation], scores: Sequence[Scores], strict: dict[str, Any]
) -> tuple[float, dict[str, Any]]:
    """One epoch's merit, of which the highest is reported, and its scores. `strict` is ours on the same epoch."""
    if not finds_pairs:
        return (strict["emotion"]["f1"] + strict["cause"]["f1"]) / 2, strict
    if release == "ecpe":
        return strict["pair"]["f1"], strict
    # JointEC: the lowest class-weighted loss, and recall among the gold pairs that are still candidates.
    probabilities, is_pair = considered_pairs(test, scores)
    losses = -np.log(np.maximum(np.where(is_pair, probabilities, 1 - probabilities), 1e-9))
    weights = 1 / np.where(is_pair, JOINTEC_PAIR_RATE, 1 - JOINTEC_PAIR_RATE)
    loss = float(losses @ weights / max(weights.sum(), 1))
    proposed = probabilities > 0.5
    return -loss, {**strict, "pair": prf(int((proposed & is_pair).sum()), int(proposed.sum()), int(is_pair.sum()))}
