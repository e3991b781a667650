"""Classifiers of pairs over the band."""

import flax.linen as nn
import jax.numpy as jnp
from jax import Array

from ecpec_jax.layers.band import band
from ecpec_jax.layers.linear import Linear
from ecpec_jax.layers.losses import margin


class PairSoftmax(nn.Module):
    """One softmax layer on [emotion; cause; distance]. It is linear, so each part is scored once and not per pair."""

    @nn.compact
    def __call__(self, clauses: Array, reach: int, distances: Array | None = None) -> Array:
        """clauses [rows, width, size] and distances [band, size] -> logits [rows, width, band]."""
        as_emotion = margin(Linear(2, name="emotion")(clauses))
        as_cause = margin(Linear(2, use_bias=False, name="cause")(clauses))
        logits = as_emotion[..., None] + band(as_cause, reach)
        return logits if distances is None else logits + margin(Linear(2, use_bias=False, name="distance")(distances))


class MatchClassifier(nn.Module):
    """ECPEC's equations 5 and 6, with the hidden layer normalised across each emotion's candidates."""

    hidden: int
    precision: str = "float32"

    @nn.compact
    def __call__(
        self, emotion: Array, other: Array, positions: Array, place: Array, mask: Array, hint: Array | None = None
    ) -> Array:
        """emotion [rows, width, size] and other [rows, width, band, size] -> logits [rows, width, band].

        `place` gives each slot its row of `positions` [count, size], and broadcasts to [rows, width, band].
        `hint` [rows, width, band] is one more input.
        """

        def part(name: str, inputs: Array) -> Array:
            return Linear(self.hidden, self.precision, use_bias=False, name=name)(inputs)

        each = emotion[:, :, None]
        squares = jnp.sum((each - other) ** 2, axis=-1, keepdims=True)
        # The root's gradient is infinite where a turn meets itself.
        norm = jnp.where(squares > 1e-10, jnp.sqrt(jnp.maximum(squares, 1e-10)), 0)
        scalars = [norm] if hint is None else [norm, hint[..., None]]
        hidden = (
            Linear(self.hidden, self.precision, name="emotion")(each)
            + part("match", jnp.concatenate([other, each * other, *scalars], axis=-1))
            + part("position", positions).at[place].get(mode="promise_in_bounds")
        )
        count = mask.sum(-1)[..., None, None]
        share = mask[..., None] / jnp.maximum(count, 1)
        centred = hidden - (hidden * share).sum(axis=2, keepdims=True)
        normalised = centred * jnp.reciprocal(jnp.sqrt((centred**2 * share).sum(axis=2, keepdims=True) + 1e-5))
        return margin(Linear(2, name="output")(nn.leaky_relu(jnp.where(count > 1, normalised, hidden))))
