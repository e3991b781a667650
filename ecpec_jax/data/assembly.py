"""Builds a Conversation from rows. Every reader ends here, so every format is checked in the same way."""

import unicodedata
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any, NamedTuple

from ecpec_jax.data.cells import as_text, parse_score, parse_scores, parse_turns, tidy, turn_key
from ecpec_jax.data.columns import find_roles, plain_name, require_columns
from ecpec_jax.data.limits import MAX_TURN_CHARACTERS, MAX_TURNS
from ecpec_jax.data.record import NEUTRAL, Conversation, Utterance
from ecpec_jax.errors import EcpecError

_NO_EMOTION = ("none", "null", "no emotion", "no_emotion")
_AMBIGUOUS = 0  # in place of a position, for an id that several turns share


class Row(NamedTuple):
    """One turn as the user gave it."""

    place: str  # the file and line, for messages
    cells: Mapping[str, Any]


class _Turn(NamedTuple):
    place: str
    fields: dict[str, Any]  # by role
    extra: dict[str, Any]
    id_column: str | None


def assemble(
    conversation_id: str,
    rows: Iterable[Row],
    columns: Mapping[str, str] | None = None,
    extra: Mapping[str, Any] | None = None,
) -> Conversation:
    """Puts the rows in order, numbers them from 1, and turns causes from the rows' own ids into those numbers."""
    chosen = {role: name for role, name in (columns or {}).items() if role != "conversation"}
    turns = [_sort_cells(row, chosen) for row in islice(rows, MAX_TURNS + 1)]
    if len(turns) > MAX_TURNS:
        raise too_many_turns(turns[-1].place, conversation_id)
    turns, positions = _order(turns, conversation_id)
    utterances = (_utterance(turn, number, positions, conversation_id) for number, turn in enumerate(turns, 1))
    return Conversation(conversation_id, tuple(utterances), extra or {})


def too_many_turns(place: str, conversation_id: str) -> EcpecError:
    return EcpecError(
        f"{place}: conversation {conversation_id!r} is over the limit of {MAX_TURNS:,} turns: "
        "split it, or name a --conversation-column"
    )


def _sort_cells(row: Row, chosen: Mapping[str, str]) -> _Turn:
    roles = find_roles(row.cells, chosen)
    if "text" not in roles:
        require_columns(row.cells, chosen, row.place)
    extra = dict(row.cells)
    fields = {role: extra.pop(name) for role, name in roles.items() if role != "conversation"}
    return _Turn(row.place, fields, extra, roles.get("turn"))


def _order(turns: list[_Turn], conversation_id: str) -> tuple[list[_Turn], dict[int | str, int]]:
    """The turns in order, and the position of each id. Without ids, a turn's id is its position."""
    ids = [turn_key(turn.fields.get("turn")) for turn in turns]
    if all(turn_id == "" for turn_id in ids):
        return turns, {position: position for position in range(1, len(turns) + 1)}

    # Neighbours may share an id, as a question and its answer do in some logs. An id that comes back is a mistake.
    seen = set()
    for index, turn_id in enumerate(ids):
        if turn_id != "" and turn_id in seen and turn_id != ids[index - 1]:
            raise EcpecError(
                f"{turns[index].place}: conversation {conversation_id!r} has turn {turn_id!r} twice: "
                "renumber it, or name the column of conversation ids with --conversation-column"
            )
        seen.add(turn_id)

    if all(isinstance(turn_id, int) for turn_id in ids):  # undoes a spreadsheet's sorting by another column
        order = sorted(range(len(ids)), key=ids.__getitem__)
        turns, ids = [turns[index] for index in order], [ids[index] for index in order]
    positions: dict[int | str, int] = {}
    for position, turn_id in enumerate(ids, 1):
        positions[turn_id] = _AMBIGUOUS if turn_id in positions else position
    return turns, positions


def _utterance(turn: _Turn, number: int, positions: Mapping[int | str, int], conversation_id: str) -> Utterance:
    fields, extra = turn.fields, turn.extra
    text = _text(fields["text"], turn.place)
    emotion = _label(fields.get("emotion"))
    cause_ids = parse_turns(fields.get("causes"))
    for cause in cause_ids:
        if cause not in positions:
            ids = [repr(turn_id) for turn_id in positions]
            raise EcpecError(
                f"{turn.place}: cause {str(cause)[:40]!r} is not a turn of conversation {conversation_id!r}, whose "
                f"turns are {', '.join(ids if len(ids) < 7 else [*ids[:3], '...', ids[-1]])}; write causes as #1 #3"
            )
        if positions[cause] == _AMBIGUOUS:
            raise EcpecError(f"{turn.place}: cause {cause!r} is the id of several turns: give each turn its own")
    if cause_ids and emotion == NEUTRAL:
        raise EcpecError(f"{turn.place}: the turn is neutral but has causes: clear its causes, or give it an emotion")
    causes = sorted({positions[cause]: cause for cause in cause_ids}.items())

    if turn.id_column and (plain_name(turn.id_column) != "turn" or turn_key(fields["turn"]) not in (number, "")):
        extra = {turn.id_column: fields["turn"], **extra}

    # A user who corrects a prediction leaves its scores behind, so those that no longer fit are dropped.
    score_of = parse_scores(fields.get("cause_scores"), cause_ids) if causes else {}
    scores = tuple(score for _, cause in causes if (score := score_of.get(cause)) is not None)
    gold_causes = {positions.get(cause, _AMBIGUOUS) for cause in parse_turns(fields.get("gold_causes"))}
    return Utterance(
        turn=number,
        text=text,
        speaker=tidy(as_text(fields.get("speaker"))) or None,
        emotion=emotion,
        causes=tuple(position for position, _ in causes),
        extra=extra,
        emotion_score=parse_score(fields["emotion_score"]) if "emotion_score" in fields else None,
        cause_scores=scores if len(scores) == len(causes) else (),
        is_cause=fields["is_cause"] if isinstance(fields.get("is_cause"), bool) else None,
        gold_emotion=_label(fields.get("gold_emotion")),
        gold_causes=tuple(sorted(gold_causes - {_AMBIGUOUS})),
    )


def _text(value: Any, place: str) -> str:
    if isinstance(value, list):  # a chat message in parts, some of which are images or tool calls
        parts = (part.get("text") if isinstance(part, dict) else part for part in value)
        value = " ".join(part for part in parts if isinstance(part, str))
    if isinstance(value, dict):
        raise EcpecError(f"{place}: the text is an object, not a string")
    text = as_text(value)
    if len(text) > MAX_TURN_CHARACTERS:
        raise EcpecError(f"{place}: the turn is over the limit of {MAX_TURN_CHARACTERS:,} characters")
    return text


def _label(value: Any) -> str | None:
    if isinstance(value, list):  # of several labels, the first
        value = value[0] if value else None
    label = unicodedata.normalize("NFKC", as_text(value)).lower().rstrip(". ")
    return NEUTRAL if label in _NO_EMOTION else label or None
