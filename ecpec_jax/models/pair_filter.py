"""The one-layer second step: Xia and Ding's filter, and MTNECP's +Filter and +Filter(Encoder)."""

from pathlib import Path
from typing import ClassVar, Literal

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from ecpec_jax.batching.batch import Batch
from ecpec_jax.batching.examples import Scores
from ecpec_jax.feeds.base import Feed, FirstStepFeed
from ecpec_jax.layers.band import candidate_pairs, fixed_embeddings, offsets, selected_pairs
from ecpec_jax.layers.dropout import Dropout, Noise
from ecpec_jax.layers.losses import binary_loss, squared_norm
from ecpec_jax.layers.pairs import PairSoftmax
from ecpec_jax.layers.pooling import AttentiveWords, ClauseEncoder
from ecpec_jax.models.stage import Training, WordStage

_FARTHEST = 100  # greater distances share its embedding


class PairFilter(WordStage):
    clauses: Literal["words", "encoder", "first_step"] = "words"  # where a clause's vector comes from
    pair_selection: bool = False  # train on MTNECP's selection of pairs, not on step 1's candidates
    hidden: int = 100
    distance_size: int = 50
    dropout: float = 0.5  # on the input vectors
    l2: float = 1e-5
    window: int = 0  # 0: none, as published

    training: ClassVar[Training] = Training(epochs=10)
    step: ClassVar[int] = 2
    release: ClassVar[str | None] = "ecpe"

    def open_feed(self, language: str, saved: Path | None = None) -> Feed:
        return FirstStepFeed() if self.clauses == "first_step" else super().open_feed(language, saved)

    @nn.compact
    def __call__(self, batch: Batch, noise: Noise = None) -> Array:
        """Logits [rows, width, band]: MTNECP's equations 10 and 11."""
        if self.clauses == "first_step":
            clauses = Dropout(self.dropout)(batch.turns.features, noise)
        else:
            encoder = AttentiveWords if self.clauses == "words" else ClauseEncoder
            words = self.word_vectors(batch, noise)
            clauses = encoder(self.hidden, self.precision, name="encoder")(words, batch)
        reach = batch.turns.reach
        table = 0.1 * fixed_embeddings(2 * _FARTHEST + 1, self.distance_size)
        distances = jnp.asarray(table[offsets(reach).clip(-_FARTHEST, _FARTHEST) + _FARTHEST])
        return PairSoftmax(name="output")(clauses, reach, distances)

    def loss(self, batch: Batch, noise: Noise) -> Array:
        pairs = selected_pairs(batch.turns) if self.pair_selection else candidate_pairs(batch.turns)
        loss = binary_loss(self(batch, noise), batch.turns.pairs, pairs)
        return loss + self.l2 * squared_norm(self.variables["params"]["output"])

    def scores(self, batch: Batch) -> Scores:
        considered = candidate_pairs(batch.turns)
        return Scores(pair=jax.nn.sigmoid(self(batch)) * considered, considered=considered)
