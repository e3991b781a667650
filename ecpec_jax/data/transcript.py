"""`Speaker: text` transcripts, with timestamps, wrapped lines and a header. A file is one conversation."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, groupby, islice
from typing import NamedTuple

from ecpec_jax.data.assembly import Row, assemble
from ecpec_jax.data.record import Conversation
from ecpec_jax.data.source import Source
from ecpec_jax.data.speakers import is_speaker_name, split_speaker
from ecpec_jax.errors import EcpecError

_CLOCK = r"\d{1,3}:\d\d(?::\d\d)?(?:[.,]\d{1,6})?(?:Z|[+-]\d\d:?\d\d)?(?:\s?[AaPp]\.?[Mm]\b\.?)?"
_DATE = r"\d{1,4}[./-]\d{1,2}[./-]\d{1,4}"
_TIME = rf"[\[(]?(?P<time>(?:{_DATE}(?:,?\s|T))?{_CLOCK}(?:\s?(?:-->|[-–])\s?{_CLOCK})?)[\])]?"
_BULLET = re.compile(r"(?:[-*•>]{1,2}|\d{1,5}[.)])\s+")
_TIME_FIRST = re.compile(rf"{_TIME}(?:\s*+[-–—|:]\s|\s|$|(?<=[\])]))\s*")
_TIME_AFTER_NAME = re.compile(rf"(?P<name>[^:：]{{1,44}}?)\s{{0,8}}(?:[-–—|]\s)?{_TIME}(?P<rest>\**\s?[:：].*|$)")
_CHAT_NICKNAME = re.compile(r"<([\w.-]{1,30})>\s(.*)")
_RULE = re.compile(r"[-=_*#~—\s]*")
_HEADER_KEY = re.compile(
    r"(?:.* )?(?:title|date|time|duration|participants|attendees|speakers|present|location|subject|topic|transcript"
    r"|recorded|recording|language|source|channel|file|id|ref|reference|ticket|case|call|meeting|session|interview"
    r"|project|author|summary|agenda|status|notes?|exported|created|generated|version)(?: on| by| at)?"
    r"|标题|日期|时间|地点|主题",
    re.IGNORECASE,
)
_LINES_TO_JUDGE_BY = 200


class _Line(NamedTuple):
    number: int
    whole: str  # empty for a blank line or a rule
    indent: int
    speaker: str | None = None
    time: str | None = None
    text: str = ""


def read_transcript(source: Source) -> Iterator[Conversation]:
    source.check_fits_in_memory()
    lines = _parse_lines(source.tidy_lines())
    opening = list(islice(lines, _LINES_TO_JUDGE_BY))
    header_length = _header_length(opening)
    header = " | ".join(line.whole for line in opening[:header_length] if line.whole)
    body = opening[header_length:]
    if not body:
        raise EcpecError(f"{source.name}: no line starts with 'Speaker:'; for plain text use --format prose")
    rows = _rows(chain(body, lines), _Style(body), source)
    yield assemble(source.stem, rows, extra={"header": header} if header else None)


def is_transcript(source: Source) -> bool:
    opening = list(islice(_parse_lines(source.tidy_lines()), _LINES_TO_JUDGE_BY))
    body = [line for line in opening[_header_length(opening) :] if line.whole]
    speakers = Counter(line.speaker for line in body if line.speaker)
    turns = speakers.total()
    if turns == 1:
        return sum(bool(line.whole) for line in opening) <= 3
    return turns > 1 and (turns >= len(body) / 5 or turns >= 1.5 * len(speakers))


def _parse_lines(lines: Iterator[str]) -> Iterator[_Line]:
    for number, raw in enumerate(lines, 1):
        whole = raw.strip()
        indent = len(raw) - len(raw.lstrip())
        yield _Line(number, "", 0) if _RULE.fullmatch(whole) else _Line(number, whole, indent, *_split(whole))


def _split(line: str) -> tuple[str | None, str | None, str]:
    """(speaker, time, text)"""
    rest = line[bullet.end() :] if (bullet := _BULLET.match(line)) else line
    time = None
    if match := _TIME_FIRST.match(rest):
        time, rest = match["time"], rest[match.end() :]
    elif match := _TIME_AFTER_NAME.match(rest):
        name = match["name"].strip("* ")
        # With no colon, `Ana 0:03` heads a turn, but `leaves at 10:30` is a wrapped line.
        if is_speaker_name(name) and (match["rest"] or not name.split()[-1].islower()):
            return name, match["time"], match["rest"].lstrip("*:： ")
    if match := _CHAT_NICKNAME.match(rest):
        return match[1], time, match[2]
    speaker, text = split_speaker(rest)
    if speaker is None:
        # A bare time may be what a wrapped sentence goes on with.
        is_stamp = time and (not rest or line[0] in "[(" or time.count(":") > 1)
        return (None, time, rest) if is_stamp else (None, None, line)
    if text[:1] in ("[", "(") and time is None and (match := _TIME_FIRST.match(text)):
        time, text = match["time"], text[match.end() :]
    return speaker, time, text


def _header_length(lines: list[_Line]) -> int:
    """How many lines come before the first turn."""
    uses = Counter(line.speaker for line in lines if line.speaker)

    def is_field(line: _Line) -> bool:
        return bool(line.speaker and uses[line.speaker] == 1 and _HEADER_KEY.fullmatch(line.speaker))

    def is_speech(line: _Line) -> bool:
        return bool(line.speaker) and not is_field(line)

    start = 0
    for _, group in groupby(lines, key=lambda line: bool(line.whole)):
        block = list(group)
        speech = [line for line in block if is_speech(line)]
        # In a block of its own with `Date:` and the like, `Agent: Maria` is one more field.
        only_names = all(line.time is None and is_speaker_name(line.text) for line in speech)
        more_follows = any(map(is_speech, lines[start + len(block) :]))
        if speech and not (only_names and more_follows and any(map(is_field, block))):
            first = start + block.index(speech[0])
            return first - 1 if first and lines[first - 1].time and not lines[first - 1].text else first
        start += len(block)
    return start


class _Style:
    """How this transcript starts a turn, which tells one from a wrapped line that happens to hold a colon."""

    def __init__(self, opening: list[_Line]) -> None:
        labelled = [line for line in opening if line.speaker]
        uses = Counter(line.speaker or "" for line in labelled)
        self.known = {speaker.casefold() for speaker, count in uses.items() if count > 1}
        self.is_timed = sum(line.time is not None for line in labelled) > len(labelled) / 2
        self.is_capitalised = not (labelled[0].speaker or "")[0].islower()
        self.indent = labelled[0].indent
        self.known.add((labelled[0].speaker or "").casefold())

    def starts_turn(self, line: _Line, line_above: str) -> bool:
        if line.speaker is None:
            return False
        if line.time is None and line.speaker.casefold() not in self.known:
            in_mid_sentence = line_above and not line_above.endswith((".", "!", "?"))
            is_lower_case = self.is_capitalised and line.speaker[0].islower() and in_mid_sentence
            if self.is_timed or is_lower_case or line.indent > self.indent or _HEADER_KEY.fullmatch(line.speaker):
                return False
        self.known.add(line.speaker.casefold())
        return True


def _rows(lines: Iterator[_Line], style: _Style, source: Source) -> Iterator[Row]:
    def row(first: _Line) -> Row:
        cells = {"speaker": first.speaker, "text": " ".join(filter(None, parts))}
        return Row(source.place(first.number), cells | ({"time": first.time} if first.time else {}))

    first, time_above, line_above = None, None, ""
    parts: list[str] = []
    for line in lines:
        if style.starts_turn(line, line_above):
            if first:
                yield row(first)
            first, parts, time_above = line._replace(time=line.time or time_above), [line.text], None
        elif line.time and not line.text:
            time_above = line.time
        elif line.whole:
            parts.append(line.whole if line.speaker else line.text)
        line_above = line.whole
    if first:
        yield row(first)
