"""Xia and Ding (2019): the first steps Indep, Inter-CE and Inter-EC."""

from typing import ClassVar, Literal

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from ecpec_jax.batching.batch import Batch
from ecpec_jax.layers.dropout import Noise
from ecpec_jax.layers.linear import TwoWaySoftmax
from ecpec_jax.layers.losses import squared_norm
from ecpec_jax.layers.pooling import ClauseEncoder
from ecpec_jax.models.detector import Detector, detection_loss
from ecpec_jax.models.stage import WordStage


class XiaDing(WordStage, Detector):
    informs: Literal["neither", "emotion", "cause"] = "neither"  # the task whose prediction the other one reads
    hidden: int = 100
    dropout: float = 0.2  # on the word vectors
    l2: float = 1e-5

    release: ClassVar[str | None] = "ecpe"

    @nn.compact
    def __call__(self, batch: Batch, noise: Noise = None) -> tuple[Array, Array]:
        words = self.word_vectors(batch, noise)
        logits: dict[str, Array] = {}
        hint = None
        for task in ("cause", "emotion") if self.informs == "cause" else ("emotion", "cause"):
            clauses = ClauseEncoder(self.hidden, self.precision, name=f"{task}_encoder")(words, batch, hint)
            logits[task] = TwoWaySoftmax(name=f"{task}_output")(clauses)
            if task == self.informs:
                hint = jax.nn.sigmoid(jnp.stack([-logits[task], logits[task]], axis=-1))
        return logits["emotion"], logits["cause"]

    def loss(self, batch: Batch, noise: Noise) -> Array:
        emotion, cause = self(batch, noise)
        penalty = squared_norm([self.variables["params"][f"{task}_output"] for task in ("emotion", "cause")])
        return detection_loss(emotion, cause, batch.turns, 1, 1) + self.l2 * penalty
