"""Writes conversations as JSONL or CSV, whole or not at all."""

import csv
import errno
import json
import os
import secrets
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from ecpec_jax.data.cells import format_scores, format_turns, guard, plain
from ecpec_jax.data.columns import COLUMN_ROLES, PREDICTION_FIELDS, plain_name
from ecpec_jax.data.record import Conversation, Utterance
from ecpec_jax.errors import EcpecError

_WRITE_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO)
_OUR_COLUMNS = (*COLUMN_ROLES, *PREDICTION_FIELDS)
_TURN_NAMES = frozenset(map(plain_name, _OUR_COLUMNS))
_CONVERSATION_NAMES = frozenset(("id", "utterances"))


def write(conversations: Iterable[Conversation], path: str | Path, *, inputs: Sequence[Path] = ()) -> None:
    """Streams the conversations to a .jsonl or .csv file, which may not be one of `inputs`."""
    writer = {".jsonl": write_jsonl, ".csv": _write_csv}.get(Path(path).suffix.lower())
    if writer is None:
        raise EcpecError(f"{path}: the output's name must end in .jsonl or .csv")
    with atomic_output(path, inputs) as output:
        writer(conversations, output)


@contextmanager
def atomic_output(path: str | Path, inputs: Sequence[Path] = ()) -> Iterator[TextIO]:
    """A UTF-8 file that takes the place of `path` if the block ends well. The destination is checked on entry."""
    target = Path(os.path.realpath(os.path.expanduser(path)))  # write through a link, not over it
    partial = target.parent / f".ecpec-{secrets.token_hex(6)}.partial"
    in_block = False
    try:
        _check_destination(path, target, inputs)
        with partial.open("x", encoding="utf-8", errors="backslashreplace", newline="") as output:
            if target.exists():
                shutil.copymode(target, partial)
            in_block = True
            yield output
            in_block = False
            output.flush()
            os.fsync(output.fileno())
        partial.replace(target)
    except OSError as error:
        if in_block and error.errno not in _WRITE_ERRORS:  # the caller's own work failed, not this file
            raise
        raise EcpecError(f"{path} cannot be written: {error.strerror or error}") from error
    finally:
        if os.path.exists(partial):
            partial.unlink()


def _check_destination(path: str | Path, target: Path, inputs: Sequence[Path]) -> None:
    if not target.parent.is_dir():
        raise EcpecError(f"{path} cannot be written: there is no folder {Path(path).parent}")
    if not target.exists():
        return
    if not target.is_file():
        raise EcpecError(f"{path} cannot be written: it is not a regular file")
    for source in inputs:
        try:
            status = os.fstat(0) if str(source) == "-" else os.stat(os.path.expanduser(source))
        except OSError:
            continue
        if os.path.samestat(status, target.stat()):
            raise EcpecError(f"{path} is also an input: choose another name for the output")
    if not os.access(target, os.W_OK):
        raise EcpecError(f"{path} cannot be written: it is read-only")


def write_jsonl(conversations: Iterable[Conversation], output: TextIO) -> None:
    for conversation in conversations:
        record = {
            "id": conversation.id,
            **_renamed(conversation.extra, _CONVERSATION_NAMES),
            "utterances": [_fields(turn) | _renamed(turn.extra, _TURN_NAMES) for turn in conversation.utterances],
        }
        line = json.dumps(record, ensure_ascii=False)
        for separator in "\x85\u2028\u2029":  # some tools take these for line ends
            line = line.replace(separator, f"\\u{ord(separator):04x}")
        output.write(line + "\n")


def _write_csv(conversations: Iterable[Conversation], output: TextIO) -> None:
    # The last row may bring a new column, so the rows wait on disk until the header is known.
    names: dict[str, None] = {}
    with tempfile.TemporaryFile("w+", encoding="utf-8") as spool:
        for conversation in conversations:
            for row in _csv_rows(conversation):
                names |= dict.fromkeys(row)
                spool.write(json.dumps(row) + "\n")
        header = [name for name in _OUR_COLUMNS if name in COLUMN_ROLES or name in names]
        header += [name for name in names if name not in _OUR_COLUMNS]
        output.write("\ufeff")  # without it Excel does not read UTF-8
        writer = csv.writer(output)
        writer.writerow(map(guard, header))
        spool.seek(0)
        writer.writerows([_cell(row.get(name)) for name in header] for row in map(json.loads, spool))


def _csv_rows(conversation: Conversation) -> Iterator[dict[str, Any]]:
    for utterance in conversation.utterances:
        row = {"conversation": conversation.id, **_fields(utterance)}
        row.pop("is_cause", None)  # it would contradict a corrected `causes` column
        if "cause_scores" in row:
            row["cause_scores"] = format_scores(row["causes"], row["cause_scores"])
        row |= {name: format_turns(row[name]) for name in ("causes", "gold_causes") if name in row}
        row |= _renamed(utterance.extra, _TURN_NAMES)
        yield row | _renamed(conversation.extra, _TURN_NAMES.union(map(plain_name, row)))


def _cell(value: Any) -> str:
    if value is None:
        return ""
    return guard(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))


def _fields(utterance: Utterance) -> dict[str, Any]:
    fields = {name: getattr(utterance, name) for name in COLUMN_ROLES if name != "conversation"}
    predicted = {name: plain(getattr(utterance, name)) for name in PREDICTION_FIELDS}
    fields["causes"] = plain(utterance.causes)
    return fields | {name: value for name, value in predicted.items() if value not in (None, [])}


def _renamed(extra: Mapping[str, Any], reserved: frozenset[str]) -> dict[str, Any]:
    """The user's own columns, with `source_` in front of any name that we use."""
    renamed = {}
    for original, value in extra.items():
        name = original
        while plain_name(name) in reserved or (name != original and name in extra):
            name = f"source_{name}"
        renamed[name] = plain(value)
    return renamed
