import tracemalloc

import pytest

from ecpec_jax.data.record import Conversation, Utterance
from ecpec_jax.errors import EcpecError
from ecpec_jax.evaluation.significance import bootstrap_interval, paired_comparison


def system(verdicts):
    """One pair in each conversation, right or wrong, so that pair F1 is a binomial proportion."""
    return [
        Conversation(str(index), (Utterance(1, "a"), Utterance(2, "b", causes=(1 if right else 2,))))
        for index, right in enumerate(verdicts)
    ]


def test_the_interval_has_the_binomial_quantiles():
    found = bootstrap_interval(system([1] * 100), system([1, 0] * 50))
    assert found == pytest.approx({"f1": 50, "low": 40, "high": 60, "confidence": 0.95}, abs=0.5)


def test_the_seed_decides_the_result_and_the_order_does_not():
    gold, predicted = system([1] * 60), system([1, 0, 0] * 20)
    first = bootstrap_interval(gold, predicted, resamples=20)
    assert first == bootstrap_interval(reversed(gold), predicted, resamples=20)
    assert first != bootstrap_interval(gold, predicted, resamples=20, seed=1)


def test_the_p_value_is_the_sign_tests():
    # The systems disagree on 10 conversations and a wins 8: p = 2 × (1 + 10 + 45) / 1024.
    a, b = system([1] * 8 + [0] * 2 + [1, 0] * 20), system([0] * 8 + [1] * 2 + [1, 0] * 20)
    found = paired_comparison(iter(system([1] * 50)), a, b)
    assert (found["f1_a"], found["f1_b"], found["difference"]) == (56, 44, 12)
    assert found["p_value"] == pytest.approx(112 / 1024, abs=0.01)
    # The paired standard error is 100 × sqrt((0.2 - 0.12²) / 50) = 6.1; unpaired it would be 9.9.
    assert (found["low"], found["high"]) == pytest.approx((0, 24), abs=1)


def test_a_system_does_not_differ_from_itself():
    predicted = system([1, 0, 0])
    found = paired_comparison(system([1] * 3), predicted, predicted)
    assert (found["difference"], found["low"], found["high"], found["p_value"]) == (0, 0, 0, 1)


def test_one_conversation_proves_nothing():
    assert paired_comparison(system([1]), system([1]), system([0]))["p_value"] == 1


def test_memory_is_bounded():
    gold, predicted = system([1] * 2000), system([1, 0] * 1000)
    tracemalloc.start()
    bootstrap_interval(gold, predicted)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40e6  # all the draws at once would take 160 MB


@pytest.mark.parametrize("setting", [{"confidence": 95}, {"resamples": 0}, {"seed": -1}])
def test_bad_settings_are_named(setting):
    with pytest.raises(EcpecError, match=next(iter(setting))):
        bootstrap_interval(system([1]), system([1]), **setting)
