"""Splits text into words, for the word-level models, and prose into clauses, for the document models."""

import re

_HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0002fa1f"
_HAN_CHARACTER = re.compile(f"[{_HAN}]")
_WORD_OR_MARK = re.compile(r"\d+(?:[.,:]\d+)+|\w+(?:'\w+)*|\.{2,}|\S")
# Segmented text has no punctuation stuck to a word, and no run of characters longer than a long name.
_UNSEGMENTED = re.compile(f"[{_HAN}]{{10}}|[{_HAN}][，。！？；：、,.!?;:]|[，。！？；：、,!?;:][{_HAN}]")
_LONGEST_LONE_WORD = 4  # an idiom

_CLAUSE_END = re.compile(
    r"""(?<![，。！？；…])[，。！？；…]+[”’」』）]*             # Chinese marks need no space after them
      | (?<![,.!?;])[,.!?;]++["'”’)\]]*+(?=\s|$|[\u4e00-\u9fff])  # these do, or 3.5 and 1,000 would split
    """,
    re.VERBOSE,
)
_ABBREVIATION = re.compile(r"(?:\b(?i:mr|mrs|ms|dr|prof|st|jr|sr|vs|e\.g|i\.e|a\.m|p\.m)|\b[A-HJ-Z])\.$")
_LINE_WRAP_IN_CHINESE = re.compile(f"(?<=[{_HAN}])\n(?=[{_HAN}])")


def words(text: str) -> list[str]:
    """Lower-cased words and punctuation marks. Chinese that is already split by spaces stays as it is."""
    text = text.lower()
    if not _HAN_CHARACTER.search(text):
        return _WORD_OR_MARK.findall(text.replace("’", "'"))
    pieces = text.split()
    if not _UNSEGMENTED.search(text) and (len(pieces) > 1 or len(pieces[0]) <= _LONGEST_LONE_WORD):
        return pieces
    import rjieba  # slow: it loads its dictionary

    return [word for word in rjieba.cut(text) if not word.isspace()]


def clauses(paragraph: str) -> list[str]:
    """The clauses of a paragraph, each with the punctuation that ends it."""
    text = " ".join(_LINE_WRAP_IN_CHINESE.sub("", paragraph).split())
    found, start = [], 0
    for mark in _CLAUSE_END.finditer(text):
        has_words = any(character.isalnum() for character in text[max(start, mark.start() - 20) : mark.start()])
        if has_words and not _ABBREVIATION.search(text, max(0, mark.end() - 6), mark.end()):
            found.append(text[start : mark.end()].strip())
            start = mark.end()
    rest = text[start:].strip()
    return [*found, rest] if rest else found
