"""Values as they stand in a spreadsheet's cells, in both directions."""

import math
import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Any

# Leading apostrophes count too, so that a text that looks guarded already survives the round trip.
_FORMULA = re.compile(r"'*+(?:[\t\r]|\s*+[=+\-@＝＋－＠])")
_NEGATIVE_NUMBER = re.compile(r"-\d+(?:\.\d+)?")
_WHOLE_NUMBER = re.compile(r"(-?)0*(\d{1,18})(?:\.0+)?")
_BETWEEN_TURNS = re.compile(r"[\s,;|#\[\](){}'\"，；、]+")
_UNSEEN = re.compile("\x1b\\[[\\d;]*m|[\u200b\u200e\u200f]")  # colour codes, zero-width spaces, direction marks
_NO_CAUSES = ("none", "null", "na", "n/a", "nan", "-")


def guard(cell: str) -> str:
    """Keeps a spreadsheet from running the cell as a formula."""
    return f"'{cell}" if _FORMULA.match(cell) and not _NEGATIVE_NUMBER.fullmatch(cell) else cell


def unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def plain(value: Any) -> Any:
    """The value in JSON's types, whether it comes from NumPy, pandas or a workbook."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | set):
        return [plain(item) for item in value]
    return str(value)


def as_text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():  # pandas makes floats of a column of ids that has a gap
        value = int(value)
    # Half of an emoji, which JSON can spell, cannot be encoded again.
    return "" if value is None else str(value).strip().encode(errors="replace").decode()


def tidy(text: str) -> str:
    """Without the differences that do not show, which copying from a page, a terminal or a chat app brings."""
    return unicodedata.normalize("NFC", _UNSEEN.sub("", text)).replace("\xa0", " ")


def turn_key(value: Any) -> int | str:
    """A turn id in the form that is compared: 3, "3", "03" and 3.0 are one id."""
    if type(value) is int:
        return value
    text = as_text(value).lstrip("#")
    number = _WHOLE_NUMBER.fullmatch(text) if len(text) < 40 else None
    return int(number[1] + number[2]) if number else text


def format_turns(turns: Iterable[int]) -> str:
    """`#1 #3`, because spreadsheets take `1,3` for a number and `1-3` or `1 3` for a date."""
    return " ".join(f"#{turn}" for turn in turns)


def parse_turns(value: Any) -> list[int | str]:
    if isinstance(value, list):
        return [turn_key(item) for item in value]
    text = as_text(value)
    if text.lower() in _NO_CAUSES:
        return []
    return [turn_key(item) for item in _BETWEEN_TURNS.split(text) if item not in ("", "and", "&")]


def format_scores(turns: Iterable[int], scores: Iterable[float]) -> str:
    """Each score names its turn, so that editing the causes cannot attach it to another."""
    return " ".join(f"#{turn}={score}" for turn, score in zip(turns, scores, strict=False))


def parse_scores(value: Any, causes: list[int | str]) -> dict[int | str, float | None]:
    if isinstance(value, list):
        return dict(zip(causes, map(parse_score, value), strict=True)) if len(value) == len(causes) else {}
    entries = (entry.partition("=") for entry in as_text(value).split())
    return {turn_key(turn): parse_score(score) for turn, _, score in entries}


def parse_score(value: Any) -> float | None:
    try:
        score = float(as_text(value).replace(",", "."))
    except ValueError:
        return None
    return score if 0 <= score <= 1 else None
