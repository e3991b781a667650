"""The Conversation record: what every reader yields, every model takes and every prediction is."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

NEUTRAL = "neutral"
EMOTIONAL = "emotional"  # the label given by models that find emotions without naming them


class Candidate(NamedTuple):
    """A pair that scored below the model's threshold."""

    cause: int
    label: str
    score: float


@dataclass(frozen=True, slots=True)
class Utterance:
    """One turn of a conversation, or one clause of a document."""

    turn: int  # the position in its conversation, from 1
    text: str
    speaker: str | None = None
    emotion: str | None = None  # None when unlabelled
    causes: tuple[int, ...] = ()  # distinct turns, ascending
    extra: Mapping[str, Any] = field(default_factory=dict)  # the user's own ids and other columns

    # Set by a model.
    emotion_score: float | None = None  # P(the turn shows an emotion)
    cause_scores: tuple[float, ...] = ()  # one for each of `causes`
    is_cause: bool | None = None  # the verdict of a model's own cause detector, which can differ from its pairs
    gold_emotion: str | None = None  # the input's labels, which a prediction would otherwise replace
    gold_causes: tuple[int, ...] = ()
    candidates: tuple[Candidate, ...] = field(default=(), compare=False, repr=False)  # for the HTML page's slider

    @property
    def is_emotional(self) -> bool:
        return bool(self.causes) or self.emotion not in (None, NEUTRAL)


@dataclass(frozen=True, slots=True)
class Pair:
    """A turn that shows an emotion and a turn that caused it."""

    emotion: Utterance
    cause: Utterance
    label: str
    score: float | None = None


@dataclass(frozen=True, slots=True)
class Conversation:
    """Turns in order. A document is a conversation without speakers."""

    id: str
    utterances: tuple[Utterance, ...]
    extra: Mapping[str, Any] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.utterances)

    @property
    def pairs(self) -> list[Pair]:
        return [
            Pair(utterance, self.utterances[cause - 1], utterance.emotion or EMOTIONAL, score)
            for utterance in self.utterances
            for cause, score in zip(
                utterance.causes, utterance.cause_scores or (None,) * len(utterance.causes), strict=True
            )
        ]

    @property
    def links(self) -> set[tuple[int, int]]:
        """The pairs as (emotion turn, cause turn)."""
        return {(utterance.turn, cause) for utterance in self.utterances for cause in utterance.causes}
