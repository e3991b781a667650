"""CSV and TSV with a row a turn, and what all tables share: finding the header and naming the cells."""

import csv
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

from ecpec_jax.data.assembly import Row
from ecpec_jax.data.cells import as_text, unguard
from ecpec_jax.data.columns import find_roles, plain_name, require_columns
from ecpec_jax.data.grouping import group_rows
from ecpec_jax.data.limits import MAX_LINE_CHARACTERS
from ecpec_jax.data.record import Conversation
from ecpec_jax.data.source import Source
from ecpec_jax.errors import EcpecError

HEADER_SEARCH_ROWS = 50  # a title and notes may stand above the header
_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\x1f"
_FOOTER = re.compile(r"(?:grand )?totals?:?|```", re.IGNORECASE)  # a sum, or the end of a block pasted from a chat
_LONGEST_HEADER = 100_000


class Header(NamedTuple):
    line: int
    separator: str
    roles: int


def header_rank(cells: Sequence[Any], columns: Mapping[str, str]) -> tuple[int, int]:
    """How much a row looks like the header: by its known names, text among them, and then by having several cells."""
    names = [name for name in map(as_text, cells) if name]
    roles = find_roles(names, columns)
    return min(len(roles), 3) if "text" in roles else 0, min(len(names), 2)


def find_header(source: Source) -> Header:
    csv.field_size_limit(MAX_LINE_CHARACTERS)
    candidates = [
        (number, separator, next(csv.reader([line[:_LONGEST_HEADER]], delimiter=separator, skipinitialspace=True), []))
        for number, line in enumerate(islice(source.lines(), HEADER_SEARCH_ROWS), 1)
        for separator in _SEPARATORS
    ] or [(1, ",", [])]
    number, separator, cells = max(candidates, key=lambda candidate: header_rank(candidate[2], source.columns))
    # A file of one column has no separator, so its commas are text.
    return Header(number, separator if len(cells) > 1 else _NO_SEPARATOR, header_rank(cells, source.columns)[0])


def read_csv(source: Source) -> Iterator[Conversation]:
    header = find_header(source)
    # Files that need no quoting are often written with none, and then a quotation mark is only text.
    quoted = header.separator not in ("\t", _NO_SEPARATOR) or _is_well_quoted(source, header)
    return group_rows(name_cells(_records(source, header, quoted), source.columns), source.columns, source.stem)


def name_cells(
    records: Iterable[tuple[str, Sequence[Any]]], columns: Mapping[str, str], ragged: bool = False
) -> Iterator[Row]:
    """Rows from (place, cells) records, the first of which is the header. `ragged` rows may be longer than it."""
    records = iter(records)
    place, header = next(records, ("", ()))
    if not any(header):
        return
    names = _distinct_names(header, columns, place)
    require_columns(filter(None, names), columns, place)
    text_column = find_roles(names, columns)["text"]
    for place, cells in records:
        if (len(header) > 1 and cells == header) or not any(map(as_text, cells)):  # joined files repeat the header
            continue
        named = dict.fromkeys(filter(None, names), "")
        for index, cell in enumerate(cells):
            value = unguard(cell) if isinstance(cell, str) else cell
            if index < len(names) and names[index]:
                named[names[index]] = "" if value is None else value
            elif as_text(value):
                if index >= len(names) and not ragged:
                    raise EcpecError(
                        f"{place}: more cells than the header's {len(names)}: put quotes around text that holds "
                        "the separator, or give the column a name"
                    )
                named[f"column_{index + 1}"] = value
        if as_text(named[text_column]) or not _FOOTER.fullmatch(as_text(cells[0])):
            yield Row(place, named)


def _distinct_names(header: Sequence[Any], columns: Mapping[str, str], place: str) -> list[str]:
    names = [unguard(as_text(cell)) for cell in header]
    known = {plain_name(name) for name in find_roles(names, columns).values()}
    seen: set[str] = set()
    for index, name in enumerate(names):
        if name and name in seen:
            if plain_name(name) in known:
                raise EcpecError(f"{place}: two columns are named {name!r}: rename one")
            names[index] = f"{name}_{index + 1}"
        seen.add(name)
    return names


def _records(source: Source, header: Header, quoted: bool) -> Iterator[tuple[str, list[str]]]:
    reader = csv.reader(
        islice(source.lines(), header.line - 1, None),
        delimiter=header.separator,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )
    line = header.line
    try:
        for cells in reader:
            yield source.place(line), cells
            line = header.line + reader.line_num
    except csv.Error:
        raise _BadQuoting(
            f'{source.place(line)}: a quoted cell does not end where it should: close it, and write " inside it as ""'
        ) from None


class _BadQuoting(EcpecError):
    pass


def _is_well_quoted(source: Source, header: Header) -> bool:
    try:
        for _ in _records(source, header, quoted=True):
            pass
    except _BadQuoting:
        return False
    return True
