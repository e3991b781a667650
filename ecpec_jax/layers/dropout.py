"""Dropout by a hash of each element's coordinates.

The hash fuses into the arithmetic around it, where JAX's generator is a slow pass of its own on a CPU. An element's
mask does not depend on the array's shape, so padding and the number of devices change nothing.
"""

import zlib

import flax.linen as nn
import jax.numpy as jnp
from jax import Array, lax

Noise = Array | None  # a uint32 that differs at every training step; None when predicting


def _mix(bits: Array) -> Array:
    """MurmurHash3's finaliser."""
    bits = (bits ^ (bits >> 16)) * jnp.uint32(0x85EBCA6B)
    bits = (bits ^ (bits >> 13)) * jnp.uint32(0xC2B2AE35)
    return bits ^ (bits >> 16)


class Dropout(nn.Module):
    rate: float

    @nn.compact
    def __call__(self, inputs: Array, noise: Noise) -> Array:
        if noise is None or self.rate == 0:
            return inputs
        bits = noise ^ jnp.uint32(zlib.crc32("/".join(self.path).encode()))
        for size in inputs.shape:
            bits = _mix(bits[..., None] + lax.iota(jnp.uint32, size) * jnp.uint32(0x9E3779B9))
        return jnp.where(bits >= jnp.uint32(int(self.rate * 2**32)), inputs / (1 - self.rate), 0)
