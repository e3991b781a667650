"""Joint-GCN in PyTorch. The graph is a dense matrix, which is the fastest form at these lengths."""

from collections.abc import Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.rnn import PackedSequence

from benchmarks.peers.batches import Turns, Words, collate_turns, collate_words
from benchmarks.peers.layers import binary_loss, distances, drop_vectors, make_lstm, margin, sum_by
from benchmarks.peers.twin import Twin
from ecpec_jax.batching.examples import Example, Scores


def _reorder(values: Tensor, columns: Tensor) -> Tensor:
    """[conversations, turns, size], with each turn taken from `columns` [conversations, turns]."""
    return values.gather(1, columns[..., None].expand_as(values))


class TwoWayLstm(nn.Module):
    """Each direction has its own inputs. Padding comes last in both, so the fused kernels need no packing."""

    def __init__(self, inputs: int, hidden: int) -> None:
        super().__init__()
        self.forward_ = make_lstm(inputs, hidden, bidirectional=False)
        self.backward_ = make_lstm(inputs, hidden, bidirectional=False)

    def forward(self, onward: Tensor, backward: Tensor, mirrored: Tensor) -> Tensor:
        """Both [conversations, turns, size] -> [conversations, turns, 2 * hidden]."""
        returned = _reorder(self.backward_(_reorder(backward, mirrored))[0], mirrored)
        return torch.cat([self.forward_(onward)[0], returned], -1)


class JointGcn(Twin):
    finds_pairs = False

    def __init__(self, settings: dict[str, Any], vector_size: int) -> None:
        super().__init__(settings)
        size, hidden, graph_size = 2 * settings["word_hidden"], settings["hidden"], settings["graph_size"]
        self.words_0, self.words_1 = make_lstm(vector_size, size // 2), make_lstm(size, size // 2)
        self.emotion_composition, self.cause_composition = nn.Linear(2 * size, size), nn.Linear(2 * size, size)
        self.emotion_lstm, self.cause_lstm = TwoWayLstm(size, hidden), TwoWayLstm(size, hidden)
        self.gcn = nn.ModuleDict(
            {name: nn.Linear(2 * hidden, graph_size, name == "self") for name in ("from_emotion", "from_cause", "self")}
        )
        self.emotion_output, self.cause_output = nn.Linear(graph_size, 2), nn.Linear(graph_size, 2)

    def collate(self, examples: Sequence[Example]) -> tuple[Turns, Words]:
        return collate_turns(examples), collate_words(examples)

    def _utterances(self, turns: Turns, words: Words) -> Tensor:
        """[conversations, turns, 2 * word_hidden]."""
        vectors = drop_vectors(self.table, words, self.settings["dropout"], self.training)
        _, (last, _) = self.words_1(self.words_0(PackedSequence(vectors, words.batch_sizes))[0])
        utterances = sum_by(torch.cat(last.unbind(), -1), words.slots[: last.shape[1]], turns.mask.numel())
        return utterances.unflatten(0, turns.mask.shape)

    def forward(self, turns: Turns, words: Words) -> tuple[Tensor, Tensor]:
        """Logits [conversations, turns] of emotion and of cause."""
        utterances, apart = self._utterances(turns, words), distances(turns)
        column, last = apart[:1], turns.mask.sum(1, keepdim=True) - 1
        sides = ((column - 1).clamp_min(0), torch.minimum(column + 1, last))
        with_neighbours = torch.stack([torch.cat([_reorder(utterances, side), utterances], -1) for side in sides])
        mirrored = torch.where(turns.mask, last - column, column)

        def in_context(compose: nn.Linear, lstm: TwoWayLstm) -> Tensor:
            composed = F.dropout(compose(with_neighbours).relu(), self.settings["dropout"], self.training)
            return lstm(*composed.unbind(), mirrored)

        emotion = in_context(self.emotion_composition, self.emotion_lstm)
        cause = in_context(self.cause_composition, self.cause_lstm)
        edges = (apart.abs() <= self.settings["graph_window"]) & turns.mask[:, None]
        mean = edges / edges.sum(-1, keepdim=True).clamp_min(1)
        return (
            margin(self.emotion_output(torch.baddbmm(self.gcn.self(emotion), mean, self.gcn.from_cause(cause)))),
            margin(self.cause_output(torch.baddbmm(self.gcn.self(cause), mean, self.gcn.from_emotion(emotion)))),
        )

    def loss(self, batch: tuple[Turns, Words]) -> Tensor:
        turns, share = batch[0], self.settings["lambda_emotion"]
        emotion, cause = self(*batch)
        emotion_loss = binary_loss(emotion, turns.emotion > 0, turns.mask)
        return share * emotion_loss + (1 - share) * binary_loss(cause, turns.is_cause, turns.mask)

    def scores(self, batch: tuple[Turns, Words]) -> Scores:
        emotion, cause = self(*batch)
        return Scores(emotion.sigmoid(), cause.sigmoid())
