"""The unified model's fine-tuning in PyTorch: the same top layers and head, on the same cached lower states."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from benchmarks.job import Job, Measurement
from benchmarks.peers import device
from benchmarks.peers.adapted import AdaptedLayer, Tokens, collate_tokens
from benchmarks.peers.batches import Turns, collate_turns
from benchmarks.peers.layers import band, binary_loss, make_lstm, over_turns, sum_by
from benchmarks.peers.twin import Twin, measure_epochs
from ecpec_jax.batching.examples import Example
from ecpec_jax.text.hub import Pretrained

_NEARBY = 2  # turns on each side whose speaker is an input


def _gelu(inputs: Tensor) -> Tensor:
    return F.gelu(inputs, approximate="tanh")


def _speaker_relation(turns: Turns, reach: int) -> Tensor:
    """[conversations, turns, band]: 1 for the same speaker, 2 for another, 0 where either is unknown."""
    mine, theirs = turns.speaker[..., None], band(turns.speaker, reach)
    return (1 + (mine != theirs)) * ((mine > 0) & (theirs > 0))


class Head(nn.Module):
    def __init__(self, settings: dict[str, Any], size: int) -> None:
        super().__init__()
        hidden, pair_hidden, categories = settings["hidden"], settings["pair_hidden"], settings["categories"]
        self.reach, self.drop = settings["window"], nn.Dropout(settings["dropout"])
        self.mix = nn.Parameter(torch.zeros(settings["mixed_layers"]))
        self.input = nn.Linear(size + 3 * (2 * _NEARBY + 1), hidden)
        self.lstm = make_lstm(hidden, hidden // 2)
        self.category, self.cause = nn.Linear(hidden, categories), nn.Linear(hidden, 1)
        self.as_emotion, self.as_cause = nn.Linear(hidden, 2 * pair_hidden), nn.Linear(hidden, 2 * pair_hidden)
        self.relations = nn.Parameter(torch.zeros(2 * self.reach + 1, 3, pair_hidden))
        self.pair = nn.Linear(pair_hidden, 1)

    def forward(self, features: Tensor, turns: Turns) -> tuple[Tensor, Tensor, Tensor]:
        """[conversations, turns, layers, size] -> logits of the category, of being a cause, and of the band's pairs."""
        mixed = (features * (10 * self.mix).softmax(0)[:, None]).sum(2)
        changes = F.one_hot(_speaker_relation(turns, _NEARBY), 3).flatten(2)
        own = _gelu(self.input(torch.cat([self.drop(mixed), changes], -1)))
        states = self.drop(own + over_turns(self.lstm, self.drop(own), turns))
        as_emotion, query = self.as_emotion(states)[:, :, None].chunk(2, -1)
        as_cause, key = band(self.as_cause(states), self.reach).chunk(2, -1)
        kinds = _speaker_relation(turns, self.reach) + 3 * torch.arange(2 * self.reach + 1, device=features.device)
        pairs = _gelu(as_emotion + as_cause + query * key + F.embedding(kinds, 3 * self.relations.flatten(0, 1)))
        return self.category(states), self.cause(states)[..., 0], self.pair(pairs)[..., 0]


class Unified(Twin):
    def __init__(self, settings: dict[str, Any], tuned: Sequence[str], precision: str) -> None:
        """`tuned` names the encoder's layers that have adapters."""
        super().__init__(settings)
        encoder, dtype = Pretrained(settings["encoder"]), getattr(torch, precision)
        self.adapters = nn.ModuleDict()
        for number in sorted(int(name.removeprefix("layer_")) for name in tuned):
            layer = AdaptedLayer(encoder.layer(number), encoder.architecture, settings, dtype)
            self.adapters[f"layer_{number}"] = layer
        self.head = Head(settings, encoder.architecture["size"])

    def collate(self, examples: Sequence[Example]) -> tuple[Turns, Tokens]:
        return collate_turns(examples), collate_tokens(examples)

    def _features(self, turns: Turns, tokens: Tokens) -> Tensor:
        """[conversations, turns, layers, size]."""
        states, sums, slots = tokens.states.float(), [], turns.mask.numel() + 1
        for layer in self.adapters.values():
            states = layer(states, tokens)
            sums.append(sum_by(states, tokens.slots, slots))
        counts = sum_by(states.new_ones(len(states), 1, 1), tokens.slots, slots).clamp_min(1)
        means = torch.stack(sums[-self.settings["mixed_layers"] :], 1) / counts
        return F.layer_norm(means[:-1], means.shape[-1:]).unflatten(0, turns.mask.shape)

    def loss(self, batch: tuple[Turns, Tokens]) -> Tensor:
        settings, turns, features = self.settings, batch[0], self._features(*batch)
        reach, (row, emotion, cause) = settings["window"], turns.links.unbind(1)
        gold_rows = band(turns.mask, reach) & (turns.emotion > 0)[..., None]
        gold = gold_rows.new_zeros(*turns.mask.shape, 2 * reach + 3)  # pairs out of reach land in a spare slot
        gold[row, emotion, (cause - emotion).clamp(-reach - 1, reach + 1) + reach + 1] = True
        category, is_cause, pair = self.head(features, turns)
        return (
            F.cross_entropy(category.flatten(0, 1), turns.emotion.masked_fill(~turns.mask, -100).flatten())
            + settings["cause_weight"] * binary_loss(is_cause, turns.is_cause, turns.mask)
            + settings["pair_weight"] * binary_loss(pair, gold[..., 1:-1], gold_rows)
        )


def fine_tune(job: Job, precision: str) -> Measurement:
    device.configure()
    reference = job.take("reference")
    twin = Unified(reference.settings, list(reference.weights["adapters"]), precision)
    measured = measure_epochs(job, twin, reference, [precision])
    steps = -(-len(reference.dataset.examples) // reference.settings["batch_size"])
    return dataclasses.replace(measured, seconds=measured.seconds / steps)
