"""A conversation as arrays, before batching, and a model's verdict on it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ecpec_jax.data.record import EMOTIONAL, Conversation

Array = Any  # NumPy on the host, JAX under `jit`


class Text(NamedTuple):
    """Token sequences, end to end. A sequence is encoded alone and is never split over rows."""

    lengths: np.ndarray  # [sequences]
    values: np.ndarray  # [tokens] ids, or [tokens, size] vectors
    owner: np.ndarray  # [tokens] the turn, from 1, that a token is pooled into; 0 for none
    kind: np.ndarray | None = None  # [tokens] BERT's token type


class Example(NamedTuple):
    emotion: np.ndarray  # [turns] 0 for neutral, else the label's number from 1
    speaker: np.ndarray  # [turns] numbered from 1 as they first speak; 0 for none
    links: np.ndarray  # [pairs, 2] (emotion, cause), from 0
    candidates: np.ndarray  # [turns, 2] whether step 1 called the turn an emotion, and a cause
    text: Text | None = None
    features: np.ndarray | None = None  # [turns, ...] computed beforehand

    @property
    def size(self) -> int:
        """Roughly what it costs to run."""
        return len(self.emotion) + (0 if self.text is None else len(self.text.values))

    @property
    def gold_candidates(self) -> np.ndarray:
        is_cause = np.zeros(len(self.emotion), bool)
        is_cause[self.links[:, 1]] = True
        return np.stack([self.emotion > 0, is_cause], axis=1)


class Scores(NamedTuple):
    """Probabilities. `turns` is [turns] for one conversation, and [rows, width] for a batch.

    Slot k of a band `2 * reach + 1` wide stands for the turn `k - reach` after the emotion.
    """

    emotion: Array = None  # [turns]
    cause: Array = None  # [turns]
    pair: Array = None  # [turns, band]
    considered: Array = None  # [turns, band] the pairs that the model can propose
    category: Array = None  # [turns, labels] given that the turn is emotional
    pair_given_emotion: Array = None  # [turns, band]
    features: Array = None  # [turns, size] for a second step


def label_example(conversation: Conversation, labels: Sequence[str], previous: Scores | None = None) -> Example:
    """Everything about a conversation but its text. A label outside `labels` counts as the first."""
    numbers = {label: number for number, label in enumerate(labels, 1)}
    speakers: dict[str | None, int] = {None: 0}
    turns = conversation.utterances
    return Example(
        emotion=np.array([numbers.get(t.emotion or EMOTIONAL, 1) if t.is_emotional else 0 for t in turns], np.int32),
        speaker=np.array([speakers.setdefault(turn.speaker or None, len(speakers)) for turn in turns], np.int32),
        links=np.array(sorted(conversation.links), np.int32).reshape(-1, 2) - 1,
        candidates=(
            np.ones((len(turns), 2), bool)
            if previous is None
            else np.stack([previous.emotion, previous.cause], axis=1) > 0.5
        ),
    )


def links_to_band(links: np.ndarray, turns: int, reach: int) -> np.ndarray:
    """[pairs, 2] -> [turns, band], without the pairs that are out of reach."""
    band = np.zeros((turns, 2 * reach + 1), bool)
    offsets = links[:, 1] - links[:, 0]
    near = np.abs(offsets) <= reach
    band[links[near, 0], offsets[near] + reach] = True
    return band
