"""The top layers of a pretrained encoder, fine-tuned through low-rank adapters."""

from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from ecpec_jax.batching.batch import Batch, Tokens
from ecpec_jax.layers.dropout import Noise
from ecpec_jax.layers.pooling import sum_tokens
from ecpec_jax.layers.transformer import Architecture, Layer, new_adapters

_TOKENS_AT_ONCE = 6144  # a device's; a larger batch goes through in blocks, each computed again for its gradient


class AdaptedLayers(nn.Module):
    architecture: Architecture
    rank: int
    kept_layers: int
    precision: str
    dropout: float

    @nn.compact
    def __call__(self, weights: dict[str, Any], batch: Batch, noise: Noise) -> Array:
        """From the token states below the layers to each turn's mean token: [rows, width, kept layers, size]."""
        names = sorted(weights, key=lambda name: int(name.removeprefix("layer_")))
        adapters = {name: self.param(name, new_adapters, weights[name], self.rank) for name in names}
        layer = Layer(self.architecture, self.precision, self.dropout, parent=None)

        def sums(tokens: Tokens, noise: Noise) -> Array:
            states: Any = tokens.values.astype(jnp.float32)
            pooled = []
            for number, name in enumerate(names):
                variables = {"params": weights[name], "adapters": adapters[name]}
                states = layer.apply(variables, states, tokens.sequence, None if noise is None else noise + number)
                pooled.append(sum_tokens(states, batch._replace(tokens=tokens)))
            return jnp.stack(pooled[-self.kept_layers :], axis=2)

        counts = jnp.maximum(sum_tokens(jnp.ones((*batch.tokens.owner.shape, 1)), batch), 1)[..., None]
        rows, width = batch.tokens.owner.shape
        blocks = -(-rows * width // (_TOKENS_AT_ONCE * jax.device_count()))
        if blocks == 1:
            return sums(batch.tokens, noise) / counts

        def in_blocks(leaf: Array) -> Array:
            padded = jnp.pad(leaf, [(0, -rows % blocks)] + [(0, 0)] * (leaf.ndim - 1))
            return padded.reshape(-1, blocks, *leaf.shape[1:]).swapaxes(0, 1)  # each device keeps its own rows

        def add_block(total: Array, block: tuple[Tokens, Array]) -> tuple[Array, None]:
            return total + jax.checkpoint(sums)(block[0], None if noise is None else noise + block[1]), None

        start = jnp.zeros((*batch.turns.mask.shape, self.kept_layers, self.architecture.size))
        offsets = jnp.arange(blocks, dtype=jnp.uint32) * len(names)
        return jax.lax.scan(add_block, start, (jax.tree.map(in_blocks, batch.tokens), offsets))[0] / counts
