"""Our examples as PyTorch batches: conversations padded to the longest, and words packed."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from benchmarks.peers.device import on_device
from ecpec_jax.batching.examples import Example


class Turns(NamedTuple):
    """[conversations, turns]."""

    lengths: Tensor  # [conversations], on the host, where packing wants them
    mask: Tensor
    speaker: Tensor
    emotion: Tensor  # 0 for neutral
    is_cause: Tensor
    links: Tensor  # [pairs, 3] the conversation, emotion and cause of each gold pair


class Words(NamedTuple):
    """The parts of a `PackedSequence`: every turn's first word, then every second word, longest turns first."""

    ids: Tensor  # [words]
    batch_sizes: Tensor  # [longest turn], on the host
    slots: Tensor  # [words] the word's turn, in the flattened [conversations, turns]


def longest(examples: Sequence[Example]) -> int:
    return max(len(example.emotion) for example in examples)


def turn_mask(examples: Sequence[Example]) -> np.ndarray:
    return np.arange(longest(examples)) < np.array([len(example.emotion) for example in examples])[:, None]


def padded(values: Sequence[np.ndarray], mask: np.ndarray) -> np.ndarray:
    """Each conversation's [turns, ...] -> [conversations, turns, ...]."""
    grid = np.zeros((*mask.shape, *values[0].shape[1:]), values[0].dtype)
    grid[mask] = np.concatenate(values)
    return grid


def gold_links(examples: Sequence[Example]) -> np.ndarray:
    """[pairs, 3], as in `Turns`."""
    rows = np.repeat(np.arange(len(examples)), [len(example.links) for example in examples])
    return np.column_stack([rows, np.concatenate([example.links for example in examples])])


def collate_turns(examples: Sequence[Example]) -> Turns:
    mask, links = turn_mask(examples), gold_links(examples)
    is_cause = np.zeros_like(mask)
    is_cause[links[:, 0], links[:, 2]] = True
    speaker = padded([example.speaker for example in examples], mask)
    emotion = padded([example.emotion for example in examples], mask).astype(np.int64)
    return Turns(torch.from_numpy(mask.sum(1)), *map(on_device, (mask, speaker, emotion, is_cause, links)))


def token_slots(examples: Sequence[Example]) -> np.ndarray:
    """[tokens]: each one's turn in the flattened [conversations, turns], or one past its end for no turn."""
    width = longest(examples)
    owner = np.concatenate([example.text.owner for example in examples])
    rows = np.repeat(np.arange(len(examples)), [len(example.text.owner) for example in examples])
    return np.where(owner > 0, rows * width + owner - 1, len(examples) * width)


def collate_words(examples: Sequence[Example]) -> Words:
    lengths = np.concatenate([example.text.lengths for example in examples])
    order = np.argsort(-lengths, kind="stable")
    steps = np.arange(lengths.max())[:, None]
    present = steps < lengths[order]
    packed = (steps + (np.cumsum(lengths) - lengths)[order])[present]
    ids = np.concatenate([example.text.values for example in examples])
    return Words(on_device(ids[packed]), torch.from_numpy(present.sum(1)), on_device(token_slots(examples)[packed]))
