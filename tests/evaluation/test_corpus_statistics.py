from ecpec_jax.data.record import Conversation, Utterance
from ecpec_jax.evaluation.statistics import describe


def test_counts_and_histograms():
    labelled = (
        Utterance(1, "a", emotion="neutral"),
        Utterance(2, "b", emotion="anger", causes=(1, 2, 4)),
        Utterance(3, "c", emotion="anger"),
        Utterance(4, "d", causes=(1,)),
    )
    corpus = iter([Conversation("labelled", labelled), Conversation("unlabelled", (Utterance(1, "e"),))])
    assert describe(corpus) == {
        "conversations": 2,
        "utterances": 5,
        "pairs": 4,
        "self_caused": 1,
        "emotional_turns": 3,
        "cause_turns": 3,
        "emotional_or_cause_turns": 4,
        "longest_conversation": 4,
        "labels": {"anger": 2, "neutral": 1, "emotional": 1},
        "emotions_by_causes": {0: 1, 1: 1, 3: 1},
        "conversations_by_pairs": {0: 1, 4: 1},
        "distances": {-2: 1, 0: 1, 1: 1, 3: 1},
        "cause_ranges": {3: 1},
    }


def test_nothing_counts_as_zero():
    assert not any(describe([]).values())
