"""The formats by name, and which one a file is in."""

import re
from collections.abc import Callable, Iterator
from itertools import islice

from ecpec_jax.data import convecpe_pickle, json_files, nustm, prose, subtitles, table, transcript, workbook
from ecpec_jax.data.record import Conversation
from ecpec_jax.data.source import Source
from ecpec_jax.errors import EcpecError

READERS: dict[str, Callable[[Source], Iterator[Conversation]]] = {
    "csv": table.read_csv,
    "tsv": table.read_csv,
    "xlsx": workbook.read_xlsx,
    "json": json_files.read_json,
    "jsonl": json_files.read_json,
    "transcript": transcript.read_transcript,
    "prose": prose.read_prose,
    "lines": prose.read_lines,
    "vtt": subtitles.read_subtitles,
    "srt": subtitles.read_subtitles,
    "ecpe": nustm.read_ecpe,
    "ecf": nustm.read_ecf,
    "pickle": convecpe_pickle.read_pickle,
}
SUFFIXES = {f".{name}": name for name in ("csv", "tsv", "xlsx", "json", "jsonl", "vtt", "srt", "pickle")} | {
    ".xlsm": "xlsx",
    ".ndjson": "jsonl",
    ".pkl": "pickle",
}
_OTHER_PROGRAMS = [
    ".doc",
    ".docx",
    ".odt",
    ".rtf",
    ".pdf",
    ".xls",
    ".ods",
    ".html",
    ".htm",
    ".xml",
    ".yaml",
    ".yml",
    ".zip",
    ".gz",
    ".parquet",
]
_JSON_START = re.compile(r"""\{|\[\s*(?:[{\["\]]|$)""")
_COLUMN_NAMES = re.compile(r"""[\w"][\w "]{0,40}(?:[,;\t|][\w"][\w "]{0,40})+""")


def format_of(source: Source) -> str:
    """By the name where that is telling, else by the content."""
    if source.suffix in _OTHER_PROGRAMS:
        raise EcpecError(f"{source.name}: {source.suffix} files are not read: save it as plain text, CSV or xlsx")
    if source.head(4) == b"PK\x03\x04":
        return "xlsx"
    if source.suffix in SUFFIXES:
        return SUFFIXES[source.suffix]

    opening = [line[:1000] for line in islice(filter(None, map(str.strip, source.tidy_lines())), 3)] or [""]
    if _JSON_START.match(opening[0]):
        return "json"
    if opening[0].startswith("WEBVTT") or any(subtitles.TIMING.fullmatch(line) for line in opening):
        return "vtt"
    if layout := nustm.layout_of(opening):
        return layout
    if source.columns or table.find_header(source).roles > 1:
        return "csv"
    if transcript.is_transcript(source):
        return "transcript"
    # A table with unknown column names should get the message that says so.
    return "csv" if len(opening) > 1 and opening[0].isascii() and _COLUMN_NAMES.fullmatch(opening[0]) else "prose"
