"""The scorer and the statistics on the real corpora. Skipped for a corpus that the data folder does not hold."""

import pytest

from ecpec_jax.data.corpora import load_corpus, whole_corpus
from ecpec_jax.data.download import data_folder
from ecpec_jax.evaluation.metrics import no_text_rule, score
from ecpec_jax.evaluation.statistics import describe


def require(name):
    if not any((data_folder() / name).glob("*")):
        pytest.skip(f"{name} is not in the data folder")


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("convecpe", {"precision": 34.87, "recall": 58.54, "f1": 43.70}),
        ("ecf", {"f1": 44.22}),
        ("reccon", {"f1": 38.79}),
        ("ecpe_zh", {"f1": 5.81}),
    ],
)
def test_the_no_text_rule_scores_its_known_values(name, expected):
    require(name)
    gold = whole_corpus(name) if name == "ecpe_zh" else load_corpus(name).test
    scores = score(gold, no_text_rule(gold))["pair"]
    assert {key: round(scores[key], 2) for key in expected} == expected


def test_calling_every_turn_an_emotion_and_a_cause_scores_its_known_values():
    require("convecpe")
    gold = load_corpus("convecpe").test
    scores = score(gold, no_text_rule(gold))
    assert (round(scores["emotion"]["f1"], 2), round(scores["cause"]["f1"], 2)) == (86.58, 70.26)


def test_convecpe_equals_table_2_and_figure_2_of_the_ecpec_paper():
    require("convecpe")
    found = describe(whole_corpus("convecpe"))
    assert (found["conversations"], found["utterances"], found["longest_conversation"]) == (151, 7433, 110)
    assert (found["labels"]["neutral"], found["pairs"], found["self_caused"]) == (1708, 9473, 2784)
    assert found["emotions_by_causes"] == {1: 2797, 2: 2108, 3: 820}
    assert (min(found["distances"]), max(found["distances"])) == (-39, 42)


def test_ecpe_zh_equals_table_2_of_the_mtnecp_paper():
    require("ecpe_zh")
    found = describe(whole_corpus("ecpe_zh"))
    assert (found["conversations"], found["utterances"]) == (1945, 28727)
    assert (found["emotional_turns"], found["cause_turns"], found["emotional_or_cause_turns"]) == (2085, 2142, 3720)
    assert (found["conversations_by_pairs"][1], found["conversations_by_pairs"][2]) == (1765, 159)
