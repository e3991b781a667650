"""What every first step shares: it finds emotions and causes, and leaves the pairing to another."""

from typing import ClassVar

import jax
import jax.numpy as jnp
from jax import Array

from ecpec_jax.batching.batch import Batch, Turns
from ecpec_jax.batching.examples import Scores
from ecpec_jax.layers.losses import binary_loss
from ecpec_jax.models.stage import Stage


def detection_loss(emotion: Array, cause: Array, turns: Turns, emotion_weight: float, cause_weight: float) -> Array:
    """`emotion` and `cause` are logits [rows, width]."""
    emotion_loss = binary_loss(emotion, turns.emotion > 0, turns.mask)
    return emotion_weight * emotion_loss + cause_weight * binary_loss(cause, turns.is_cause, turns.mask)


class Detector(Stage):
    """A subclass's `__call__(batch, noise)` gives the logits [rows, width] of emotion and of cause."""

    finds_pairs: ClassVar[bool] = False

    def scores(self, batch: Batch) -> Scores:
        emotion, cause = self(batch)
        return Scores(jax.nn.sigmoid(emotion), jax.nn.sigmoid(cause))


class GoldLabels(Detector):
    """The first step of the Bound runs: the annotation itself."""

    needs_labels: ClassVar[bool] = True

    def scores(self, batch: Batch) -> Scores:
        turns = batch.turns
        return Scores((turns.emotion > 0).astype(jnp.float32), turns.is_cause.astype(jnp.float32))
