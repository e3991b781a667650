"""Each turn as a sequence of static word vectors."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ecpec_jax.batching.examples import Example, Text
from ecpec_jax.data.record import Conversation
from ecpec_jax.feeds.base import Dataset, Feed, Previous
from ecpec_jax.text.segment import words
from ecpec_jax.text.vectors import WordVectors


@dataclass
class TeacherForced(Dataset):
    rate: float = 0.0

    def visit(self, rng: np.random.Generator) -> Sequence[Example]:
        """Each conversation's candidates are its gold emotions and causes with probability `rate`."""
        forced = rng.random(len(self.examples)) < self.rate
        return [
            example._replace(candidates=example.gold_candidates) if gold else example
            for example, gold in zip(self.examples, forced, strict=True)
        ]


@dataclass
class WordFeed(Feed):
    vectors: WordVectors
    max_words: int
    punctuation: bool = True
    teacher_forcing: float = 0.0

    def dataset(self, conversations: Sequence[Conversation], labels: Sequence[str], previous: Previous) -> Dataset:
        """The vocabulary is that of these conversations alone: the vectors are not trained, so none is unknown."""
        vocabulary = {"": 0}
        examples = []
        unread = super().dataset(conversations, labels, previous).examples
        for conversation, example in zip(conversations, unread, strict=True):
            turns = [self._words(turn.text) for turn in conversation.utterances]
            ids = np.array([vocabulary.setdefault(word, len(vocabulary)) for turn in turns for word in turn], np.int32)
            lengths = np.array([len(turn) for turn in turns])
            owner = np.repeat(np.arange(1, len(turns) + 1, dtype=np.int32), lengths)
            examples.append(example._replace(text=Text(lengths[lengths > 0], ids, owner)))
        return TeacherForced(examples, self.max_words, self.vectors(list(vocabulary)), self.teacher_forcing)

    def _words(self, text: str) -> list[str]:
        found = words(text)
        return (found if self.punctuation else [word for word in found if any(map(str.isalnum, word))])[
            : self.max_words
        ]

    def describe(self) -> dict[str, Any]:
        return {"vectors": self.vectors.source}

    def save(self, path: Path) -> None:
        self.vectors.save(path)
