"""What `Model.predict` does with any model's scores, and with text that it cannot read."""

import itertools

import pytest

from ecpec_jax import Conversation, EcpecError, load, read
from tests.support.runs import assert_same_predictions
from tests.support.tiny import conversation


@pytest.fixture(scope="module", params=["unified", "joint_ecw"])
def model(request, runs):
    model = load(runs.shared(request.param))
    model.score(list(read(runs.files["test"])))  # small inputs then reuse the run's own program
    return model


def test_conversations_keep_their_order_and_text_and_do_not_affect_each_other(model, runs):
    given = [*read(runs.files["test"])][:3]
    given[1:1] = [Conversation("none", ()), conversation("longer", *["we lost", "is furious"] * 3)]
    found = list(model.predict(given))
    assert [(c.id, [t.text for t in c.utterances]) for c in found] == [
        (c.id, [t.text for t in c.utterances]) for c in given
    ]
    assert_same_predictions(found, [next(model.predict(each)) for each in given], tolerance=2e-3)


def test_a_stream_is_not_read_to_its_end(model):
    taken = itertools.count()
    stream = (conversation(str(next(taken)), "we lost" + " " * 90_000, "furious") for _ in range(1000))
    assert next(model.predict(stream)).id == "0"
    assert next(taken) < 100


def test_empty_turns_keep_their_place_and_are_in_no_pair(model):
    (found,) = model.predict(["", "we lost", "is furious", " "], threshold=1e-6)
    assert len(found) == 4 and found.links and set(itertools.chain(*found.links)) <= {2, 3}


def test_a_foreign_script_is_refused_by_name(model):
    with pytest.raises(EcpecError, match="Cyrillic script.* trained on Latin"):
        list(model.predict(["Мы потеряли сумку.", "Я в ярости!"]))


def test_a_few_foreign_turns_are_left_out_with_a_warning(model, caplog):
    (found,) = model.predict(["we lost", "is furious", "我很生气", "well"], threshold=1e-6)
    assert found.links and 3 not in itertools.chain(*found.links) and found.utterances[2].emotion == "neutral"
    assert "1 of the turns" in caplog.text and "Chinese script" in caplog.text


@pytest.mark.parametrize("threshold", [0, 1, 50, float("nan")])
def test_a_threshold_is_a_probability(model, threshold):
    with pytest.raises(EcpecError, match="between 0 and 1"):
        model.predict(["well"], threshold=threshold)


def test_only_a_unified_model_takes_emotions_as_given(two_step_run):
    with pytest.raises(EcpecError, match="joint_ecw cannot take the emotions as given"):
        load(two_step_run).predict(["well"], given_emotions=True)
