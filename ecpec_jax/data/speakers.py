"""Tells a speaker's name from the start of a sentence."""

import re

_NAME = re.compile(r"[^\W_][\w .'’&/#@+()（）·-]{0,39}")
_MOST_WORDS = 5
_LOWER_CASE_IN_NAMES = {"and", "of", "the", "de", "del", "van", "von", "der", "da", "la", "al", "bin"}


def is_speaker_name(text: str) -> bool:
    """True for `agent`, `Speaker 2`, `Support agent` and `Dr. Ana de Souza`; false for `Here is the thing`."""
    if not _NAME.fullmatch(text) or text.endswith(".") and len(text.split()[-1]) > 3:
        return False
    words = text.partition("(")[0].split()
    capitalised = all(not word.islower() or word in _LOWER_CASE_IN_NAMES for word in words)
    return len(words) <= 2 or (len(words) <= _MOST_WORDS and capitalised)
