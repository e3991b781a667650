"""Precision, recall and F1 of emotions, causes and pairs: in percent, and micro-averaged over all conversations."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Set
from dataclasses import replace
from typing import Any

from ecpec_jax.data.record import EMOTIONAL, NEUTRAL, Conversation
from ecpec_jax.evaluation.labels import canonical_label, need_canonical_labels
from ecpec_jax.evaluation.matching import match

Scores = dict[str, float]  # precision, recall and f1
Matched = list[tuple[Conversation, Conversation]]

DISTANCES = ("<0", "0", "1", "2", "3", "4+")  # the emotion's turn minus the cause's


def prf(correct: int, predicted: int, gold: int) -> Scores:
    """Precision, recall and F1 from counts. A score with nothing to divide by is 0."""
    return {
        "precision": 100 * correct / predicted if predicted else 0.0,
        "recall": 100 * correct / gold if gold else 0.0,
        "f1": 200 * correct / (predicted + gold) if predicted + gold else 0.0,
    }


def overlap(gold: Set[Any], predicted: Set[Any]) -> tuple[int, int, int]:
    """The counts that `prf` takes: (correct, predicted, gold)."""
    return len(gold & predicted), len(predicted), len(gold)


def score(gold: Iterable[Conversation], predicted: Iterable[Conversation]) -> dict[str, Scores]:
    """The scores of pairs, emotional turns and cause turns. Conversations are matched by id, in any order."""
    matched = match(gold, predicted)
    return {
        "pair": _total(overlap(truth.links, guess.links) for truth, guess in matched),
        "emotion": _total(overlap(_emotional_turns(truth), _emotional_turns(guess)) for truth, guess in matched),
        "cause": _total(overlap(_cause_turns(truth), _detected_cause_turns(guess)) for truth, guess in matched),
    }


def details(gold: Iterable[Conversation], predicted: Iterable[Conversation]) -> dict[str, Scores]:
    """Finer scores, by name.

    `pair_distance_<0` to `pair_distance_4+` are always there. `category_micro`, `category_weighted` (by the gold's
    support, neutral left out) and `pair_with_category` are there when both sides name their emotions.
    """
    matched = match(gold, predicted)
    return _category_scores(matched) | _distance_scores(matched)


def unfiltered(gold: Iterable[Conversation], predicted: Iterable[Conversation]) -> Scores:
    """The score of pairing every predicted emotion with every predicted cause: the papers' "w/o Filter"."""

    def counts(truth: Conversation, guess: Conversation) -> tuple[int, int, int]:
        emotions, causes = _emotional_turns(guess), _detected_cause_turns(guess)
        correct = sum(emotion in emotions and cause in causes for emotion, cause in truth.links)
        return correct, len(emotions) * len(causes), len(truth.links)

    return _total(counts(*each) for each in match(gold, predicted))


def no_text_rule(conversations: Iterable[Conversation]) -> list[Conversation]:
    """The baseline that any model must beat: every turn is caused by itself and by the turn before it."""
    return [
        replace(
            conversation,
            utterances=tuple(
                replace(
                    turn,
                    emotion=EMOTIONAL,
                    causes=tuple(range(max(1, turn.turn - 1), turn.turn + 1)),
                    emotion_score=None,
                    cause_scores=(),
                    is_cause=None,
                    candidates=(),
                )
                for turn in conversation.utterances
            ),
        )
        for conversation in conversations
    ]


def _total(counts: Iterable[tuple[int, int, int]]) -> Scores:
    return prf(*map(sum, zip((0, 0, 0), *counts, strict=True)))


def _emotional_turns(conversation: Conversation) -> set[int]:
    return {turn.turn for turn in conversation.utterances if turn.is_emotional}


def _cause_turns(conversation: Conversation) -> set[int]:
    return {cause for _, cause in conversation.links}


def _detected_cause_turns(conversation: Conversation) -> set[int]:
    paired = _cause_turns(conversation)
    return {
        turn.turn
        for turn in conversation.utterances
        if (turn.turn in paired if turn.is_cause is None else turn.is_cause)
    }


def _distance_scores(matched: Matched) -> dict[str, Scores]:
    gold, predicted = (_links_by_distance(side) for side in zip(*matched, strict=True))
    return {f"pair_distance_{name}": prf(*overlap(gold[name], predicted[name])) for name in DISTANCES}


def _links_by_distance(conversations: Iterable[Conversation]) -> dict[str, set[tuple[str, int, int]]]:
    links = defaultdict(set)
    for conversation in conversations:
        for emotion, cause in conversation.links:
            links[DISTANCES[max(-1, min(emotion - cause, 4)) + 1]].add((conversation.id, emotion, cause))
    return links


def _category_scores(matched: Matched) -> dict[str, Scores]:
    sides = list(zip(*matched, strict=True))
    gold_labels, predicted_labels = (
        {turn.emotion for each in side for turn in each.utterances if turn.emotion} - {NEUTRAL, EMOTIONAL}
        for side in sides
    )
    if not gold_labels or not predicted_labels:
        return {}
    rename = canonical_label if need_canonical_labels(gold_labels, predicted_labels) else str
    gold, predicted = (_turns_by_label(side, rename) for side in sides)
    counts = [overlap(gold[label], predicted[label]) for label in sorted(gold.keys() | predicted.keys())]
    support = sum(map(len, gold.values()))
    micro = _total(counts)
    return {
        "category_micro": micro,
        "category_weighted": {name: sum(prf(*each)[name] * each[2] for each in counts) / support for name in micro},
        "pair_with_category": _total(
            overlap(_labelled_links(truth, rename), _labelled_links(guess, rename)) for truth, guess in matched
        ),
    }


def _turns_by_label(
    conversations: Iterable[Conversation], rename: Callable[[str], str]
) -> dict[str, set[tuple[str, int]]]:
    turns = defaultdict(set)
    for conversation in conversations:
        for turn in conversation.utterances:
            if turn.emotion and turn.emotion != NEUTRAL:
                turns[rename(turn.emotion)].add((conversation.id, turn.turn))
    return turns


def _labelled_links(conversation: Conversation, rename: Callable[[str], str]) -> set[tuple[int, int, str]]:
    return {(pair.emotion.turn, pair.cause.turn, rename(pair.label)) for pair in conversation.pairs}
