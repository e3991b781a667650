"""The BERT and RoBERTa encoder, over rows that each hold several sequences."""

import dataclasses
from collections.abc import Callable
from typing import Any

import chex
import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from ecpec_jax.batching.batch import Tokens
from ecpec_jax.layers.attention import self_attention
from ecpec_jax.layers.dropout import Dropout, Noise
from ecpec_jax.layers.linear import Linear, matmul, uniform

ADAPTED = ("query_key_value", "attention_output", "expand", "contract")

Pick = Callable[[Array], Array] | None  # takes the tokens that are wanted out of [rows, width, size]


@dataclasses.dataclass(frozen=True)
class Architecture:
    vocabulary: int
    size: int
    layers: int
    heads: int
    feed_forward: int
    positions: int
    first_position: int  # RoBERTa counts from after its padding id
    token_kinds: int
    epsilon: float


def _normalise(architecture: Architecture, name: str) -> nn.LayerNorm:
    return nn.LayerNorm(epsilon=architecture.epsilon, use_fast_variance=False, name=name)


class Embeddings(nn.Module):
    architecture: Architecture

    @nn.compact
    def __call__(self, tokens: Tokens) -> Array:
        """[rows, width] ids -> [rows, width, size]."""
        spec = self.architecture

        def table(name: str, count: int) -> Array:
            return jnp.asarray(self.param(name, uniform(0.03), (count, spec.size)))

        kind = 0 if tokens.kind is None else jnp.minimum(tokens.kind, spec.token_kinds - 1)
        return _normalise(spec, "norm")(
            table("words", spec.vocabulary)[tokens.values]
            + table("positions", spec.positions)[tokens.position + spec.first_position]
            + table("kinds", spec.token_kinds)[kind]
        )


class Layer(nn.Module):
    architecture: Architecture
    precision: str = "float32"
    dropout: float = 0.0

    @nn.compact
    def __call__(self, states: Array, sequence: Array, noise: Noise = None, pick: Pick = None) -> Array:
        """states [rows, width, size], and each token's sequence number [rows, width]."""
        chex.assert_equal_shape_prefix([states, sequence], 2)
        spec = self.architecture

        def linear(name: str, size: int) -> Linear:
            return Linear(size, self.precision, name=name)

        def adapted(name: str, size: int, inputs: Array) -> Array:
            outputs = linear(name, size)(inputs)
            if not self.has_variable("adapters", name):
                return outputs
            adapter: Any = self.get_variable("adapters", name)
            narrow = matmul(inputs, adapter["down"], self.precision)
            return outputs + matmul(narrow, adapter["up"], self.precision)

        attended = self_attention(adapted("query_key_value", 3 * spec.size, states), sequence, spec.heads)
        if pick:  # the rest of the layer, three quarters of its work, treats each token alone
            states, attended = pick(states), pick(attended)
        attended = Dropout(self.dropout)(adapted("attention_output", spec.size, attended), noise)
        states = _normalise(spec, "attention_norm")(states + attended)
        expanded = adapted("expand", spec.feed_forward, states)
        expanded *= 0.5 + 0.5 * jax.lax.erf(expanded * 0.5**0.5)  # the exact GELU
        contracted = Dropout(self.dropout)(adapted("contract", spec.size, expanded), noise)
        return _normalise(spec, "output_norm")(states + contracted)


class Encoder(nn.Module):
    """Every weight is a parameter: `embeddings`, `layer_0`, `layer_1` and so on."""

    architecture: Architecture
    precision: str = "float32"
    dropout: float = 0.0

    @nn.compact
    def __call__(self, tokens: Tokens, noise: Noise = None, pick: Pick = None) -> Array:
        """[rows, width] ids -> the last layer's states [rows, width, size], or those that `pick` takes."""
        states = Dropout(self.dropout)(Embeddings(self.architecture, name="embeddings")(tokens), noise)
        for number in range(self.architecture.layers):
            layer = Layer(self.architecture, self.precision, self.dropout, name=f"layer_{number}")
            states = layer(states, tokens.sequence, noise, pick if number == self.architecture.layers - 1 else None)
        return states


def new_adapters(key: Array, layer: Any, rank: int) -> dict[str, dict[str, Array]]:
    """Low-rank adapters (LoRA) for one layer's weights, which change nothing until they are trained."""
    adapters = {}
    for name, subkey in zip(ADAPTED, jax.random.split(key, len(ADAPTED)), strict=True):
        inputs, outputs = layer[name]["kernel"].shape
        adapters[name] = {"down": uniform(inputs**-0.5)(subkey, (inputs, rank)), "up": jnp.zeros((rank, outputs))}
    return adapters


def fold_adapters(layer: Any, adapters: Any, precision: str) -> Any:
    """One layer's weights with its adapters, if any, added in, and its kernels stored in `precision`."""
    folded = dict(layer)
    for name in ADAPTED:
        kernel = layer[name]["kernel"]
        if adapters:
            kernel += adapters[name]["down"] @ adapters[name]["up"]
        folded[name] = {"kernel": kernel.astype(precision), "bias": layer[name]["bias"]}
    return folded
