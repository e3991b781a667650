"""Plain text for a terminal: predictions, score tables and corpus statistics."""

import re
import shutil
import textwrap
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

from ecpec_jax.data.record import EMOTIONAL, NEUTRAL, Conversation, Pair, Utterance

NARROWEST, WIDEST = 40, 100
BAR_WIDTH = 30
HISTOGRAM_REACH = 10  # values further from 0 than this share one row at each end
HISTOGRAM_TITLES = {
    "emotions_by_causes": "Emotional turns by number of causes",
    "conversations_by_pairs": "Conversations by number of pairs",
    "distances": "Pairs by distance (emotion turn minus cause turn)",
    "cause_ranges": "Turns with several causes by range (last cause minus first)",
}
# Controls can move the cursor or retitle the window, bidirectional overrides reorder what follows them, and lone
# surrogates cannot be encoded.
UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def format_conversation(conversation: Conversation, width: int | None = None) -> str:
    """Who felt what, and the turns that caused it. `width` defaults to the terminal's."""
    width = width or max(NARROWEST, min(WIDEST, shutil.get_terminal_size((WIDEST, 0)).columns))
    emotional = [turn for turn in conversation.utterances if turn.is_emotional]
    pairs = conversation.pairs
    title = f"{conversation.id}: {_counted(len(conversation), 'turn')}, "
    if not emotional:
        return _wrap(title + "no emotion found", width)
    pairs_by_turn = {turn: list(group) for turn, group in groupby(pairs, lambda pair: pair.emotion.turn)}
    title += f"{len(emotional):,} with an emotion, {_counted(len(pairs), 'emotion-cause pair')}"
    blocks = [_format_emotion(turn, pairs_by_turn.get(turn.turn, []), width) for turn in emotional]
    return "\n\n".join([_wrap(title, width), *blocks])


def format_scores(scores: Mapping[str, Mapping[str, float]]) -> str:
    """An aligned table with a row for each name."""
    rows = [[name, *(f"{row[key]:.2f}" for key in ("precision", "recall", "f1"))] for name, row in scores.items()]
    return "\n".join(_align([["", "precision", "   recall", "       F1"], *rows]))


def format_statistics(statistics: Mapping[str, Any]) -> str:
    """The result of `evaluation.statistics.describe`: its totals, then its histograms if the corpus has labels."""
    totals = [[name.replace("_", " "), f"{value:,}"] for name, value in statistics.items() if isinstance(value, int)]
    blocks = ["\n".join(_align(totals))]
    if statistics["labels"]:
        blocks.append(_format_histogram("Turns by label", statistics["labels"]))
        blocks += [
            _format_histogram(title, _fold_tails(statistics[name]))
            for name, title in HISTOGRAM_TITLES.items()
            if statistics[name]
        ]
    return "\n\n".join(blocks)


def _format_emotion(turn: Utterance, pairs: Sequence[Pair], width: int) -> str:
    label = "an emotion" if turn.emotion in (None, NEUTRAL, EMOTIONAL) else turn.emotion
    lines = [
        _wrap(f"{_name(turn).replace('t', 'T', 1)} shows {label}{_score(turn.emotion_score)}", width, 2),
        _wrap(f'"{turn.text}"', width, 6),
    ]
    for pair in pairs:
        if pair.cause.turn == turn.turn:
            lines.append(_wrap(f"caused by the same turn{_score(pair.score)}", width, 4))
        else:
            lines.append(_wrap(f"caused by {_name(pair.cause)}{_score(pair.score)}", width, 4))
            lines.append(_wrap(f'"{pair.cause.text}"', width, 6))
    if not pairs:
        lines.append("    no cause found")
    return "\n".join(lines)


def _name(turn: Utterance) -> str:
    return f"turn {turn.turn} ({turn.speaker})" if turn.speaker else f"turn {turn.turn}"


def _score(score: float | None) -> str:
    return "" if score is None else f" [{score:.2f}]"


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def printable(text: str) -> str:
    """One line, in which a control character is spelled out instead of obeyed."""
    return UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], " ".join(text.split()))


def _wrap(text: str, width: int, indent: int = 0) -> str:
    margin = " " * indent
    return textwrap.fill(printable(text), width, initial_indent=margin, subsequent_indent=margin)


def _align(rows: Sequence[Sequence[str]]) -> list[str]:
    """The first column to the left, and the others, which are numbers, to the right."""
    rows = [[printable(name), *numbers] for name, *numbers in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join([name.ljust(widths[0]), *map(str.rjust, numbers, widths[1:])]) for name, *numbers in rows]


def _fold_tails(histogram: Mapping[int, int]) -> dict[str, int]:
    folded: dict[str, int] = {}
    for value, count in histogram.items():
        tail = f"< -{HISTOGRAM_REACH}" if value < 0 else f"> {HISTOGRAM_REACH}"
        name = str(value) if abs(value) <= HISTOGRAM_REACH else tail
        folded[name] = folded.get(name, 0) + count
    return folded


def _format_histogram(title: str, histogram: Mapping[str, int]) -> str:
    total, tallest = sum(histogram.values()), max(histogram.values())
    rows = _align([[name, f"{count:,}", f"{count / total:.1%}"] for name, count in histogram.items()])
    bars = ("#" * round(BAR_WIDTH * count / tallest) for count in histogram.values())
    return "\n".join([title, *(f"  {row}  {bar}".rstrip() for row, bar in zip(rows, bars, strict=True))])
