"""The formats by name, and which one a file is in."""

from collections.abc import Callable, Iterator
from itertools import islice

from ecpec_jax.data import json_files, nustm, table
from ecpec_jax.data.record import Conversation
from ecpec_jax.data.source import Source

READERS: dict[str, Callable[[Source], Iterator[Conversation]]] = {
    "csv": table.read_csv,
    "tsv": table.read_csv,
    "json": json_files.read_json,
    "jsonl": json_files.read_json,
    "ecpe": nustm.read_ecpe,
    "ecf": nustm.read_ecf,
}


def format_of(source: Source) -> str:
    if source.suffix[1:] in READERS:
        return source.suffix[1:]
    opening = list(islice(filter(None, map(str.strip, source.lines())), 3))
    return nustm.layout_of(opening) or "json"
