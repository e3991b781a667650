"""ECPEC's BERT baselines (section 5.2.1): a fine-tuned encoder and one layer on its first token."""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

import flax.linen as nn
import jax
import numpy as np
from jax import Array

from ecpec_jax.batching.batch import Batch
from ecpec_jax.batching.examples import Example, Scores
from ecpec_jax.feeds.base import Feed
from ecpec_jax.feeds.sentences import SentenceFeed
from ecpec_jax.layers.dropout import Dropout, Noise
from ecpec_jax.layers.linear import Linear
from ecpec_jax.layers.losses import binary_loss
from ecpec_jax.layers.pooling import sum_tokens
from ecpec_jax.layers.transformer import Encoder
from ecpec_jax.models.stage import Stage, Training
from ecpec_jax.text.hub import Pretrained
from ecpec_jax.text.vectors import DEFAULT_SOURCES


class Bert(Stage):
    """A classifier of sentences for each of `tasks`, each with an encoder of its own."""

    encoder: str = ""  # a name on the hub, or a folder; empty: BERT base for the language
    max_tokens: int = 128
    dropout: float = 0.1
    precision: str = "auto"

    tasks: ClassVar[tuple[str, ...]]
    release: ClassVar[str | None] = "jointec"
    training: ClassVar[Training] = Training(epochs=3, batch_size=16, learning_rate=1e-6)

    @property
    def band_reach(self) -> int | None:
        return 0  # each example is a single sentence

    def _pretrained(self, language: str) -> Pretrained:
        return Pretrained(self.encoder or DEFAULT_SOURCES[language])

    @nn.compact
    def __call__(self, batch: Batch, noise: Noise = None) -> list[Array]:
        """Each task's logits [rows, width]."""
        assert self.architecture is not None
        logits = []
        for task in self.tasks:
            encoder = Encoder(self.architecture, self.precision, self.dropout, name=f"{task}_encoder")
            first_tokens = encoder(batch.tokens, noise, pick=lambda states: sum_tokens(states, batch))
            logits.append(Linear(1, name=f"{task}_output")(Dropout(self.dropout)(first_tokens, noise))[..., 0])
        return logits

    def priors(self, examples: Sequence[Example]) -> dict[str, np.ndarray]:
        positives = np.concatenate([example.gold_candidates for example in examples]).sum(axis=0)
        return {"positive_rates": ((positives + 1) / (len(examples) + 2)).astype(np.float32)}

    def loss(self, batch: Batch, noise: Noise) -> Array:
        turns, rates = batch.turns, self.constant("positive_rates")
        targets = (turns.emotion > 0, turns.is_cause)
        losses = [binary_loss(logit, targets[n], turns.mask, rates[n]) for n, logit in enumerate(self(batch, noise))]
        return sum(losses[1:], losses[0])

    def scores(self, batch: Batch) -> Scores:
        return Scores(*map(jax.nn.sigmoid, self(batch)))


class BertDetector(Bert):
    """A first step that reads each turn alone."""

    tasks: ClassVar[tuple[str, ...]] = ("emotion", "cause")
    finds_pairs: ClassVar[bool] = False

    def open_feed(self, language: str, saved: Path | None = None) -> Feed:
        return SentenceFeed(self._pretrained(language), self.max_tokens)


class BertPairs(Bert):
    """BERT and BERT-Window: the two turns of each pair, read together."""

    window: int = 0  # 0: none

    tasks: ClassVar[tuple[str, ...]] = ("pair",)
    calibrated: ClassVar[bool] = True  # half of its training pairs are true, so at 0.5 it accepts far too many

    @property
    def quadratic(self) -> bool:
        return self.reach is None

    def open_feed(self, language: str, saved: Path | None = None) -> Feed:
        return SentenceFeed(self._pretrained(language), self.max_tokens, pairs=True, window=self.reach)
