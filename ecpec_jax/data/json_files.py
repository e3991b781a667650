"""JSON and JSON Lines. What the values mean is decided in `objects`."""

import json
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from ecpec_jax.data.objects import ObjectReader
from ecpec_jax.data.record import Conversation
from ecpec_jax.data.source import Source
from ecpec_jax.errors import EcpecError


def read_json(source: Source) -> Iterator[Conversation]:
    """Reads either form, since each is often saved under the other's name."""
    reader = ObjectReader(source.columns, source.stem)
    lines = ((number, line) for number, line in enumerate(source.lines(), 1) if line.strip())
    opening = list(islice(lines, 2))
    if not opening:
        return
    if len(opening) == 1:
        number, line = opening[0]
        yield from reader.read(_parse(line, source, number), source.place(number))
    elif _is_whole_value(opening[0][1]) or all(line.startswith('{"') for _, line in opening):
        yield from reader.read_items(
            (source.place(number), _parse(line, source, number)) for number, line in chain(opening, lines)
        )
    else:
        yield from reader.read(_parse(source.text(), source, 1), source.name)


def _is_whole_value(line: str) -> bool:
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return False
    return True


def _parse(text: str, source: Source, first_line: int) -> Any:
    try:
        return json.loads(text.rstrip(), strict=False)
    except json.JSONDecodeError as error:
        place = source.place(first_line + error.lineno - 1)
        raise EcpecError(f"{place}, column {error.colno}: not valid JSON: {error.msg}") from None
    except ValueError:
        raise EcpecError(f"{source.place(first_line)}: a number in the JSON is too long") from None
