"""JSON and JSON Lines. What the values mean is decided in `objects`."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from ecpec_jax.data.objects import ObjectReader
from ecpec_jax.data.record import Conversation
from ecpec_jax.data.source import Source
from ecpec_jax.errors import EcpecError

_DECODER = json.JSONDecoder(strict=False)
_NOT_SPACE = re.compile(r"\S")


def read_json(source: Source) -> Iterator[Conversation]:
    """Reads either form, since each is often saved under the other's name."""
    reader = ObjectReader(source.columns, source.stem)
    lines = ((number, line) for number, line in enumerate(source.lines(), 1) if line.strip())
    opening = list(islice(lines, 2))
    if not opening:
        return
    items: Iterator[tuple[str, Any]]
    if len(opening) > 1 and any(_is_whole_value(line) for _, line in opening[: 2 if source.suffix == ".jsonl" else 1]):
        items = (item for number, line in chain(opening, lines) for item in _values(line, source, number))
    else:
        items = _values(source.text(), source, 1)
    first = list(islice(items, 2))
    if len(first) == 1:
        place, value = first[0]
        yield from reader.read(value, place if len(opening) == 1 else source.name)
    else:
        yield from reader.read_items(chain(first, items))


def _is_whole_value(line: str) -> bool:
    try:
        _DECODER.decode(line)
    except ValueError:
        return False
    return True


def _values(text: str, source: Source, first_line: int) -> Iterator[tuple[str, Any]]:
    """(place, value) for each value in the text: tools such as jq write several, each over many lines."""
    text = text.rstrip()
    line, start, end = first_line, 0, 0
    while found := _NOT_SPACE.search(text, end):
        line, start = line + text.count("\n", start, found.start()), found.start()
        try:
            value, end = _DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            place = source.place(first_line + error.lineno - 1)
            raise EcpecError(f"{place}, column {error.colno}: not valid JSON: {error.msg}") from None
        except ValueError:
            raise EcpecError(f"{source.place(line)}: a number in the JSON is too long") from None
        yield source.place(line), value
