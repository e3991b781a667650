from dataclasses import replace

import pytest

from ecpec_jax.data.record import Conversation, Utterance
from ecpec_jax.errors import EcpecError
from ecpec_jax.evaluation.labels import canonical_label
from ecpec_jax.evaluation.metrics import details, no_text_rule, prf, score


def talk(name, *labels):
    """A conversation from one (emotion, *causes) for each turn."""
    turns = [
        Utterance(turn, f"turn {turn}", emotion=emotion, causes=tuple(causes))
        for turn, (emotion, *causes) in enumerate(labels, 1)
    ]
    return Conversation(name, tuple(turns))


def edit(conversation, turn, **changes):
    turns = (replace(each, **changes) if each.turn == turn else each for each in conversation.utterances)
    return replace(conversation, utterances=tuple(turns))


def scores(precision, recall, f1):
    return pytest.approx({"precision": precision, "recall": recall, "f1": f1}, abs=0.005)


CALM = ("neutral",)
GOLD = [talk("a", CALM, ("anger", 1, 2), ("joy", 3), ("fear",)), talk("b", ("joy", 2), CALM)]
PREDICTED = [talk("a", CALM, ("anger", 1), ("anger", 1, 3), CALM), talk("b", CALM, CALM)]


def test_prf_is_in_percent_and_zero_when_undefined():
    assert prf(1, 2, 4) == scores(50, 25, 33.33)
    assert prf(0, 0, 3) == prf(0, 3, 0) == prf(0, 0, 0) == scores(0, 0, 0)


def test_scores_are_micro_averaged_and_matched_by_id():
    assert score(iter(GOLD), reversed(PREDICTED)) == {
        "pair": scores(66.67, 50, 57.14),  # 2 right of 3, with 4 in the gold
        "emotion": scores(100, 50, 66.67),  # the fear without a cause is still an emotion to find
        "cause": scores(100, 50, 66.67),  # a1 counts once
    }


def test_a_cause_detector_overrides_the_pairs_only_in_predictions():
    detected = edit(edit(edit(PREDICTED[0], 1, is_cause=False), 2, is_cause=True), 4, is_cause=True)
    gold = [edit(GOLD[0], 4, is_cause=True), GOLD[1]]
    assert score(gold, [detected, PREDICTED[1]])["cause"] == scores(66.67, 50, 57.14)  # 2, 3 and 4 against 1, 2, 3, b2


def test_white_space_may_differ():
    assert score(GOLD, [edit(GOLD[0], 1, text=" tu rn1\n"), GOLD[1]])["pair"]["f1"] == 100


@pytest.mark.parametrize(
    ("gold", "predicted", "message"),
    [
        (GOLD, PREDICTED[:1], r"1 missing from the predictions \('b'\)"),
        (GOLD, PREDICTED + [talk(name, CALM) for name in "vwxyz"], r"5 not in the gold \('v', 'w', 'x' and 2 more\)"),
        (GOLD, PREDICTED + PREDICTED[:1], "predictions repeat 'a'"),
        (GOLD + GOLD[1:], PREDICTED, "gold conversations repeat 'b'"),
        (GOLD, [PREDICTED[0], talk("b", CALM)], r"different number of turns \('b'\)"),
        (GOLD, [edit(PREDICTED[0], 2, text="other"), PREDICTED[1]], r"different text \('a'\)"),
        ([talk("a", (None,))], [talk("a", CALM)], "no labels"),
        ([], [], "no labels"),
    ],
)
@pytest.mark.parametrize("scorer", [score, details])
def test_conversations_that_do_not_match_are_named(scorer, gold, predicted, message):
    with pytest.raises(EcpecError, match=message):
        scorer(gold, predicted)


def test_a_calm_gold_is_labelled():
    assert score([talk("a", CALM)], [talk("a", ("joy", 1))])["pair"] == scores(0, 0, 0)


def test_category_scores():
    found = details(GOLD, PREDICTED)
    assert found["category_micro"] == scores(50, 25, 33.33)
    assert found["category_weighted"] == scores(12.5, 25, 16.67)  # only anger scores (50, 100, 66.67), at weight 1/4
    assert found["pair_with_category"] == scores(33.33, 25, 28.57)


def test_scores_by_distance_without_categories():
    gold = talk("a", ("joy", 3), *[CALM] * 4, ("joy", 1, 2, 3, 4, 5, 6))
    predicted = talk("a", ("emotional", 2, 3), *[CALM] * 4, ("emotional", 1, 3, 6))
    assert details([gold], [predicted]) == {
        "pair_distance_<0": scores(50, 100, 66.67),
        "pair_distance_0": scores(100, 100, 100),
        "pair_distance_1": scores(0, 0, 0),
        "pair_distance_2": scores(0, 0, 0),
        "pair_distance_3": scores(100, 100, 100),
        "pair_distance_4+": scores(100, 50, 66.67),
    }


@pytest.mark.parametrize(
    ("predicted", "f1"),
    [
        (["joy", "joy", "anger"], 100),  # another label set: synonyms agree
        (["excited", "happy", "frustrated"], 33.33),  # the gold's own labels: confusing two of them is a mistake
        (["excited", "happy", "fear"], 0),  # a label that is no synonym is no reason to merge the others
    ],
)
def test_synonyms_are_merged_only_across_label_sets(predicted, f1):
    gold = talk("a", ("happy", 1), ("excited", 1), ("frustrated", 1))
    found = details([gold], [talk("a", *((label, 1) for label in predicted))])
    assert found["category_micro"]["f1"] == found["pair_with_category"]["f1"] == pytest.approx(f1, abs=0.005)


def test_canonical_label():
    labels = ["happiness", "sad", "angry", "surprised", "relief"]
    assert [canonical_label(label) for label in labels] == ["joy", "sadness", "anger", "surprise", "relief"]


def test_the_no_text_rule_keeps_nothing_of_earlier_predictions():
    (ruled,) = no_text_rule([edit(GOLD[0], 3, cause_scores=(0.9,), is_cause=False)])
    assert ruled.links == {(1, 1), (2, 1), (2, 2), (3, 2), (3, 3), (4, 3), (4, 4)}
    assert {pair.score for pair in ruled.pairs} == {None}
    assert score(GOLD[:1], [ruled])["cause"] == scores(75, 100, 85.71)
