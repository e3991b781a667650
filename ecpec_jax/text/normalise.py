"""One spelling of punctuation and contractions for an encoder, whichever a transcript uses.

ECF writes "I do not know , Ross ." where people write "I don't know, Ross." A model that could see the difference
would take it as a sign of the corpus, and treat the same words in two ways.
"""

import re

_CHARACTERS = str.maketrans(
    {
        **dict.fromkeys("’‘`´\x91\x92", "'"),
        **dict.fromkeys('“”"\x93\x94', " "),
        **dict.fromkeys("…\x85—–\x96\x97", "..."),
    }
)
_RULES = [
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in (
        (r"(?<=\w) ?' ?(?=(?:s|t|m|d|re|ve|ll)\b)", "'"),
        (r"(?<=\w) n't\b", "n't"),
        (r"\b(w)on't\b", r"\1ill not"),
        (r"\b(c)an(?:'t|not)\b", r"\1an not"),
        (r"(?<!\bai)n't\b", " not"),
        (r"\b(let)'s\b", r"\1 us"),
        (r"\b(it|that|he|she|what|there|here|who|where|how)'s\b", r"\1 is"),
        (r"'m\b", " am"),
        (r"'re\b", " are"),
        (r"'ve\b", " have"),
        (r"'ll\b", " will"),
        (r"'d\b", " would"),
        (r"--+", "..."),
        (r" ?- ?", "-"),
        (r" (?=[.,!?;:%)\]])|(?<=[(\[$]) ", ""),
        (r"\.{2,}", "..."),
        (r"(?<=[.,!?;:])(?=[a-z])|(?<=[^\d\s][.,!?;:])(?=\d)", " "),
        (r"(?<=\d[.,:]) (?=\d)", ""),
        (r"(?<=[\u3000-\u9fff\uff00-\uffef]) | (?=[\u3000-\u9fff\uff00-\uffef])", ""),
    )
]


def normalise(text: str) -> str:
    text = " ".join(text.encode(errors="replace").decode().translate(_CHARACTERS).split())
    for pattern, replacement in _RULES:
        text = pattern.sub(replacement, text)
    return text
