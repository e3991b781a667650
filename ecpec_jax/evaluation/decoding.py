"""From a model's scores to labelled conversations."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ecpec_jax.batching.examples import Scores, label_example, links_to_band
from ecpec_jax.data.record import EMOTIONAL, NEUTRAL, Candidate, Conversation, Utterance
from ecpec_jax.evaluation.calibration import Decision, fit_decision

_CANDIDATE_FLOOR = 0.05  # pairs that score less are not kept for the HTML page's slider


def _in_band(values: np.ndarray, reach: int) -> np.ndarray:
    """[turns] -> [turns, band], zero outside the conversation."""
    return np.lib.stride_tricks.sliding_window_view(np.pad(values, reach), 2 * reach + 1)


def pair_all(scores: Scores, reach: int | None) -> Scores:
    """With no filter, every emotion pairs with every cause. A pair scores as its less likely turn."""
    reach = min(reach or len(scores.emotion), len(scores.emotion) - 1)
    pair = np.minimum(scores.emotion[:, None], _in_band(scores.cause, reach))
    return scores._replace(pair=pair * (pair > 0.5), considered=pair > 0.5)


def only_turns(scores: Scores, kept: np.ndarray) -> Scores:
    """The turns outside `kept` [turns] show no emotion and cause none."""
    both = kept[:, None] & _in_band(kept, scores.pair.shape[1] // 2)
    masks = {"emotion": kept, "cause": kept, "pair": both, "considered": both, "pair_given_emotion": both}
    values = scores._asdict()
    return scores._replace(**{name: values[name] * mask for name, mask in masks.items() if values[name] is not None})


def with_given_emotions(scores: Scores, conversation: Conversation) -> Scores:
    """The scores once the conversation's own emotion labels are taken as true."""
    given = np.array([turn.is_emotional for turn in conversation.utterances])
    pair, considered = scores.pair_given_emotion * given[:, None], scores.considered & given[:, None]
    return Scores(emotion=given.astype(np.float32), pair=pair, considered=considered)


def considered_pairs(conversations: Sequence[Conversation], scores: Sequence[Scores]) -> tuple[np.ndarray, np.ndarray]:
    """The score of each pair that the model considered, and whether it is a gold pair."""
    gold = [
        links_to_band(label_example(conversation, ()).links, len(conversation), each.pair.shape[1] // 2)
        for conversation, each in zip(conversations, scores, strict=True)
    ]
    return (
        np.concatenate([each.pair[each.considered] for each in scores]),
        np.concatenate([band[each.considered] for band, each in zip(gold, scores, strict=True)]),
    )


def choose_decision(conversations: Sequence[Conversation], scores: Sequence[Scores]) -> Decision:
    return fit_decision(*considered_pairs(conversations, scores), sum(len(each.links) for each in conversations))


def decode(
    conversation: Conversation, scores: Scores, decision: Decision, labels: Sequence[str], keep_labels: bool = False
) -> Conversation:
    """A turn is emotional if it has a cause or its own probability is over a half.

    The input's labels move to `gold_emotion` and `gold_causes`. With `keep_labels`, its emotions stay in place.
    """
    pair = decision.calibrate(scores.pair)
    causes: list[list[tuple[int, float]]] = [[] for _ in conversation.utterances]
    rows, slots = np.nonzero(pair > min(_CANDIDATE_FLOOR, decision.threshold))
    turns = rows + slots - pair.shape[1] // 2 + 1
    for row, turn, score in zip(rows.tolist(), turns.tolist(), pair[rows, slots].tolist(), strict=True):
        causes[row].append((turn, score))
    count = len(conversation)
    names = [EMOTIONAL] * count if scores.category is None else [labels[n] for n in scores.category.argmax(axis=1)]
    is_cause = [None] * count if scores.cause is None else (scores.cause > 0.5).tolist()
    utterances = []
    for turn, found, name, emotion, cause in zip(
        conversation.utterances, causes, names, scores.emotion.tolist(), is_cause, strict=True
    ):
        chosen = [each for each in found if each[1] > decision.threshold]
        name = (turn.emotion or EMOTIONAL) if keep_labels else name
        was_predicted = turn.emotion_score is not None  # an earlier prediction is not gold
        utterances.append(
            Utterance(
                turn.turn,
                turn.text,
                turn.speaker,
                emotion=name if chosen or emotion > 0.5 else NEUTRAL,
                causes=tuple(number for number, _ in chosen),
                extra=turn.extra,
                emotion_score=round(emotion, 4),
                cause_scores=tuple(round(score, 4) for _, score in chosen),
                is_cause=cause,
                gold_emotion=turn.gold_emotion if was_predicted else turn.emotion,
                gold_causes=turn.gold_causes if was_predicted else turn.causes,
                candidates=tuple(Candidate(n, name, round(s, 4)) for n, s in found if s <= decision.threshold),
            )
        )
    return replace(conversation, utterances=tuple(utterances))
