"""What the unified model promises beyond the contract, on a trained run."""

from dataclasses import replace

import jax
import numpy as np
import pytest

from ecpec_jax import EcpecError, load, read
from tests.support.runs import assert_same_predictions
from tests.support.stages import assert_same_scores
from tests.support.tiny import FILLERS, conversation, random_conversation

TEXTS = ["well here", "we lost", "is furious", "the train", "it won", "today delighted"] * 3  # several encoder rows


@pytest.fixture(scope="module")
def model(runs, unified_run):
    model = load(unified_run)
    model.score(list(read(runs.files["test"])))  # small inputs then reuse the run's own program
    return model


def scores_with(model, speakers, texts=TEXTS):
    return model.score([conversation("c", *texts, speakers=speakers)])


def test_names_change_nothing_but_who_speaks_does(model):
    usual = scores_with(model, ["Ann", "Bob", "Bob", "Cy"])
    for renamed in (["Bob", "Ann", "Ann", "Cy"], ["furious", "7", "7", "客户"]):
        assert_same_scores(scores_with(model, renamed), usual, tolerance=0)
    assert np.abs(scores_with(model, ["Ann"])[0].pair_given_emotion - usual[0].pair_given_emotion).max() > 0.01


@pytest.mark.parametrize("speakers", [[None], ["Ann", None, ""], [f"P{n}" for n in range(40)]], ids=len)
def test_any_number_of_speakers_gives_probabilities(model, speakers):
    (scores,) = scores_with(model, speakers, (TEXTS * 3)[:40])
    assert scores.emotion.shape == (40,) and scores.emotion[2::3].mean() > scores.emotion[::3].mean()
    np.testing.assert_allclose(scores.category.sum(axis=1), 1, atol=1e-5)
    assert ((scores.pair >= 0) & (scores.pair <= scores.emotion[:, None]) & (scores.pair <= 1)).all()


def test_every_token_of_a_turn_longer_than_a_row_counts(model):
    step, words = model.system.steps[0], list(FILLERS * 8)

    def features(words):
        return step.dataset([conversation("c", "well", " ".join(words), "here")]).examples[0].features[1]

    for place in range(len(words)):
        assert not np.array_equal(features([*words[:place], "furious", *words[place + 1 :]]), features(words)), place


def test_5000_turns_take_a_band_and_not_a_square(model):
    long = conversation("long", *(TEXTS * 300)[:5000])
    (scores,) = model.score([long])
    assert scores.pair.shape == (5000, 2 * model.system.steps[0].stage.window + 1)
    assert np.isfinite(scores.pair).all() and scores.emotion[-998::3].mean() < scores.emotion[-999::3].mean()


def test_given_emotions_are_kept_and_only_they_get_causes(model, runs):
    gold = list(read(runs.files["test"]))
    without_causes = [replace(each, utterances=tuple(replace(t, causes=()) for t in each.utterances)) for each in gold]
    found = list(model.predict(without_causes, given_emotions=True))
    assert_same_predictions(model.predict(gold, given_emotions=True), found)
    assert sum(mine.links == theirs.links for mine, theirs in zip(found, gold, strict=True)) >= 6

    odd = conversation("odd", "we lost", ("the train", "wistful"), "it broke", "is furious")
    (found,) = model.predict(odd, given_emotions=True, threshold=1e-6)
    assert [turn.emotion for turn in found.utterances] == ["neutral", "wistful", "neutral", "neutral"]
    assert {emotion for emotion, _ in found.links} == {2}
    with pytest.raises(EcpecError, match="no emotion labels"):
        list(model.predict(["we lost", "furious"], given_emotions=True))


def test_the_labels_of_the_input_play_no_part_otherwise(model):
    labelled = random_conversation(np.random.default_rng(0), 9)
    bare = conversation("bare", *(turn.text for turn in labelled.utterances))
    assert_same_scores(model.score([labelled]), model.score([bare]), tolerance=0)


def test_spaced_out_and_ordinary_punctuation_give_the_same_scores(model):
    spaced = ["I do not know , Ross .", "Well ... it is lost !", "We can not ? ! I am furious ."]
    ordinary = ["I don’t know, Ross.", "Well… it's lost!", "We can't?! I'm furious."]
    assert_same_scores(*(scores_with(model, ["Ann", "Bob"], texts) for texts in (spaced, ordinary)), tolerance=0)


def test_a_loop_over_varied_conversations_stops_compiling(model, caplog):
    rng = np.random.default_rng(0)
    for length in (3, 9, 20, 30, 31, 32):
        list(model.predict(conversation("warm-up", *["we lost it today"] * length)))
    with jax.log_compiles():
        for length in rng.integers(1, 30, 25):
            (found,) = model.predict(random_conversation(rng, length))
            assert len(found) == length
    assert "Compiling" not in caplog.text
