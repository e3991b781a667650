"""How far a pair F1 can be trusted. The conversation is the unit resampled, since its pairs are not independent."""

from collections.abc import Iterable, Iterator

import numpy as np

from ecpec_jax.data.record import Conversation
from ecpec_jax.errors import EcpecError
from ecpec_jax.evaluation.matching import match
from ecpec_jax.evaluation.metrics import overlap

RESAMPLES = 10_000
DRAWS_AT_ONCE = 1_000_000  # resamples × conversations, which bounds the memory at some tens of MB


def bootstrap_interval(
    gold: Iterable[Conversation],
    predicted: Iterable[Conversation],
    *,
    confidence: float = 0.95,
    resamples: int = RESAMPLES,
    seed: int = 0,
) -> dict[str, float]:
    """Pair F1 and its percentile bootstrap interval, in percent: `f1`, `low`, `high`, and the `confidence`."""
    _check_settings(confidence, resamples, seed)
    counts = _pair_counts(gold, predicted)
    resampled = _f1(_bootstrap_totals(counts, resamples, np.random.default_rng(seed)))
    return {"f1": float(_f1(counts.sum(0))), **_interval(resampled, confidence)}


def paired_comparison(
    gold: Iterable[Conversation],
    predicted_a: Iterable[Conversation],
    predicted_b: Iterable[Conversation],
    *,
    confidence: float = 0.95,
    resamples: int = RESAMPLES,
    seed: int = 0,
) -> dict[str, float]:
    """Compare two systems' pair F1 on the same conversations.

    Gives `f1_a`, `f1_b`, their `difference` (a minus b) with its paired bootstrap interval (`low`, `high`,
    `confidence`), and a two-sided `p_value`. That comes from a permutation test, which swaps the systems' outputs
    conversation by conversation: unlike a bootstrap p-value it stays valid with very few conversations.
    """
    _check_settings(confidence, resamples, seed)
    gold = list(gold)
    a, b = _pair_counts(gold, predicted_a), _pair_counts(gold, predicted_b)
    f1_a, f1_b = float(_f1(a.sum(0))), float(_f1(b.sum(0)))
    random = np.random.default_rng(seed)
    totals = _bootstrap_totals(np.hstack([a, b]), resamples, random)
    moved = np.concatenate([random.integers(2, size=shape) @ (b - a) for shape in _blocks(resamples, len(a))])
    by_chance = _f1(a.sum(0) + moved) - _f1(b.sum(0) - moved)
    as_extreme = int(np.sum(np.abs(by_chance) >= abs(f1_a - f1_b) - 1e-9))  # rounding must not break a tie
    return {
        "f1_a": f1_a,
        "f1_b": f1_b,
        "difference": f1_a - f1_b,
        **_interval(_f1(totals[:, :3]) - _f1(totals[:, 3:]), confidence),
        "p_value": (as_extreme + 1) / (resamples + 1),
    }


def _check_settings(confidence: float, resamples: int, seed: int) -> None:
    if not 0 < confidence < 1:
        raise EcpecError(f"confidence must be between 0 and 1, such as 0.95, not {confidence}")
    if resamples < 1:
        raise EcpecError(f"resamples must be at least 1, not {resamples}")
    if seed < 0:
        raise EcpecError(f"seed must be 0 or more, not {seed}")


def _pair_counts(gold: Iterable[Conversation], predicted: Iterable[Conversation]) -> np.ndarray:
    """[conversations, 3]: correct, predicted and gold pairs. Sorted by id, so a file's order changes no result."""
    matched = sorted(match(gold, predicted), key=lambda both: both[0].id)
    return np.array([overlap(truth.links, guess.links) for truth, guess in matched], dtype=np.float64)


def _f1(totals: np.ndarray) -> np.ndarray:
    """[..., 3] counts -> [...]."""
    return 200 * totals[..., 0] / np.maximum(totals[..., 1] + totals[..., 2], 1)


def _blocks(resamples: int, conversations: int) -> Iterator[tuple[int, int]]:
    rows = max(1, DRAWS_AT_ONCE // conversations)
    for start in range(0, resamples, rows):
        yield min(rows, resamples - start), conversations


def _bootstrap_totals(counts: np.ndarray, resamples: int, random: np.random.Generator) -> np.ndarray:
    """[conversations, columns] -> [resamples, columns]: the totals of conversations drawn with replacement."""
    draws = (random.integers(len(counts), size=shape) for shape in _blocks(resamples, len(counts)))
    return np.concatenate([np.stack([column[drawn].sum(1) for column in counts.T], axis=1) for drawn in draws])


def _interval(values: np.ndarray, confidence: float) -> dict[str, float]:
    low, high = np.quantile(values, [(1 - confidence) / 2, (1 + confidence) / 2])
    return {"low": float(low), "high": float(high), "confidence": confidence}
