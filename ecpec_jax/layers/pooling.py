"""From the tokens of each turn to one vector a turn."""

from collections.abc import Callable

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array, lax

from ecpec_jax.batching.batch import Batch
from ecpec_jax.layers.linear import Linear
from ecpec_jax.layers.lstm import BiLstm


def _by_owner(reduce: Callable[..., Array], values: Array, batch: Batch) -> Array:
    slots = batch.turns.number.size + 1
    return reduce(lax.collapse(values, 0, 2), batch.tokens.owner.ravel(), slots, mode="promise_in_bounds")


def sum_tokens(values: Array, batch: Batch) -> Array:
    """[token rows, width, size] -> [turn rows, width, size]; zero for padding and for a turn without tokens."""
    sums = _by_owner(jax.ops.segment_sum, values, batch)
    return jnp.where(batch.turns.mask[..., None], sums[batch.turns.number], 0)


def mean_tokens(values: Array, batch: Batch) -> Array:
    return sum_tokens(values, batch) / jnp.maximum(sum_tokens(jnp.ones_like(values[..., :1]), batch), 1)


class AttentiveWords(nn.Module):
    """A word BiLSTM and attention over its states: MTNECP's equations 1 and 2."""

    hidden: int
    precision: str = "float32"

    @nn.compact
    def __call__(self, words: Array, batch: Batch) -> Array:
        """[token rows, width, size] -> [turn rows, width, 2 * hidden]."""
        states = BiLstm(self.hidden, self.precision, name="lstm")(words, batch.tokens.sequence)
        keys = jnp.tanh(Linear(2 * self.hidden, self.precision, name="key")(states))
        logits = Linear(1, use_bias=False, name="query")(keys)[..., 0]
        owner = batch.tokens.owner
        weights = jnp.exp(logits - _by_owner(jax.ops.segment_max, lax.stop_gradient(logits), batch)[owner])
        weights /= _by_owner(jax.ops.segment_sum, weights, batch)[owner]
        return sum_tokens(states * weights[..., None], batch)


class ClauseEncoder(nn.Module):
    """MTNECP's section 3.2, which is Xia and Ding's too: attentive words, then a BiLSTM over the clauses."""

    hidden: int
    precision: str = "float32"

    @nn.compact
    def __call__(self, words: Array, batch: Batch, extra: Array | None = None) -> Array:
        """`extra` [turn rows, width, size] joins each clause's input to the second BiLSTM."""
        clauses = AttentiveWords(self.hidden, self.precision, name="words")(words, batch)
        if extra is not None:
            clauses = jnp.concatenate([clauses, extra], axis=-1)
        return BiLstm(self.hidden, self.precision, name="clauses")(clauses, batch.turns.conversation)
