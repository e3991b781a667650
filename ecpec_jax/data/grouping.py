"""Gathers rows, in any order, into conversations without holding them in memory."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from itertools import chain, groupby, islice

from ecpec_jax.data.assembly import Row, assemble, too_many_turns
from ecpec_jax.data.cells import as_text
from ecpec_jax.data.columns import find_roles, require_columns
from ecpec_jax.data.limits import MAX_TURNS
from ecpec_jax.data.record import Conversation
from ecpec_jax.errors import EcpecError


def group_rows(rows: Iterable[Row], columns: Mapping[str, str], default_id: str) -> Iterator[Conversation]:
    """Conversations in the order of their first rows. Rows with no conversation column are one conversation."""
    rows = iter(rows)
    first = next(rows, None)
    if first is None:
        return
    require_columns(first.cells, columns, first.place)
    rows = chain([first], rows)
    if "conversation" not in find_roles(first.cells, columns):
        opening = list(islice(rows, MAX_TURNS + 1))
        rows = chain(opening, rows)
        if not _id_repeats(opening):
            yield assemble(default_id, rows, columns)
            return
        columns = {**columns, "conversation": "id"}
    try:
        # An unnamed database lives in a temporary file. Whichever thread iterates may use it.
        with closing(sqlite3.connect("", check_same_thread=False)) as spool:
            spool.execute("CREATE TABLE rows (rank INTEGER, id TEXT, row TEXT)")
            spool.executemany("INSERT INTO rows VALUES (?, ?, ?)", _ranked(rows, columns))
            ordered = spool.execute("SELECT id, row FROM rows ORDER BY rank, rowid")
            for conversation_id, group in groupby(ordered, key=lambda record: record[0]):
                yield assemble(conversation_id, (Row(*json.loads(row)) for _, row in group), columns)
    except sqlite3.Error as error:
        raise EcpecError(f"{first.place}: cannot sort the rows in the temporary folder: {error}") from None


def _id_repeats(rows: list[Row]) -> bool:
    """A column named only `id` numbers the rows, unless its values repeat: then it names conversations."""
    column = find_roles(rows[0].cells, {"conversation": "id"}).get("conversation", "")
    ids = [row_id for row in rows if (row_id := as_text(row.cells.get(column)))]
    return len(set(ids)) < len(ids)


def _ranked(rows: Iterable[Row], columns: Mapping[str, str]) -> Iterator[tuple[int, str, str]]:
    ranks: dict[str, int] = {}
    sizes: dict[str, int] = {}
    for place, cells in rows:
        id_column = find_roles(cells, columns).get("conversation", "")
        conversation_id = as_text(cells.get(id_column))
        if not conversation_id:
            raise EcpecError(f"{place}: the row has no conversation id: fill it in on every row")
        sizes[conversation_id] = sizes.get(conversation_id, 0) + 1
        others = {name: value for name, value in cells.items() if name != id_column}
        yield ranks.setdefault(conversation_id, len(ranks)), conversation_id, json.dumps([place, others])
        if sizes[conversation_id] > MAX_TURNS:
            raise too_many_turns(place, conversation_id)
