"""Tells a speaker's name from the start of a sentence."""

import re

_NAME = re.compile(r"""[+@~]? ?[^\W_][^!?;:"“”=<>{}\[\]|*\t，。！？；：]{0,39}""")
# Markdown may wrap the name. The colons of `https://` and `10:30` end no name.
_LABELLED = re.compile(r"(?P<bold>\*\*)?\[?(?P<name>[^:：*\]]{1,44})\]?(?:\*\*)?(?:：|:(?!//|(?<=\d:)\d))(?(bold)\**)")
_REPORTED_SPEECH = re.compile(r"(?: (?:said|says|asked|wrote|replied)|.[说道问])$")
_MOST_WORDS = 5
_LOWER_CASE_IN_NAMES = {"and", "of", "the", "de", "del", "van", "von", "der", "da", "la", "al", "bin"}


def is_speaker_name(text: str) -> bool:
    """True for `agent`, `Support agent`, `Li, Bo` and `Dr. Ana de Souza`; false for `Here is the thing`."""
    if not _NAME.fullmatch(text) or text.endswith(".") and len(text.split()[-1]) > 3:
        return False
    words = text.partition("(")[0].split()
    capitalised = all(not word.islower() or word in _LOWER_CASE_IN_NAMES for word in words)
    return (len(words) <= 2 and "," not in text) or (len(words) <= _MOST_WORDS and capitalised)


def split_speaker(line: str) -> tuple[str | None, str]:
    """(speaker, text) from `Speaker: text`, or (None, line)."""
    match = _LABELLED.match(line)
    name = match["name"].strip() if match else ""
    if match and is_speaker_name(name) and not _REPORTED_SPEECH.search(name):
        return name, line[match.end() :].strip()
    return None, line
