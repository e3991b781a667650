"""Single turns, or pairs of turns, as BERT's sentence inputs. Each is an example of one turn, pooled at [CLS]."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ecpec_jax.batching.examples import Example, Scores, Text, links_to_band
from ecpec_jax.data.record import Conversation
from ecpec_jax.feeds.base import Dataset, Feed, Previous
from ecpec_jax.layers.transformer import Architecture
from ecpec_jax.text.hub import Pretrained

_NO_LINK, _SELF_LINK = np.zeros((0, 2), np.int32), np.zeros((1, 2), np.int32)
_ZERO, _ONE, _BOTH = np.zeros(1, np.int32), np.ones(1, np.int32), np.ones((1, 2), bool)
_BATCH_TOKENS = 1500  # just under 12 rows of 128, which leaves little padding, and few enough to stay in cache


def _sentence(first: list[int], second: list[int], is_emotion: bool, is_cause: bool) -> Example:
    ids = np.array(first + second, np.int32)
    place = np.arange(len(ids))
    text = Text(
        np.array([len(ids)]), ids, owner=(place == 0).astype(np.int32), kind=(place >= len(first)).astype(np.int32)
    )
    return Example(_ONE if is_emotion else _ZERO, _ZERO, _SELF_LINK if is_cause else _NO_LINK, _BOTH, text)


@dataclass
class TurnSentences(Dataset):
    lengths: Sequence[int] = ()

    batch_tokens = _BATCH_TOKENS

    def merge(self, scores: list[Scores]) -> list[Scores]:
        ends = np.cumsum(self.lengths)[:-1]
        emotion = np.split(np.concatenate([each.emotion for each in scores]), ends)
        cause = np.split(np.concatenate([each.cause for each in scores]), ends)
        return [Scores(*each) for each in zip(emotion, cause, strict=True)]


class PairSentences(Dataset):
    """A pair's label travels as its example's emotion. Examples are made only when needed: pairs are many."""

    batch_tokens = _BATCH_TOKENS

    def __init__(self, feed: "SentenceFeed", turns: list[list[list[int]]], gold: Sequence[Example]) -> None:
        self.token_width, self._feed, self._turns = feed.max_tokens, feed, turns
        self._considered, pairs = [], []
        for number, example in enumerate(gold):
            length = len(example.emotion)
            reach = length - 1 if feed.window is None else min(feed.window, length - 1)
            causes = np.arange(length)[:, None] + np.arange(-reach, reach + 1)
            considered = (causes >= 0) & (causes < length)
            is_pair = links_to_band(example.links, length, reach)[considered]
            emotions = np.nonzero(considered)[0]
            pairs.append(np.stack([np.full(len(emotions), number), emotions, causes[considered], is_pair], axis=1))
            self._considered.append(considered)
        self._pairs = np.concatenate(pairs)

    def _examples(self, pairs: np.ndarray) -> list[Example]:
        opening, closing = self._feed.special_ids
        room = self.token_width - 3
        examples = []
        for number, emotion, cause, is_pair in pairs.tolist():
            first, second = self._turns[number][emotion], self._turns[number][cause]
            first = first[: max(room // 2, room - len(second))]
            second = second[: room - len(first)]
            examples.append(_sentence([opening, *first, closing], [*second, closing], is_pair, False))
        return examples

    @functools.cached_property
    def examples(self) -> Sequence[Example]:  # type: ignore[override]
        return self._examples(self._pairs)

    def visit(self, rng: np.random.Generator) -> Sequence[Example]:
        """Negative sampling: every true pair, and as many others."""
        is_pair = self._pairs[:, 3] > 0
        negatives = rng.permutation(self._pairs[~is_pair])[: is_pair.sum()]
        return self._examples(np.concatenate([self._pairs[is_pair], negatives]))

    def merge(self, scores: list[Scores]) -> list[Scores]:
        ends = np.cumsum([considered.sum() for considered in self._considered])[:-1]
        probabilities = np.split(np.concatenate([each.emotion for each in scores]), ends)
        merged = []
        for considered, values in zip(self._considered, probabilities, strict=True):
            pair = np.zeros(considered.shape, np.float32)
            pair[considered] = values
            merged.append(Scores(emotion=pair.max(axis=1), pair=pair, considered=considered))
        return merged


@dataclass
class SentenceFeed(Feed):
    encoder: Pretrained
    max_tokens: int
    pairs: bool = False
    window: int | None = None

    @functools.cached_property
    def special_ids(self) -> list[int]:
        return self.encoder.tokenizer.encode("").ids

    def dataset(self, conversations: Sequence[Conversation], labels: Sequence[str], previous: Previous) -> Dataset:
        gold = super().dataset(conversations, labels, previous).examples
        encode = functools.partial(self.encoder.tokenizer.encode_batch_fast, add_special_tokens=False)
        turns = [[each.ids for each in encode([turn.text for turn in c.utterances])] for c in conversations]
        if self.pairs:
            return PairSentences(self, turns, gold)
        opening, closing = self.special_ids
        examples = [
            _sentence([opening, *ids[: self.max_tokens - 2], closing], [], *flags)
            for texts, example in zip(turns, gold, strict=True)
            for ids, flags in zip(texts, example.gold_candidates.tolist(), strict=True)
        ]
        return TurnSentences(examples, self.max_tokens, lengths=[len(each) for each in conversations])

    def fields(self) -> dict[str, Any]:
        return {"architecture": Architecture(**self.encoder.architecture)}

    def pretrained(self, params: dict[str, Any]) -> dict[str, Any]:
        return {name: self.encoder.weights() if name.endswith("encoder") else each for name, each in params.items()}

    def describe(self) -> dict[str, Any]:
        return {"encoder": self.encoder.name, "fingerprint": self.encoder.fingerprint}
