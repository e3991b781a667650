"""MTNECP in PyTorch."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from benchmarks.peers.batches import Turns, Words, collate_turns, collate_words
from benchmarks.peers.layers import AttentiveWords, band, binary_loss, drop_vectors, make_lstm, margin, over_turns
from benchmarks.peers.twin import Twin
from ecpec_jax.batching.examples import Example, Scores


class ClauseEncoder(nn.Module):
    def __init__(self, inputs: int, hidden: int, extra: int = 0) -> None:
        super().__init__()
        self.words = AttentiveWords(inputs, hidden)
        self.clauses = make_lstm(2 * hidden + extra, hidden)

    def forward(self, vectors: Tensor, turns: Turns, words: Words, extra: Tensor | None = None) -> Tensor:
        """[words, size] -> [documents, clauses, 2 * hidden]."""
        clauses = self.words(vectors, words, turns.mask.numel()).unflatten(0, turns.mask.shape)
        return over_turns(self.clauses, clauses if extra is None else torch.cat([clauses, extra], -1), turns)


class Mtnecp(Twin):
    def __init__(self, settings: dict[str, Any], vector_size: int) -> None:
        super().__init__(settings)
        hidden = settings["hidden"]
        self.emotion_encoder = ClauseEncoder(vector_size, hidden)
        self.relation_encoder = ClauseEncoder(vector_size, hidden)
        self.cause_encoder = ClauseEncoder(vector_size, hidden, extra=2 * settings["emotion_radius"] + 1)
        self.emotion_output = nn.Linear(4 * hidden, 2)
        self.cause_output = nn.Linear(4 * hidden, 2)
        self.relation_output = nn.ModuleDict(
            {"emotion": nn.Linear(2 * hidden, 2), "cause": nn.Linear(2 * hidden, 2, bias=False)}
        )

    def collate(self, examples: Sequence[Example]) -> tuple[Turns, Words]:
        return collate_turns(examples), collate_words(examples)

    def forward(self, turns: Turns, words: Words) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Logits [documents, clauses]: emotion, cause, and a clause's share of a pair's as its emotion and cause."""
        vectors = drop_vectors(self.table, words, self.settings["dropout"], self.training)
        shared = self.relation_encoder(vectors, turns, words)
        emotion = margin(self.emotion_output(torch.cat([self.emotion_encoder(vectors, turns, words), shared], -1)))
        nearby = band(emotion.sigmoid() * turns.mask, self.settings["emotion_radius"])
        cause = margin(self.cause_output(torch.cat([self.cause_encoder(vectors, turns, words, nearby), shared], -1)))
        return emotion, cause, margin(self.relation_output.emotion(shared)), margin(self.relation_output.cause(shared))

    def loss(self, batch: tuple[Turns, Words]) -> Tensor:
        settings, turns = self.settings, batch[0]
        emotion, cause, as_emotion, as_cause = self(*batch)
        is_emotion, relation = turns.emotion > 0, as_emotion[:, :, None] + as_cause[:, None]
        selected = (is_emotion[:, :, None] | turns.is_cause[:, None]) & turns.mask[:, :, None] & turns.mask[:, None]
        gold = torch.zeros_like(selected)
        gold[turns.links.unbind(1)] = True
        outputs = (self.emotion_output, self.cause_output, self.relation_output)
        penalty = torch.cat([weight.flatten() for layer in outputs for weight in layer.parameters()]).square().sum()
        return (
            settings["lambda_emotion"] * binary_loss(emotion, is_emotion, turns.mask)
            + settings["lambda_cause"] * binary_loss(cause, turns.is_cause, turns.mask)
            + settings["lambda_relation"] * binary_loss(relation, gold, selected)
            + settings["l2"] * penalty
        )

    def scores(self, batch: tuple[Turns, Words]) -> Scores:
        mask = batch[0].mask
        emotion, cause, as_emotion, as_cause = self(*batch)
        reach = mask.shape[1] - 1
        considered = (emotion > 0)[..., None] & band((cause > 0) & mask, reach)
        pair = (as_emotion[..., None] + band(as_cause, reach)).sigmoid() * considered
        return Scores(emotion.sigmoid(), cause.sigmoid(), pair, considered)
