"""Calibration and thresholds, on scores whose true probabilities are known."""

import numpy as np
import pytest

from ecpec_jax.evaluation.calibration import Decision, calibration_error, fit_decision


def sample(seed, slope, shift):
    """Scores that `slope` and `shift` would put right, and outcomes drawn from the right probabilities."""
    rng = np.random.default_rng(seed)
    logits = rng.normal(-2, 2, 20_000)
    return 1 / (1 + np.exp((shift - logits) / slope)), rng.random(len(logits)) < 1 / (1 + np.exp(-logits))


@pytest.mark.parametrize(("seed", "slope", "shift"), [(0, 1, 0), (1, 0.5, -1), (2, 3, 2), (3, 1, -3)])
def test_the_fit_recovers_the_distortion_and_nearly_the_best_f1(seed, slope, shift):
    scores, is_pair = sample(seed, slope, shift)
    decision = fit_decision(scores, is_pair, is_pair.sum())
    assert decision[:2] == pytest.approx((slope, shift), abs=0.12)
    probabilities = decision.calibrate(scores)
    assert calibration_error(probabilities, is_pair) < 1.5

    def f1(threshold):
        return 2 * is_pair[probabilities > threshold].sum() / ((probabilities > threshold).sum() + is_pair.sum())

    assert f1(decision.threshold) > max(map(f1, np.linspace(0.01, 0.99, 99))) - 0.005


def test_pairs_out_of_reach_lower_the_threshold():
    scores, is_pair = sample(0, 1, 0)
    near, far = (fit_decision(scores, is_pair, times * is_pair.sum()).threshold for times in (1, 3))
    assert far < near - 0.1


@pytest.mark.parametrize(
    ("scores", "is_pair"),
    [([], []), ([0.3], [0]), ([0.3], [1]), ([0, 1], [0, 1]), ([0, 1], [1, 0]), ([0.5] * 4, [0, 1, 0, 1])],
)
def test_a_degenerate_set_still_gives_probabilities_in_the_same_order(scores, is_pair):
    decision = fit_decision(np.float32(scores), np.array(is_pair, bool), sum(is_pair))
    probabilities = decision.calibrate(np.linspace(0, 1, 11))
    assert 0 < decision.threshold < 1 and probabilities[0] == 0 and probabilities[-1] <= 1
    assert (np.diff(probabilities) > 0).all()


def test_the_default_changes_nothing():
    assert Decision().calibrate(np.array([0, 0.2, 1])).tolist() == [0, 0.2, 1]


def test_calibration_error_by_hand():
    probabilities, is_pair = np.array([0.01, 0.25, 0.25, 0.95, 1.0]), np.array([1, 1, 0, 1, 0], bool)
    assert calibration_error(probabilities, is_pair) == pytest.approx(100 * (0.5 + 0.95) / 4)
    assert calibration_error(probabilities[:1], is_pair[:1]) == 0


def test_a_few_pairs_do_not_choose_the_threshold():
    scores, is_pair = np.array([0.04, 0.05, 0.01, 0.01]), np.array([True, True, False, False])
    assert fit_decision(scores, is_pair, gold_pairs=2) == Decision(threshold=0.3)
