"""What the twins share. Attributes have the names of our parameters, which is how `load_weights` finds them."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.rnn import PackedSequence, pack_padded_sequence, pad_packed_sequence

from benchmarks.peers.batches import Turns, Words


def make_lstm(inputs: int, hidden: int, bidirectional: bool = True) -> nn.LSTM:
    """With one bias, as ours has: the second stays at zero."""
    lstm = nn.LSTM(inputs, hidden, batch_first=True, bidirectional=bidirectional)
    for name, weight in lstm.named_parameters():
        if name.startswith("bias_hh"):
            weight.requires_grad_(False).zero_()
    return lstm


def over_turns(lstm: nn.LSTM, inputs: Tensor, turns: Turns) -> Tensor:
    """[conversations, turns, size] -> [conversations, turns, 2 * hidden]."""
    if turns.lengths.min() == inputs.shape[1]:  # without padding there is a fused kernel on a CPU too
        return lstm(inputs)[0]
    packed = pack_padded_sequence(inputs, turns.lengths, batch_first=True, enforce_sorted=False)
    return pad_packed_sequence(lstm(packed)[0], batch_first=True)[0]


def sum_by(values: Tensor, groups: Tensor, count: int) -> Tensor:
    """[items, ...] and each one's group -> [count, ...]."""
    return values.new_zeros(count, *values.shape[1:]).index_add_(0, groups, values)


def margin(logits: Tensor) -> Tensor:
    return logits[..., 1] - logits[..., 0]


def binary_loss(logits: Tensor, target: Tensor, weights: Tensor) -> Tensor:
    weights = weights.float()
    total = F.binary_cross_entropy_with_logits(logits.float(), target.float(), weights, reduction="sum")
    return total / weights.sum().clamp_min(1e-6)


def band(values: Tensor, reach: int) -> Tensor:
    """[conversations, turns, ...] -> a view [conversations, turns, 2 * reach + 1, ...], zero past the ends."""
    spread = F.pad(values, (0, 0) * (values.ndim - 2) + (reach, reach))
    return spread.unfold(1, 2 * reach + 1, 1).movedim(-1, 2)


class AttentiveWords(nn.Module):
    """Attention works on the packed words, so no padding is computed."""

    def __init__(self, inputs: int, hidden: int) -> None:
        super().__init__()
        self.lstm = make_lstm(inputs, hidden)
        self.key = nn.Linear(2 * hidden, 2 * hidden)
        self.query = nn.Linear(2 * hidden, 1, bias=False)

    def forward(self, vectors: Tensor, words: Words, slots: int) -> Tensor:
        """[words, size] -> [slots, 2 * hidden]."""
        states = self.lstm(PackedSequence(vectors, words.batch_sizes))[0].data
        logits = self.query(self.key(states).tanh())[:, 0]
        peaks = logits.new_zeros(slots).scatter_reduce_(0, words.slots, logits.detach(), "amax", include_self=False)
        weights = (logits - peaks[words.slots]).exp()
        weights = weights / sum_by(weights, words.slots, slots).index_select(0, words.slots)
        return sum_by(states * weights[:, None], words.slots, slots)


def drop_vectors(table: Tensor, words: Words, rate: float, training: bool) -> Tensor:
    """[words, size]: the frozen vectors, after dropout."""
    return F.dropout(F.embedding(words.ids, table), rate, training, inplace=True)


def distances(turns: Turns) -> Tensor:
    """[turns, turns]: how far the second is after the first."""
    index = torch.arange(turns.mask.shape[1], device=turns.mask.device)
    return index - index[:, None]
