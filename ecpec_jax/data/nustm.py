"""The text layouts of the ECPE and ECF corpora: a line `id count`, a line of pairs, then a line a turn."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import Any

from ecpec_jax.data.assembly import Row, assemble
from ecpec_jax.data.record import Conversation
from ecpec_jax.data.source import Source
from ecpec_jax.errors import EcpecError

_HEADING = re.compile(r"(\S+)[ \t]+(\d{1,9})")
_PAIR = re.compile(r"\(\s*(\d{1,9})\s*,\s*(\d{1,9})\s*\)")
_ECPE_CLAUSE = re.compile(r"(\d+),([^,]*),[^,]*,(.*)")  # the third field is the emotion's keyword: a label, not text
_ECF_TURN = re.compile(r"(\d+) \|([^|]*)\|([^|]*)\|(.*)")


def _ecpe_cells(line: str) -> dict[str, Any] | None:
    match = _ECPE_CLAUSE.fullmatch(line)
    return match and {"turn": match[1], "emotion": match[2].partition("&")[0], "text": match[3]}


def _ecf_cells(line: str) -> dict[str, Any] | None:
    match = _ECF_TURN.fullmatch(line)
    if not match:
        return None
    text, bar, clip = match[4].rpartition("|")
    cells = {"turn": match[1], "speaker": match[2], "emotion": match[3]}
    return cells | ({"text": text, "clip": clip.strip()} if bar else {"text": clip})


def layout_of(lines: list[str]) -> str | None:
    """Which of the two layouts a file that starts with these non-blank lines is in, if either."""
    if not lines or not _HEADING.fullmatch(lines[0]):
        return None
    if any(_ECF_TURN.fullmatch(line) for line in lines[1:3]):
        return "ecf"
    return "ecpe" if any(_ECPE_CLAUSE.fullmatch(line) for line in lines[1:3]) else None


def read_ecpe(source: Source) -> Iterator[Conversation]:
    return _read(source, _ecpe_cells, "number,emotion,keyword,text")


def read_ecf(source: Source) -> Iterator[Conversation]:
    return _read(source, _ecf_cells, "number | speaker | emotion | text | clip")


def _read(source: Source, parse: Callable[[str], dict[str, Any] | None], form: str) -> Iterator[Conversation]:
    lines = ((source.place(number), line.strip()) for number, line in enumerate(source.tidy_lines(), 1) if line.strip())
    for place, line in lines:
        heading = _HEADING.fullmatch(line)
        if not heading:
            raise EcpecError(f"{place}: expected a conversation's id and its number of turns")
        count = int(heading[2])
        causes: dict[int, list[int]] = defaultdict(list)
        following = list(islice(lines, 1))
        if following and following[0][1].startswith("("):  # the line is blank when there are no pairs
            pairs_place, pairs = following.pop()
            if _PAIR.sub("", pairs).strip(", \t"):
                raise EcpecError(f"{pairs_place}: expected pairs such as (3,1),(3,3)")
            for emotion, cause in ((int(first), int(second)) for first, second in _PAIR.findall(pairs)):
                if not (1 <= emotion <= count and 1 <= cause <= count):
                    raise EcpecError(f"{pairs_place}: the pair ({emotion},{cause}) is outside the {count} turns")
                causes[emotion].append(cause)

        rows = []
        for number, (turn_place, turn_line) in enumerate(islice(chain(following, lines), count), 1):
            cells = parse(turn_line)
            if cells is None:
                raise EcpecError(f"{turn_place}: expected turn {number} of {count}, as '{form}'")
            rows.append(Row(turn_place, cells | {"causes": causes[number]}))
        if len(rows) < count:
            raise EcpecError(f"{place}: the file ends after {len(rows)} of this conversation's {count} turns")
        yield assemble(heading[1], rows)
