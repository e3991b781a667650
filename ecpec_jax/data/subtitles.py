"""WebVTT and SRT. A file is one conversation, and a speaker's consecutive cues are one turn."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass

from ecpec_jax.data.assembly import Row, assemble
from ecpec_jax.data.record import Conversation
from ecpec_jax.data.source import Source
from ecpec_jax.data.speakers import is_speaker_name, split_speaker
from ecpec_jax.errors import EcpecError

_CLOCK = r"(?:\d{1,4}:)?\d{1,2}:\d{1,2}(?:[.,]\d{1,3})?"
TIMING = re.compile(rf"({_CLOCK})\s*-->\s*({_CLOCK})")
_VOICE = re.compile(r"<v(?:\.[\w.-]{1,80})?\s([^<>]{1,100})>")
_STYLING = re.compile(r"</?(?:[biucv]|font|lang|ruby|rt)\b[^<>]{0,200}>|<[\d:.]{1,20}>|\{\\[^{}]{0,200}\}")
_NEW_SPEAKER = re.compile(r"(?:>>+|[-–—](?![-\d]))\s*")
_NAME_IN_BRACKETS = re.compile(r"\[([A-Z][^\]]{0,39})\]\s+(?=\S)")  # in lower case, as in [laughs], it is a sound


@dataclass
class _Turn:
    line: int
    speaker: str | None
    start: str
    end: str
    parts: list[str]


def read_subtitles(source: Source) -> Iterator[Conversation]:
    source.check_fits_in_memory()
    rows = (
        Row(
            source.place(turn.line),
            {"speaker": turn.speaker, "text": " ".join(filter(None, turn.parts)), "start": turn.start, "end": turn.end},
        )
        for turn in _turns(source)
    )
    yield assemble(source.stem, rows)


def _turns(source: Source) -> Iterator[_Turn]:
    turn = None
    for number, start, end, lines in _cues(source):
        for index, (speaker, changes_speaker, text) in enumerate(part for line in lines for part in _speeches(line)):
            if turn is None:
                continues = False
            elif speaker:
                continues = speaker == turn.speaker
            else:  # a name holds until the next; with no names, each cue is a turn
                continues = not changes_speaker and (index > 0 or turn.speaker is not None)
            if turn and continues:
                turn.parts.append(text)
                turn.end = end
            else:
                if turn:
                    yield turn
                turn = _Turn(number, speaker, start, end, [text])
    if turn:
        yield turn


def _cues(source: Source) -> Iterator[tuple[int, str, str, list[str]]]:
    """(line number, start, end, lines of text). What stands between a blank line and a timing is no cue's text."""
    cue: tuple[int, str, str, list[str]] | None = None
    is_open = False
    for number, line in enumerate(map(str.strip, source.tidy_lines()), 1):
        if timing := TIMING.match(line):
            if cue:
                if is_open and cue[3] and cue[3][-1].isdigit():  # the next cue's number, with no blank line above
                    cue[3].pop()
                yield cue
            cue, is_open = (number, timing[1], timing[2], []), True
        elif "-->" in line and line[0].isdigit():
            raise EcpecError(f"{source.place(number)}: expected a timing such as 00:01:02.000 --> 00:01:04.500")
        elif cue and is_open and line:
            cue[3].append(line)
        elif cue and cue[3]:
            is_open = False
    if cue:
        yield cue


def _speeches(line: str) -> Iterator[tuple[str | None, bool, str]]:
    """(speaker, whether a mark says that the speaker changes, text) for each voice on the line."""
    unvoiced, *voiced = _VOICE.split(line)
    if text := _plain_text(unvoiced):
        mark = _NEW_SPEAKER.match(text)
        speaker, text = split_speaker(unmarked := text[mark.end() :] if mark else text)
        if speaker and speaker[0].islower() and " " in speaker:  # the rest of a sentence
            speaker, text = None, unmarked
        elif not speaker and (named := _NAME_IN_BRACKETS.match(text)) and is_speaker_name(named[1]):
            speaker, text = named[1], text[named.end() :]
        yield speaker, mark is not None, text
    for voice, text in zip(voiced[::2], voiced[1::2], strict=True):
        yield html.unescape(voice).strip(), True, _plain_text(text)


def _plain_text(markup: str) -> str:
    return html.unescape(_STYLING.sub("", markup)).strip()
