"""Copies our parameters into a twin."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from benchmarks.peers.parity import Mismatch

_LSTM_NAMES = {"input_kernel": "weight_ih_l0", "state_kernel": "weight_hh_l0", "bias": "bias_ih_l0"}
_DENSE_NAMES = {"kernel": "weight", "scale": "weight", "bias": "bias"}


def _matched(twin: Any, ours: Any) -> Iterator[tuple[Tensor, np.ndarray]]:
    if isinstance(twin, Tensor):
        yield twin, ours
    elif isinstance(twin, nn.LSTM):
        directions = {"": ours["forward"], "_reverse": ours["backward"]} if twin.bidirectional else {"": ours}
        for suffix, direction in directions.items():
            yield from ((getattr(twin, _LSTM_NAMES[name] + suffix), value.T) for name, value in direction.items())
    elif isinstance(twin, nn.Linear | nn.LayerNorm):
        yield from ((getattr(twin, _DENSE_NAMES[name]), value.T) for name, value in ours.items())
    else:
        for name, value in ours.items():
            # A module cannot have a child called `forward`, so a twin may add an underscore.
            child = getattr(twin, f"{name}_", getattr(twin, name, None))
            if child is None:
                raise Mismatch(f"{type(twin).__name__} has no counterpart of our {name}")
            yield from _matched(child, value)


@torch.no_grad()
def load_weights(twin: nn.Module, ours: Mapping[str, Any]) -> None:
    """Every trained weight of the twin must be one of ours, and the other way round."""
    missing = {id(weight): name for name, weight in twin.named_parameters() if weight.requires_grad}
    for weight, value in _matched(twin, ours):
        if weight.shape != value.shape:
            raise Mismatch(f"{missing.get(id(weight))} is {tuple(weight.shape)}, and ours is {value.shape}")
        weight.copy_(torch.tensor(value))
        missing.pop(id(weight), None)
    if missing:
        raise Mismatch(f"we have no counterpart of {', '.join(missing.values())}")
