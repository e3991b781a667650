"""Conversations from lists and dicts, whether they come from Python or from JSON."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Any

from ecpec_jax.data.assembly import Row, assemble
from ecpec_jax.data.cells import as_text, plain
from ecpec_jax.data.columns import find_roles, plain_name
from ecpec_jax.data.grouping import group_rows
from ecpec_jax.data.reccon import is_reccon, reccon_conversation
from ecpec_jax.data.record import Conversation, Utterance
from ecpec_jax.data.semeval import PAIRS_KEY, attach_pairs
from ecpec_jax.data.speakers import is_speaker_name
from ecpec_jax.errors import EcpecError

_TURN_LISTS = ("utterances", "messages", "turns", "conversation", "conversations", "dialogue", "dialog", "clauses")


class ObjectReader:
    """Tells turns from conversations by their shape."""

    def __init__(self, columns: Mapping[str, str], default_id: str) -> None:
        self.columns = columns
        self.default_id = default_id  # for input that is one conversation with no id

    def read(self, value: Any, place: str) -> Iterator[Conversation]:
        if _is_data_frame(value):
            return group_rows(self._rows(value, place), self.columns, self.default_id)
        if isinstance(value, Mapping):
            return self._read_mapping(value, place)
        if isinstance(value, str | bytes) or not isinstance(value, Iterable):
            raise EcpecError(f"{place}: expected conversations or turns, not {type(value).__name__}")
        # [["A", "Hi"], ["B", "Hello"]] is one conversation only if every item could be a (speaker, text) pair.
        has_pairs = isinstance(value, list | tuple) and all(map(_could_be_pair, value))
        return self.read_items(((f"{place}, item {number}", item) for number, item in enumerate(value, 1)), has_pairs)

    def read_items(self, items: Iterator[tuple[str, Any]], has_pairs: bool = False) -> Iterator[Conversation]:
        """From (place, item): the items are all turns or all conversations, as the first is."""
        first = next(items, None)
        if first is None:
            return
        items = chain([first], items)
        if has_pairs or self._is_turn(first[1]):
            yield from group_rows((self._row(item, place) for place, item in items), self.columns, self.default_id)
        else:
            for number, (place, item) in enumerate(items, 1):
                yield self._conversation(item, place, str(number))

    def _read_mapping(self, value: Mapping[Any, Any], place: str) -> Iterator[Conversation]:
        text_key = self._text_key(value)
        if (key := _turn_list_key(value)) is not None:
            if any(_turn_list_key(item) for item in value[key][:1]):  # {"conversations": [{"messages": ...}]}
                yield from self.read(value[key], place)
            else:
                yield self._conversation(value, place, self.default_id)
        elif text_key is not None and isinstance(value[text_key], list):
            yield from group_rows(_rows_of_columns(plain(value), text_key, place), self.columns, self.default_id)
        elif text_key is not None:
            yield from self.read([value], place)
        elif wrapped := [item for key, item in value.items() if key in ("data", "items", "results", "rows", "records")]:
            yield from self.read(wrapped[0], place)
        else:  # keyed by id
            for name, item in value.items():
                item_place = f"{place}, conversation {str(name)[:40]!r}"
                if is_reccon(item):
                    yield reccon_conversation(str(name), item, item_place)
                else:
                    yield self._conversation(item, item_place, str(name))

    def _conversation(self, value: Any, place: str, default_id: str) -> Conversation:
        if isinstance(value, Conversation):
            return value
        if isinstance(value, list | tuple) or _is_data_frame(value):
            return assemble(default_id, self._rows(value, place), self.columns)
        key = _turn_list_key(value)
        if key is None:
            raise EcpecError(f"{place}: expected a conversation, with a list of 'utterances' or 'messages'")
        extra = {str(name): plain(item) for name, item in value.items() if name != key}
        rows = self._rows(value[key], place)
        if PAIRS_KEY in extra:
            rows = attach_pairs(list(rows), extra.pop(PAIRS_KEY), place)
        id_key = self._id_key(extra)
        conversation_id = as_text(extra.pop(id_key)) if id_key else ""
        return assemble(conversation_id or default_id, rows, self.columns, extra)

    def _id_key(self, names: Iterable[str]) -> str | None:
        chosen = {"conversation": self.columns.get("conversation", "id")}
        return find_roles(names, chosen).get("conversation") or find_roles(names, {}).get("conversation")

    def _rows(self, turns: Any, place: str) -> Iterable[Row]:
        if _is_data_frame(turns):
            turns = turns.astype(object).where(turns.notna(), None).to_dict("records")
        return (self._row(turn, f"{place}, turn {number}") for number, turn in enumerate(turns, 1))

    def _row(self, turn: Any, place: str) -> Row:
        if isinstance(turn, Utterance):
            turn = {name: getattr(turn, name) for name in ("turn", "speaker", "text", "emotion", "causes")}
        match turn := plain(turn) if isinstance(turn, Mapping | list | tuple | str | float | None) else turn:
            case dict():
                return Row(place, turn)
            case str() | None:
                return Row(place, {self.columns.get("text", "text"): turn})
            case [str() | int() | None as speaker, str() | None as text]:
                return Row(place, {"speaker": speaker, "text": text})
        raise EcpecError(f"{place}: expected a turn: a string, a (speaker, text) pair or an object with 'text'")

    def _text_key(self, value: Mapping[Any, Any]) -> str | None:
        return find_roles((key for key in value if isinstance(key, str)), self.columns).get("text")

    def _is_turn(self, item: Any) -> bool:
        if isinstance(item, Mapping):
            return _turn_list_key(item) is None
        if isinstance(item, tuple) and len(item) == 2:
            return isinstance(item[1], str | None)
        return not (isinstance(item, Conversation | list | tuple) or _is_data_frame(item))


def _is_data_frame(value: Any) -> bool:
    return hasattr(value, "columns") and hasattr(value, "notna")


def _could_be_pair(item: Any) -> bool:
    match item:
        case [str() as speaker, str() | None]:
            return is_speaker_name(speaker)
    return False


def _turn_list_key(value: Any) -> Any:
    if not isinstance(value, Mapping):
        return None
    lists = {plain_name(str(key)): key for key, item in value.items() if isinstance(item, list | tuple)}
    return next((lists[name] for name in _TURN_LISTS if name in lists), None)


def _rows_of_columns(table: dict[str, Any], text_key: str, place: str) -> Iterator[Row]:
    """From {"speaker": [...], "text": [...]}."""
    length = len(table[text_key])
    for name, column in table.items():
        if isinstance(column, list) and len(column) != length:
            raise EcpecError(f"{place}: {name!r} has {len(column)} items, and {text_key!r} has {length}")
    for index in range(length):
        cells = {name: column[index] if isinstance(column, list) else column for name, column in table.items()}
        yield Row(f"{place}, turn {index + 1}", cells)
