"""Turns pair scores into probabilities, and chooses their threshold. Both are fitted on validation data."""

from typing import NamedTuple

import numpy as np

_THRESHOLDS = np.linspace(0.02, 0.9, 89)
_FEWEST_PAIRS = 10  # fewer say nothing about a threshold
_USUAL_THRESHOLD = 0.3  # for calibrated scores the best is half the F1, which is near 0.6 in this task
_SMOOTHING = 0.04  # the F1 curve of a small validation set is jagged, and its highest spike is luck


def _logit(probability: np.ndarray) -> np.ndarray:
    probability = np.clip(probability.astype(np.float64), 1e-9, 1 - 1e-7)
    return np.log(probability) - np.log1p(-probability)


def _sigmoid(logit: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(logit / 2)


class Decision(NamedTuple):
    """Platt scaling, then a threshold. The default changes nothing and takes the likelier class."""

    slope: float = 1.0
    shift: float = 0.0
    threshold: float = 0.5

    def calibrate(self, scores: np.ndarray) -> np.ndarray:
        if (self.slope, self.shift) == (1, 0):
            return scores
        return np.where(scores > 0, _sigmoid(self.slope * _logit(scores) + self.shift), 0)


def fit_decision(scores: np.ndarray, is_pair: np.ndarray, gold_pairs: int) -> Decision:
    """`scores` and `is_pair` cover the pairs that a model considered; `gold_pairs` counts those out of reach too."""
    if not is_pair.any():
        return Decision()
    if gold_pairs < _FEWEST_PAIRS:
        return Decision(threshold=_USUAL_THRESHOLD)
    inputs = np.stack([_logit(scores), np.ones(len(scores))], axis=1)
    identity = np.array([1.0, 0.0])

    def cost(weights: np.ndarray) -> float:  # the pull toward the identity keeps a handful of pairs from misleading
        return np.logaddexp(0, np.where(is_pair, -1, 1) * (inputs @ weights)).sum() + ((weights - identity) ** 2).sum()

    weights = identity
    for _ in range(12):  # Newton's method, with the best of a few step lengths
        fitted = _sigmoid(inputs @ weights)
        gradient = inputs.T @ (fitted - is_pair) + 2 * (weights - identity)
        step = np.linalg.solve((inputs.T * fitted * (1 - fitted)) @ inputs + 2 * np.eye(2), gradient)
        weights = min((weights - length * step for length in (1, 0.3, 0.05)), key=cost)
        if np.abs(step).max() < 1e-3:
            break
    decision = Decision(max(float(weights[0]), 0.05), float(weights[1]))
    probabilities = decision.calibrate(scores)

    def above(values: np.ndarray) -> np.ndarray:
        return len(values) - np.sort(values).searchsorted(_THRESHOLDS, "right")

    f1 = 2 * above(probabilities[is_pair]) / (above(probabilities) + gold_pairs)
    kernel = np.exp(-0.5 * ((_THRESHOLDS[:, None] - _THRESHOLDS) / _SMOOTHING) ** 2)
    return decision._replace(threshold=round(float(_THRESHOLDS[np.argmax(kernel @ f1 / kernel.sum(1))]), 2))


def calibration_error(probabilities: np.ndarray, is_pair: np.ndarray, floor: float = 0.05) -> float:
    """Expected calibration error in percent, over ten equal bins.

    Pairs under `floor` are left out: they are most of the band and nearly all false, and would hide any error.
    """
    kept = probabilities >= floor
    bins = np.minimum((10 * probabilities[kept]).astype(int), 9)
    gaps = np.bincount(bins, probabilities[kept] - is_pair[kept])
    return float(100 * np.abs(gaps).sum() / max(kept.sum(), 1))
