"""SemEval-2024 Task 3, whose pairs stand apart from the turns: ["3_surprise", "1"] or ["3_surprise", "1_<span>"]."""

from typing import Any

from ecpec_jax.data.assembly import Row
from ecpec_jax.data.cells import turn_key
from ecpec_jax.data.record import NEUTRAL
from ecpec_jax.errors import EcpecError

PAIRS_KEY = "emotion-cause_pairs"


def attach_pairs(rows: list[Row], pairs: Any, place: str) -> list[Row]:
    """The rows, with each pair moved to its emotion's turn."""
    turns = [{**row.cells, "causes": []} for row in rows]
    by_id = {turn_key(turn.get("utterance_ID", number)): turn for number, turn in enumerate(turns, 1)}
    for pair in pairs if isinstance(pairs, list) else [pairs]:
        if not (isinstance(pair, list) and len(pair) == 2):
            raise EcpecError(f'{place}: each of {PAIRS_KEY!r} must be like ["3_surprise", "1"]')
        (emotion_id, _, label), (cause_id, _, _) = (str(side).removeprefix("U").partition("_") for side in pair)
        turn = by_id.get(turn_key(emotion_id))
        if turn is None:
            raise EcpecError(f"{place}: a pair's emotion, {emotion_id[:40]!r}, is not a turn of this conversation")
        turn["causes"].append(cause_id)
        if turn.get("emotion") in (None, NEUTRAL):
            turn["emotion"] = label
    return [Row(row.place, turn) for row, turn in zip(rows, turns, strict=True)]
