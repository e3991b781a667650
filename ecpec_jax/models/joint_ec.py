"""ECPEC's second step (Li et al., 2022): Joint-EC and Joint-ECW, and without the chunk task EC and ECW."""

from collections.abc import Sequence
from typing import ClassVar, Literal, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from ecpec_jax.batching.batch import Batch, Turns
from ecpec_jax.batching.examples import Example, Scores
from ecpec_jax.layers.band import band, candidate_pairs, fixed_embeddings, offsets
from ecpec_jax.layers.dropout import Dropout, Noise
from ecpec_jax.layers.losses import binary_loss
from ecpec_jax.layers.lstm import continues
from ecpec_jax.layers.pairs import MatchClassifier
from ecpec_jax.layers.pooling import AttentiveWords
from ecpec_jax.models.joint_detector import EcpecStage

_POSITIONS = 512  # ranks and distances past this wrap around


class Chunks(NamedTuple):
    """Runs of consecutive candidate causes. Every array describes the chunk of the turn in its place."""

    rank: Array  # [rows, width] the turn's place among its conversation's candidate causes, from 0
    members: Array  # [rows, width, chunk size] columns
    present: Array  # [rows, width, chunk size] False past a conversation's last candidate


def find_chunks(turns: Turns, size: int) -> Chunks:
    is_cause = turns.candidates[..., 1]
    before = jnp.cumsum(is_cause, axis=1) - is_cause  # in the whole row
    rank = before - lax.cummax(jnp.where(continues(turns.conversation), 0, before), axis=1)
    wanted = (before - rank % size)[..., None] + jnp.arange(size)
    members = jax.vmap(jnp.take)(jnp.argsort(~is_cause, axis=1), wanted.clip(max=is_cause.shape[1] - 1))
    together = jax.vmap(jnp.take)(turns.conversation, members) == turns.conversation[..., None]
    return Chunks(rank, members, together & (wanted < is_cause.sum(axis=1)[:, None, None]))


class Outputs(NamedTuple):
    """All [rows, width, band]. A chunk is scored in the slot of each member, and counts in its first one's."""

    pair: Array
    chunk: Array | None = None
    chunk_mask: Array | None = None
    chunk_target: Array | None = None


class JointEc(EcpecStage):
    window: int = 0  # 0: none
    chunk_task: bool = True  # False: the ablations EC and ECW
    chunk_size: int = 2
    teacher_forcing: float = 0.4  # the chance of gold candidates at each visit to a conversation
    # A cause's rank among this emotion's candidates, or among the conversation's; or its signed distance in turns.
    position: Literal["rank", "conversation_rank", "distance"] = "rank"
    position_size: int = 100
    position_scale: float = 0.5  # the standard deviation of the fixed random embeddings
    hidden: int = 100

    step: ClassVar[int] = 2
    calibrated: ClassVar[bool] = True  # the weighted loss inflates the scores, so 0.5 is no natural threshold

    @nn.compact
    def __call__(self, batch: Batch, noise: Noise = None) -> Outputs:
        turns, reach = batch.turns, batch.turns.reach
        words = Dropout(self.dropout)(batch.tokens.values, noise)
        utterances = AttentiveWords(self.word_hidden, self.precision, name="words")(words, batch)
        mask, chunks = candidate_pairs(turns), find_chunks(turns, self.chunk_size)
        outputs, decision = Outputs(mask), None
        if self.chunk_task:
            # [rows, width, band, chunk size, size], attended to with the emotion as the query
            members = band(jax.vmap(lambda row, index: row[index])(utterances, chunks.members), reach)
            present = band(chunks.present, reach)
            weights = jax.nn.softmax(jnp.where(present, (utterances[:, :, None, None] * members).sum(-1), -1e9))
            vectors = (weights[..., None] * members).sum(axis=3)
            number = band(chunks.rank // self.chunk_size, reach)
            is_first = mask & (number > lax.cummax(_shifted(jnp.where(mask, number, -1)), axis=2))
            logits = MatchClassifier(self.hidden, self.precision, name="chunk_filter")(
                utterances, vectors, *self._positions(number, is_first), is_first
            )
            first_slot = lax.cummax(jnp.where(is_first, jnp.arange(mask.shape[-1]), 0), axis=2)
            decision = jnp.take_along_axis(logits > 0, first_slot, axis=2).astype(jnp.float32)
            # A chunk is positive when the next gold pair, from its first slot on, is of that chunk.
            next_pair = lax.cummin(jnp.where(turns.pairs & mask, number, 1 << 30), axis=2, reverse=True)
            outputs = Outputs(mask, logits, is_first, next_pair == number)
        logits = MatchClassifier(self.hidden, self.precision, name="pair_filter")(
            utterances, band(utterances, reach), *self._positions(band(chunks.rank, reach), mask), mask, decision
        )
        return outputs._replace(pair=logits)

    def _positions(self, in_conversation: Array, mask: Array) -> tuple[Array, Array]:
        """The position embeddings that may be needed, and each slot's row of them.

        `in_conversation` is the rank of a slot's cause or chunk in its conversation. Both are [rows, width, band].
        """
        table = self.position_scale * fixed_embeddings(_POSITIONS, self.position_size)
        _, width, slots = mask.shape
        if self.position == "distance":
            return jnp.asarray(table[offsets(slots // 2) % _POSITIONS]), jnp.arange(slots)
        if self.position == "rank":
            return jnp.asarray(table[: min(slots, width)]), jnp.maximum(jnp.cumsum(mask, axis=2) - 1, 0) % _POSITIONS
        return jnp.asarray(table[: width + 1]), in_conversation % _POSITIONS

    def priors(self, examples: Sequence[Example]) -> dict[str, np.ndarray]:
        """The share of true pairs and of true chunks among the training set's gold candidates."""
        counts = np.ones((2, 2)) * [1, 2]  # [pair or chunk, true or all], smoothed so that no rate is 0 or 1
        for example in examples:
            emotions, causes = map(np.flatnonzero, example.gold_candidates.T)
            reach = self.reach or len(example.emotion)
            first, end = causes.searchsorted(emotions - reach), causes.searchsorted(emotions + reach, "right")
            links = example.links[np.abs(example.links[:, 0] - example.links[:, 1]) <= reach]
            for count, size in zip(counts, (1, self.chunk_size), strict=True):
                count[0] += len(set(zip(links[:, 0], causes.searchsorted(links[:, 1]) // size, strict=True)))
                count[1] += ((end - 1) // size - first // size + 1)[end > first].sum()
        return {"positive_rates": (counts[:, 0] / counts[:, 1]).astype(np.float32)}

    def loss(self, batch: Batch, noise: Noise) -> Array:
        """Equation 7, with classes weighted by inverse frequency."""
        outputs, rates = self(batch, noise), self.constant("positive_rates")
        loss = binary_loss(outputs.pair, batch.turns.pairs, candidate_pairs(batch.turns), rates[0])
        if outputs.chunk is None or outputs.chunk_target is None or outputs.chunk_mask is None:
            return loss
        return loss + binary_loss(outputs.chunk, outputs.chunk_target, outputs.chunk_mask, rates[1])

    def scores(self, batch: Batch) -> Scores:
        considered = candidate_pairs(batch.turns)
        return Scores(pair=jax.nn.sigmoid(self(batch).pair) * considered, considered=considered)


def _shifted(values: Array) -> Array:
    """[rows, width, band]: each slot gets the value of the one before it, and the first gets -1."""
    return jnp.pad(values[..., :-1], ((0, 0), (0, 0), (1, 0)), constant_values=-1)
