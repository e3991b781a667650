"""Multi-head self-attention in which each token sees only its own sequence of the row.

It is in float32 throughout: XLA has no faster CPU kernel for a batch of bfloat16 products.
"""

import jax
import jax.numpy as jnp
from jax import Array

from ecpec_jax.layers.linear import outer_sum, product


def _logits(left: Array, right: Array, apart: Array) -> Array:
    return product(left, right, transposed=True) + apart


def _forward(query: Array, key: Array, value: Array, apart: Array) -> tuple[Array, tuple[Array, ...]]:
    """All [rows, heads, width, size], but `apart` [rows, 1, width, width], which is added to the logits."""
    logits = _logits(query, key, apart)
    peak = logits.max(-1, keepdims=True)
    weights = jnp.exp(logits - peak)
    total = weights.sum(-1, keepdims=True)
    mixed = product(weights, value) / total
    return mixed, (query, key, value, apart, mixed, peak + jnp.log(total))


def _backward(saved: tuple[Array, ...], gradient: Array) -> tuple[Array, Array, Array, None]:
    """The weights are computed again, keys first: that saves their memory, and the transposes of them."""
    query, key, value, apart, mixed, log_total = saved
    weights = jnp.exp(_logits(key, query, apart) - log_total.mT)
    expected = (gradient * mixed).sum(-1)[:, :, None]
    d_logits = weights * (product(value, gradient, transposed=True) - expected)
    d_query = outer_sum(d_logits, key)
    return d_query, product(d_logits, query), product(weights, gradient), None


@jax.custom_vjp
def _attend(query: Array, key: Array, value: Array, apart: Array) -> Array:
    return _forward(query, key, value, apart)[0]


_attend.defvjp(_forward, _backward)


def self_attention(query_key_value: Array, sequence: Array, heads: int) -> Array:
    """[rows, width, 3 * size] and each token's sequence number [rows, width] -> [rows, width, size]."""
    rows, width = sequence.shape
    query, key, value = (
        part.reshape(rows, width, heads, -1).swapaxes(1, 2) for part in jnp.split(query_key_value, 3, axis=-1)
    )
    apart = jnp.where(sequence[:, None, :, None] == sequence[:, None, None, :], 0.0, -1e9)
    mixed = _attend(query * query.shape[-1] ** -0.5, key, value, apart)
    return mixed.swapaxes(1, 2).reshape(rows, width, -1)
