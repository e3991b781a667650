"""Classifiers of pairs over the band."""

import flax.linen as nn
import jax.numpy as jnp
from jax import Array, lax

from ecpec_jax.layers.band import band
from ecpec_jax.layers.linear import JoinedLinear, Linear, TwoWaySoftmax, computed_once, repeated, total, weighted_sum


class PairSoftmax(nn.Module):
    """One softmax layer on [emotion; cause; distance]. It is linear, so each part is scored once and not per pair."""

    @nn.compact
    def __call__(self, clauses: Array, reach: int, distances: Array | None = None) -> Array:
        """clauses [rows, width, size] and distances [band, size] -> logits [rows, width, band]."""
        as_emotion = TwoWaySoftmax(name="emotion")(clauses)
        as_cause = TwoWaySoftmax(use_bias=False, name="cause")(clauses)
        logits = as_emotion[..., None] + band(as_cause, reach)
        return logits if distances is None else logits + TwoWaySoftmax(use_bias=False, name="distance")(distances)


class MatchClassifier(nn.Module):
    """ECPEC's equations 5 and 6, with the hidden layer normalised across each emotion's candidates."""

    hidden: int
    precision: str = "float32"

    @nn.compact
    def __call__(
        self, emotion: Array, other: Array, positions: Array, place: Array | None, mask: Array, hint: Array | None
    ) -> Array:
        """emotion [rows, width, size] and other [rows, width, slots, size] -> logits [rows, width, slots].

        `place` gives each slot its row of `positions` [count, size]; None takes them in order. `hint` is one more
        input. Both are [rows, width, slots].
        """
        slots = mask.shape[-1]
        each = repeated(emotion, slots)
        squares = total((each - other) ** 2)
        # The root's gradient is infinite where a turn meets itself.
        norm = jnp.where(squares > 1e-10, jnp.sqrt(jnp.maximum(squares, 1e-10)), 0)
        scalars = computed_once(jnp.stack([norm] if hint is None else [norm, hint], axis=-1))
        position = Linear(self.hidden, use_bias=False, name="position")(positions)
        if place is None:
            position = repeated(position.ravel(), mask.size // slots).reshape(*mask.shape, -1)
        else:
            position = position.at[place].get(mode="promise_in_bounds")
        hidden = computed_once(
            repeated(Linear(self.hidden, self.precision, name="emotion")(emotion), slots)
            + JoinedLinear(self.hidden, self.precision, name="match")([other, each * other, scalars])
            + position
        )
        count = mask.sum(-1, keepdims=True)
        share = computed_once(mask * (count > 1) / jnp.maximum(count, 1))  # a lone candidate is left as it is
        centred = hidden - repeated(weighted_sum(share, hidden), slots)
        scale = computed_once(jnp.where(count > 1, lax.rsqrt(weighted_sum(share, centred**2) + 1e-5), 1))
        return TwoWaySoftmax(name="output")(nn.leaky_relu(centred * repeated(scale, slots)))
