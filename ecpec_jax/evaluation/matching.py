"""Line predictions up with their gold conversations, and refuse two sets that are not the same conversations."""

from collections import Counter
from collections.abc import Iterable

from ecpec_jax.data.record import Conversation
from ecpec_jax.errors import EcpecError

IDS_SHOWN = 3


def match(gold: Iterable[Conversation], predicted: Iterable[Conversation]) -> list[tuple[Conversation, Conversation]]:
    """(gold, predicted) for each id, in the gold's order."""
    gold_by_id = _by_id(gold, "gold conversations")
    if not any(turn.emotion is not None or turn.causes for truth in gold_by_id.values() for turn in truth.utterances):
        raise EcpecError("the gold conversations have no labels to score against: no turn has an emotion or causes")
    predicted_by_id = _by_id(predicted, "predictions")
    matched = [(truth, predicted_by_id[key]) for key, truth in gold_by_id.items() if key in predicted_by_id]
    problems = {
        "missing from the predictions": [key for key in gold_by_id if key not in predicted_by_id],
        "not in the gold": [key for key in predicted_by_id if key not in gold_by_id],
        "with a different number of turns": [truth.id for truth, guess in matched if len(truth) != len(guess)],
        "with different text": [
            truth.id for truth, guess in matched if len(truth) == len(guess) and _texts(truth) != _texts(guess)
        ],
    }
    if any(problems.values()):
        listed = "; ".join(f"{len(ids)} {problem} ({_first_few(ids)})" for problem, ids in problems.items() if ids)
        raise EcpecError(f"the gold and predicted conversations do not match: {listed}")
    return matched


def _by_id(conversations: Iterable[Conversation], side: str) -> dict[str, Conversation]:
    conversations = list(conversations)
    repeated = [key for key, count in Counter(each.id for each in conversations).items() if count > 1]
    if repeated:
        raise EcpecError(f"conversations are matched by id, but the {side} repeat {_first_few(repeated)}")
    return {each.id: each for each in conversations}


def _texts(conversation: Conversation) -> list[str]:
    # White space is ignored because word segmentation and spreadsheets both change it.
    return ["".join(turn.text.split()) for turn in conversation.utterances]


def _first_few(ids: list[str]) -> str:
    shown = ", ".join(map(repr, ids[:IDS_SHOWN]))
    return f"{shown} and {len(ids) - IDS_SHOWN} more" if len(ids) > IDS_SHOWN else shown
