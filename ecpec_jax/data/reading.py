"""`read`: conversations from files, standard input or Python data."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain, count
from pathlib import Path
from typing import Any

from ecpec_jax.data.columns import COLUMN_ROLES
from ecpec_jax.data.formats import READERS, SUFFIXES, format_of
from ecpec_jax.data.objects import ObjectReader
from ecpec_jax.data.record import Conversation
from ecpec_jax.data.source import Source
from ecpec_jax.errors import EcpecError

__all__ = ["COLUMN_ROLES", "FORMATS", "read"]

FORMATS = tuple(READERS)


def read(
    source: Any,
    *,
    columns: Mapping[str, str] | None = None,
    format: str | None = None,
    encoding: str | None = None,
) -> Iterator[Conversation]:
    """Conversations, one at a time. Wrap the call in `list` to go through them twice.

    Args:
        source: a path, "-" for standard input, or several `Path` objects. Or data: one conversation's turns (strings,
            (speaker, text) pairs or dicts), a DataFrame with a row a turn, a Conversation, or a list of any of these.
        columns: column names by role (`COLUMN_ROLES`), where they are not the usual ones.
        format: one of `FORMATS`, where a file's name and content do not tell.
        encoding: a file's text encoding, where detection gets it wrong.

    Raises:
        EcpecError: at the call if a file cannot be opened, and while iterating if its content is wrong.
    """
    columns = {role: name for role, name in (columns or {}).items() if name}
    _check_options(columns, format, encoding)
    if isinstance(source, str) and "\n" in source:
        raise EcpecError("a string is a file's name: pass text as a list of turns, such as text.splitlines()")
    if isinstance(source, str | os.PathLike | Conversation):
        source = [source if isinstance(source, Conversation) else Path(source)]
    if isinstance(source, list | tuple) and source:
        if all(isinstance(item, str) and item.endswith((*SUFFIXES, ".txt")) and " " not in item for item in source):
            raise EcpecError("a list of strings is a conversation's turns: pass several files as pathlib.Path objects")
        if any(isinstance(item, os.PathLike) for item in source):
            return _read_files([Source(Path(path).expanduser(), encoding, columns) for path in source], format)
    return ObjectReader(columns, "1").read(source, "the data")


def _check_options(columns: Mapping[str, str], format: str | None, encoding: str | None) -> None:
    for role in columns:
        if role not in COLUMN_ROLES:
            raise EcpecError(f"unknown column role {role!r}: choose from {', '.join(COLUMN_ROLES)}")
    if format is not None and format not in READERS:
        raise EcpecError(f"unknown format {format!r}: choose from {', '.join(FORMATS)}")
    try:
        "a".encode(encoding or "utf-8")
    except (LookupError, UnicodeError):
        raise EcpecError(f"unknown encoding {encoding!r}: try utf-8, utf-16, cp1252 or gb18030") from None


def _read_files(sources: list[Source], format: str | None) -> Iterator[Conversation]:
    taken: set[str] = set()
    for source in sources:
        ids_in_file: set[str] = set()
        for conversation in _read_file(source, format):
            if conversation.id in ids_in_file:
                raise EcpecError(f"{source.name}: two conversations have the id {conversation.id!r}")
            ids_in_file.add(conversation.id)
            if conversation.id in taken:
                qualified = f"{source.name}:{conversation.id}"
                names = chain([qualified], (f"{qualified}:{number}" for number in count(2)))
                conversation = replace(conversation, id=next(name for name in names if name not in taken))
            taken.add(conversation.id)
            yield conversation


def _read_file(source: Source, format: str | None) -> Iterator[Conversation]:
    has_turns = False
    try:
        for conversation in READERS[format or format_of(source)](source):
            has_turns = has_turns or bool(conversation.utterances)
            yield conversation
    except RecursionError:
        raise EcpecError(f"{source.name}: the data is nested too deeply") from None
    if not has_turns:
        raise EcpecError(f"{source.name} has no turns to read")
