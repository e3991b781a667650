"""An encoder's top layers with low-rank adapters. Only attention sees padding: the dense layers run on real tokens."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from benchmarks.peers.batches import token_slots
from benchmarks.peers.device import on_device
from benchmarks.peers.weights import load_weights
from ecpec_jax.batching.examples import Example


class Tokens(NamedTuple):
    states: Tensor  # [tokens, size] below the tuned layers
    slots: Tensor  # [tokens], as `token_slots` gives them
    mask: Tensor  # [sequences, longest]
    places: Tensor  # [tokens] in the flattened mask


def collate_tokens(examples: Sequence[Example]) -> Tokens:
    lengths = np.concatenate([example.text.lengths for example in examples])
    mask = np.arange(lengths.max()) < lengths[:, None]
    states = np.concatenate([example.text.values for example in examples])
    return Tokens(*map(on_device, (states, token_slots(examples), mask, np.flatnonzero(mask))))


class AdaptedLinear(nn.Module):
    """The frozen weights are kept in the products' format, so that autocast does not convert them at every step."""

    def __init__(self, frozen: dict[str, np.ndarray], settings: dict[str, Any], dtype: torch.dtype) -> None:
        super().__init__()
        inputs, outputs = frozen["kernel"].shape
        self.register_buffer("weight", torch.tensor(frozen["kernel"].T, dtype=dtype).contiguous())
        self.register_buffer("bias", torch.tensor(frozen["bias"], dtype=dtype))
        self.down = nn.Parameter(torch.zeros(inputs, settings["adapter_rank"]))
        self.up = nn.Parameter(torch.zeros(settings["adapter_rank"], outputs))

    def forward(self, inputs: Tensor) -> Tensor:
        inputs = inputs.to(self.weight.dtype)
        return torch.addmm(F.linear(inputs, self.weight, self.bias), inputs @ self.down, self.up)


class AdaptedLayer(nn.Module):
    def __init__(
        self, frozen: dict[str, Any], architecture: dict[str, Any], settings: dict[str, Any], dtype: torch.dtype
    ) -> None:
        super().__init__()
        self.heads, self.drop = architecture["heads"], nn.Dropout(settings["encoder_dropout"])
        for name, weights in frozen.items():
            if "kernel" in weights:
                self.add_module(name, AdaptedLinear(weights, settings, dtype))
            else:
                self.add_module(name, nn.LayerNorm(architecture["size"], architecture["epsilon"]).requires_grad_(False))
                load_weights(self.get_submodule(name), weights)

    def _attend(self, projected: Tensor, tokens: Tokens) -> Tensor:
        """[tokens, 3 * size] -> [tokens, size]."""
        spread = projected.new_zeros(tokens.mask.numel(), projected.shape[1]).index_copy_(0, tokens.places, projected)
        query, key, value = (
            part.transpose(1, 2) for part in spread.view(*tokens.mask.shape, 3, self.heads, -1).unbind(2)
        )
        mixed = F.scaled_dot_product_attention(query, key, value, tokens.mask[:, None, None])
        return mixed.transpose(1, 2).reshape(len(spread), -1).index_select(0, tokens.places)

    def forward(self, states: Tensor, tokens: Tokens) -> Tensor:
        """[tokens, size] -> [tokens, size]."""
        attended = self.attention_output(self._attend(self.query_key_value(states), tokens))
        states = self.attention_norm(states + self.drop(attended))
        return self.output_norm(states + self.drop(self.contract(F.gelu(self.expand(states)))))
