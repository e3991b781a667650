"""From scores to labelled conversations, and the releases' own way of scoring them."""

import numpy as np
import pytest

from ecpec_jax.batching.examples import Scores
from ecpec_jax.data.record import EMOTIONAL, Candidate
from ecpec_jax.evaluation.calibration import Decision
from ecpec_jax.evaluation.decoding import decode, only_turns, pair_all
from ecpec_jax.evaluation.metrics import score
from ecpec_jax.evaluation.published import as_published
from tests.support.tiny import conversation

GOLD = conversation("c", "one", ("two", "joy", 1), "three", ("four", "anger", 1))
PAIR = np.array([[0, 0.01, 0], [0.9, 0.2, 0.6], [0, 0, 0], [0.4, 0, 0]])  # the turn before, itself, the turn after
SCORES = Scores(
    emotion=np.array([0.1, 0.9, 0.7, 0.45]),
    pair=PAIR,
    considered=PAIR > 0,
    category=np.array([[1, 0], [0.3, 0.7], [0.8, 0.2], [0.6, 0.4]]),
)


def decoded(source=GOLD, scores=SCORES, threshold=0.5):
    return decode(source, scores, Decision(threshold=threshold), ("anger", "joy"))


def test_pairs_pass_the_threshold_and_a_turn_with_a_cause_is_emotional():
    found = decoded()
    assert [(p.emotion.turn, p.label, p.cause.turn, p.score) for p in found.pairs] == [
        (2, "joy", 1, 0.9),
        (2, "joy", 3, 0.6),
    ]
    assert [turn.emotion for turn in found.utterances] == ["neutral", "joy", "anger", "neutral"]
    assert [turn.candidates for turn in found.utterances[:2]] == [(), (Candidate(2, "joy", 0.2),)]
    assert decoded(threshold=0.3).utterances[3].emotion == "anger"
    assert (1, 1) in decoded(threshold=0.005).links
    assert decoded(scores=SCORES._replace(category=None)).utterances[1].emotion == EMOTIONAL


def test_the_gold_labels_survive_any_number_of_predictions():
    expected = [(turn.emotion, turn.causes) for turn in GOLD.utterances]
    for found in (decoded(), decoded(decoded())):
        assert [(turn.gold_emotion, turn.gold_causes) for turn in found.utterances] == expected


@pytest.mark.parametrize(("reach", "links"), [(None, {(1, 2), (1, 4), (4, 2), (4, 4)}), (1, {(1, 2), (4, 4)})])
def test_without_a_filter_every_emotion_pairs_with_every_cause_in_reach(reach, links):
    scores = Scores(np.array([0.9, 0.1, 0.5, 0.6]), np.array([0.2, 0.8, 0.4, 0.7]))
    assert decoded(scores=pair_all(scores, reach)).links == links


def test_a_turn_that_is_left_out_is_neither_emotion_nor_cause():
    found = decoded(scores=only_turns(SCORES, np.array([True, True, False, True])), threshold=0.3)
    assert found.links == {(2, 1)} and found.utterances[2].emotion == "neutral"


def test_only_the_as_published_recall_forgives_pairs_that_were_no_candidates():
    strict = score([GOLD], [decoded()])
    assert strict["pair"]["recall"] == 50
    merit, published = as_published("jointec", True, [GOLD], [SCORES], strict)
    assert (published["pair"]["precision"], published["pair"]["recall"]) == (50, 100)
    weights = [1 / 0.2018] + [1 / 0.7982] * 4
    assert merit == pytest.approx(np.average(np.log([0.9, 0.99, 0.8, 0.4, 0.6]), weights=weights))
    assert as_published("ecpe", True, [GOLD], [SCORES], strict) == (50, strict)
