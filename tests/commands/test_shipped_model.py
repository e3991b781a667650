"""The packaged model, which is also a run folder of format 1 that every later release must open."""

import pytest

import ecpec_jax
from ecpec_jax.storage import SHIPPED
from tests.support.processes import ROOT


def test_it_is_small():
    assert 0 < sum(path.stat().st_size for path in SHIPPED.rglob("*") if path.is_file()) <= 20e6


def test_it_finds_the_anger_and_relief_of_a_support_call(shipped):
    [call] = shipped.predict(ROOT / "examples" / "support_call.txt")
    found = {(pair.emotion.turn, pair.label, pair.cause.turn) for pair in call.pairs}
    assert {(8, "anger", 7), (16, "joy", 15)} <= found
    assert not any(turn.is_emotional for turn in call.utterances[:4])


def test_a_calm_exchange_has_no_pairs(shipped):
    [calm] = [each for each in shipped.predict(ROOT / "examples" / "chats.csv") if each.id == "room-booking"]
    assert calm.pairs == []


def test_spaced_out_punctuation_changes_nothing(shipped):
    usual = [("A", "Sorry, I've crashed your car."), ("B", "What? I don't believe it!")]
    spaced = [("A", "Sorry , I have crashed your car ."), ("B", "What ? I do not believe it !")]
    [first], [second] = shipped.predict(usual), shipped.predict(spaced)
    assert first.pairs and [pair.score for pair in first.pairs] == [pair.score for pair in second.pairs]


def test_another_script_is_refused_by_name(shipped):
    with pytest.raises(ecpec_jax.EcpecError, match="Chinese script"):
        list(shipped.predict(["我的包丢了。", "我非常生气！"]))
