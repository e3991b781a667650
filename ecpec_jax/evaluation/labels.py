"""Emotion categories across corpora, which give the same emotions different names."""

from collections.abc import Set

SYNONYMS = {
    "happy": "joy",
    "happiness": "joy",
    "excited": "joy",
    "sad": "sadness",
    "angry": "anger",
    "frustrated": "anger",
    "surprised": "surprise",
}


def canonical_label(label: str) -> str:
    """The name that all corpora share for `label`. An unknown label is returned unchanged."""
    return SYNONYMS.get(label, label)


def need_canonical_labels(gold: Set[str], predicted: Set[str]) -> bool:
    """Whether a predicted label is in the gold only under another name.

    Merging synonyms otherwise would forgive real mistakes, such as `happy` for `excited` in a corpus that has both.
    """
    return not set(map(canonical_label, predicted - gold)).isdisjoint(map(canonical_label, gold))
