"""MTNECP (Wu et al., 2020): emotions, causes and their relations, learned together."""

from collections.abc import Sequence
from typing import ClassVar, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from ecpec_jax.batching.batch import Batch
from ecpec_jax.batching.examples import Scores
from ecpec_jax.layers.band import band, band_mask, cartesian, selected_pairs
from ecpec_jax.layers.dropout import Noise
from ecpec_jax.layers.linear import TwoWaySoftmax
from ecpec_jax.layers.losses import binary_loss, squared_norm
from ecpec_jax.layers.pairs import PairSoftmax
from ecpec_jax.layers.pooling import ClauseEncoder
from ecpec_jax.models.detector import detection_loss
from ecpec_jax.models.stage import Training, WordStage


class Outputs(NamedTuple):
    emotion: Array  # [rows, width] logits
    cause: Array  # [rows, width]
    relation: Array  # [rows, width, band]
    features: Array  # [rows, width, 6 * hidden]


class Mtnecp(WordStage):
    hidden: int = 100
    dropout: float = 0.5  # on the word vectors
    emotion_features: bool = True  # False: w/o Emotion
    emotion_radius: int = 3  # l_w
    relation_filter: bool = True  # False: w/o Filter
    pair_selection: bool = True  # False: w/o Selection
    lambda_emotion: float = 1.0
    lambda_cause: float = 1.0
    lambda_relation: float = 1.0  # 0: w/o Relation
    l2: float = 1e-5
    window: int = 0  # 0: none, as published

    training: ClassVar[Training] = Training(epochs=20)
    loss_weights: ClassVar[tuple[str, ...]] = ("lambda_emotion", "lambda_cause", "lambda_relation")
    release: ClassVar[str | None] = "ecpe"

    @property
    def filters(self) -> bool:
        return self.relation_filter and self.lambda_relation > 0  # an untrained classifier filters nothing

    def fits_threshold(self, corpora: Sequence[str]) -> bool:
        return self.filters and super().fits_threshold(corpora)

    @nn.compact
    def __call__(self, batch: Batch, noise: Noise = None) -> Outputs:
        turns = batch.turns
        words = self.word_vectors(batch, noise)

        def encode(task: str, extra: Array | None = None) -> Array:
            return ClauseEncoder(self.hidden, self.precision, name=f"{task}_encoder")(words, batch, extra)

        def classify(task: str, own: Array) -> Array:  # equations 3-4 and 6-7
            return TwoWaySoftmax(name=f"{task}_output")(jnp.concatenate([own, for_relation], axis=-1))

        for_emotion, for_relation = encode("emotion"), encode("relation")
        emotion = classify("emotion", for_emotion)
        radius = self.emotion_radius
        nearby = band(jax.nn.sigmoid(emotion), radius) * band_mask(turns, radius)  # equation 5
        for_cause = encode("cause", nearby if self.emotion_features else None)
        relation = PairSoftmax(name="relation_output")(for_relation, turns.reach)  # equations 8-9
        features = jnp.concatenate([for_emotion, for_cause, for_relation], axis=-1)
        return Outputs(emotion, classify("cause", for_cause), relation, features)

    def loss(self, batch: Batch, noise: Noise) -> Array:
        """Equation 12. The penalty covers the three output layers."""
        turns, outputs = batch.turns, self(batch, noise)
        pairs = selected_pairs(turns) if self.pair_selection else band_mask(turns, turns.reach)
        output_layers = [params for name, params in self.variables["params"].items() if name.endswith("_output")]
        return (
            detection_loss(outputs.emotion, outputs.cause, turns, self.lambda_emotion, self.lambda_cause)
            + self.lambda_relation * binary_loss(outputs.relation, turns.pairs, pairs)
            + self.l2 * squared_norm(output_layers)
        )

    def scores(self, batch: Batch) -> Scores:
        """Section 3.4: of the extracted emotions and causes, the pairs that the relation classifier accepts."""
        turns, outputs = batch.turns, self(batch)
        emotion, cause, relation = map(jax.nn.sigmoid, outputs[:3])
        if not self.filters:
            return Scores(emotion, cause, features=outputs.features)
        considered = cartesian(emotion > 0.5, cause > 0.5, turns)
        return Scores(emotion, cause, relation * considered, considered, features=outputs.features)
