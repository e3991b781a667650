"""Joint-ECW in PyTorch. Shapes are free to vary here, so it scores flat lists of just the candidate pairs."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from benchmarks.peers.batches import Words, collate_words, gold_links, padded, turn_mask
from benchmarks.peers.device import on_device
from benchmarks.peers.layers import AttentiveWords, binary_loss, drop_vectors, margin, sum_by
from benchmarks.peers.twin import Twin
from ecpec_jax.batching.examples import Example, Scores

_POSITIONS = 512


class Matches(NamedTuple):
    """[matches], each of an emotion with a cause or a chunk. Turns count through the flattened batch."""

    emotion: Any
    other: Any  # the cause; for chunks, [matches, chunk size] members, with -1 for none
    target: Any
    position: Any  # an index into `positions`
    positions: Any  # the distinct ones, so that each is projected once


class Batch(NamedTuple):
    shape: tuple[int, int]  # conversations, turns
    words: Words
    pairs: Matches
    chunks: Matches
    chunk_of_pair: Tensor


def find_matches(examples: Sequence[Example], settings: dict[str, Any]) -> tuple[Matches, Matches, np.ndarray]:
    """The candidate pairs, the emotion-chunk matches, and each pair's index among those."""
    mask, size = turn_mask(examples), settings["chunk_size"]
    width = mask.shape[1]
    reach = settings["window"] or width
    emotions, causes = map(np.flatnonzero, padded([each.candidates for each in examples], mask).reshape(-1, 2).T)
    opening = emotions - emotions % width
    first = causes.searchsorted(np.maximum(emotions - reach, opening))
    counts = causes.searchsorted(np.minimum(emotions + reach, opening + width - 1), "right") - first
    emotion = np.repeat(emotions, counts)
    index = np.arange(len(emotion)) + np.repeat(first - (np.cumsum(counts) - counts), counts)  # into `causes`
    cause = causes[index]
    rank = index - causes.searchsorted(cause - cause % width)
    row, gold_emotion, gold_cause = gold_links(examples).T
    target = np.isin(emotion * width + cause % width, (row * width + gold_emotion) * width + gold_cause)

    opens_chunk = (rank % size == 0) | (np.diff(emotion, prepend=-1) > 0)
    chunk_of_pair = np.cumsum(opens_chunk) - 1
    members = np.append(causes, [-1] * size)[(index - rank % size)[opens_chunk, None] + np.arange(size)]
    members[members // width != emotion[opens_chunk, None] // width] = -1
    chunk_target = np.bincount(chunk_of_pair, target, len(members)) > 0

    def placed(ranks: np.ndarray, kept: Any) -> tuple[np.ndarray, np.ndarray]:
        in_window = ranks - ranks[np.repeat(np.cumsum(counts) - counts, counts)]
        return np.unique(in_window[kept] % _POSITIONS, return_inverse=True)[::-1]

    pairs = Matches(emotion, cause, target, *placed(rank, slice(None)))
    chunks = Matches(emotion[opens_chunk], members, chunk_target, *placed(rank // size, opens_chunk))
    return pairs, chunks, chunk_of_pair


class MatchClassifier(nn.Module):
    def __init__(self, size: int, position_size: int, hidden: int, hints: int) -> None:
        super().__init__()
        self.emotion = nn.Linear(size, hidden)
        self.match = nn.Linear(2 * size + 1 + hints, hidden, bias=False)
        self.position = nn.Linear(position_size, hidden, bias=False)
        self.output = nn.Linear(hidden, 2)

    def forward(self, utterances: Tensor, other: Tensor, matches: Matches, table: Tensor, *hints: Tensor) -> Tensor:
        """utterances [turns, size], other [matches, size] and hints [matches, 1] -> logits [matches]."""
        groups, turns = matches.emotion, len(utterances)
        own = utterances.index_select(0, groups)
        norm = torch.linalg.vector_norm(own - other, dim=-1, keepdim=True)
        hidden = (
            self.emotion(utterances).index_select(0, groups)
            + self.match(torch.cat([other, own * other, norm, *hints], -1))
            + self.position(table[matches.positions]).index_select(0, matches.position)
        )
        counts = sum_by(hidden.new_ones(len(groups), 1), groups, turns).clamp_min(1)
        centred = hidden - (sum_by(hidden, groups, turns) / counts).index_select(0, groups)
        scale = (sum_by(centred.square(), groups, turns) / counts + 1e-5).rsqrt().index_select(0, groups)
        return margin(self.output(F.leaky_relu(torch.where(counts[groups] > 1, centred * scale, hidden))))


class JointEcw(Twin):
    def __init__(self, settings: dict[str, Any], vector_size: int) -> None:
        super().__init__(settings)
        sizes = (2 * settings["word_hidden"], settings["position_size"], settings["hidden"])
        self.words = AttentiveWords(vector_size, settings["word_hidden"])
        self.chunk_filter, self.pair_filter = MatchClassifier(*sizes, hints=0), MatchClassifier(*sizes, hints=1)
        positions = np.random.RandomState(0).normal(
            0, settings["position_scale"], (_POSITIONS, settings["position_size"])
        )
        self.register_buffer("positions", torch.tensor(positions, dtype=torch.float32))
        self.positive_rates = (settings["pair_rate"], settings["chunk_rate"])

    def collate(self, examples: Sequence[Example]) -> Batch:
        pairs, chunks, chunk_of_pair = find_matches(examples, self.settings)
        matches = (Matches(*map(on_device, each)) for each in (pairs, chunks))
        return Batch(turn_mask(examples).shape, collate_words(examples), *matches, on_device(chunk_of_pair))

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Logits of the pairs and of the chunks."""
        pairs, chunks = batch.pairs, batch.chunks
        vectors = drop_vectors(self.table, batch.words, self.settings["dropout"], self.training)
        utterances = self.words(vectors, batch.words, batch.shape[0] * batch.shape[1])
        members = utterances.index_select(0, chunks.other.clamp_min(0).flatten()).unflatten(0, chunks.other.shape)
        affinity = (utterances.index_select(0, chunks.emotion)[:, None] * members).sum(-1)
        weights = affinity.masked_fill(chunks.other < 0, -1e9).softmax(-1)
        chunk = self.chunk_filter(utterances, (weights[..., None] * members).sum(1), chunks, self.positions)
        decision = (chunk > 0).float()[batch.chunk_of_pair, None]
        causes = utterances.index_select(0, pairs.other)
        return self.pair_filter(utterances, causes, pairs, self.positions, decision), chunk

    def loss(self, batch: Batch) -> Tensor:
        pair, chunk = (
            binary_loss(logits, matches.target, torch.where(matches.target, 1 / rate, 1 / (1 - rate)))
            for logits, matches, rate in zip(self(batch), (batch.pairs, batch.chunks), self.positive_rates, strict=True)
        )
        return pair + chunk

    def scores(self, batch: Batch) -> Scores:
        probabilities, pairs = self(batch)[0].sigmoid(), batch.pairs
        reach = self.settings["window"] or batch.shape[1] - 1
        pair = probabilities.new_zeros(*batch.shape, 2 * reach + 1)
        pair.flatten(0, 1)[pairs.emotion, pairs.other - pairs.emotion + reach] = probabilities
        return Scores(pair=pair, considered=pair > 0)
