"""Masked cross-entropy, and the L2 penalty."""

from typing import Any

import jax
import jax.numpy as jnp
from jax import Array


def masked_mean(values: Array, weights: Array) -> Array:
    return (values * weights).sum() / jnp.maximum(weights.sum(), 1e-6)


def binary_losses(logit: Array, target: Array) -> Array:
    return jax.nn.softplus(jnp.where(target, -logit, logit))


def binary_loss(logit: Array, target: Array, mask: Array, positive_rate: Array | float | None = None) -> Array:
    """Mean cross-entropy over `mask`. Given the rate of positives, classes weigh by their inverse frequency."""
    weights = mask if positive_rate is None else mask / jnp.where(target, positive_rate, 1 - positive_rate)
    return masked_mean(binary_losses(logit, target), weights)


def squared_norm(params: Any) -> Array:
    return jnp.asarray(sum(jnp.sum(leaf**2) for leaf in jax.tree.leaves(params)))
