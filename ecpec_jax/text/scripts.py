"""Which writing systems a text is in, so that a model does not judge text that it cannot read."""

import functools
import unicodedata
from collections import Counter
from collections.abc import Iterable

_NAMES = {"CJK": "Chinese", "HIRAGANA": "Japanese", "KATAKANA": "Japanese", "HANGUL": "Korean"}
_CHARACTERS_A_WORD = {"Chinese": 2, "Japanese": 2, "Korean": 2}  # alphabets take about six


@functools.cache
def _script(character: str) -> str:
    name = unicodedata.name(unicodedata.normalize("NFKD", character)[0], "OTHER").split()[0].split("-")[0]
    return _NAMES.get(name, name.capitalize())


def main_script(text: str) -> str | None:
    """The script of most of a text's words; None when it has no letters."""
    if text.isascii():
        return "Latin" if any(map(str.isalpha, text)) else None
    counts = Counter(map(_script, filter(str.isalpha, text)))
    if counts["Japanese"] > counts["Chinese"] / 4:  # Japanese is written with Chinese characters too
        counts["Japanese"] += counts.pop("Chinese", 0)
    return max(counts, key=lambda script: counts[script] / _CHARACTERS_A_WORD.get(script, 6), default=None)


def common_scripts(texts: Iterable[str]) -> list[str]:
    """The scripts of at least one text in fifty, commonest first."""
    counts = Counter(filter(None, map(main_script, texts)))
    return [script for script, count in counts.most_common() if count >= counts.total() / 50]
