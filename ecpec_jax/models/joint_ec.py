"""ECPEC's second step (Li et al., 2022): Joint-EC and Joint-ECW, and without the chunk task EC and ECW."""

from typing import ClassVar, Literal

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ecpec_jax.batching.batch import Batch
from ecpec_jax.batching.examples import Scores
from ecpec_jax.evaluation.published import JOINTEC_PAIR_RATE
from ecpec_jax.layers.band import candidate_pairs, fixed_embeddings, offsets, pick
from ecpec_jax.layers.candidates import Candidates, Slots, take_slots
from ecpec_jax.layers.dropout import Noise
from ecpec_jax.layers.linear import computed_once, weighted_sum
from ecpec_jax.layers.losses import binary_loss
from ecpec_jax.layers.pairs import MatchClassifier
from ecpec_jax.layers.pooling import AttentiveWords
from ecpec_jax.models.joint_detector import EcpecStage

_POSITIONS = 512  # ranks and distances past this wrap around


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
    # A class weighs as the inverse of its frequency, and these are taken as the frequencies of true pairs and chunks.
    # The far lower ones that can be counted without a window make the chunk filter accept too much to be of use.
    pair_rate: float = JOINTEC_PAIR_RATE
    chunk_rate: float = 0.2429

    step: ClassVar[int] = 2
    loss_weights: ClassVar[tuple[str, ...]] = ("pair_rate", "chunk_rate")
    calibrated: ClassVar[bool] = True  # the weighted loss inflates the scores, so 0.5 is no natural threshold

    @nn.compact
    def __call__(self, batch: Batch, candidates: Candidates, noise: Noise = None) -> list[tuple[Array, Slots]]:
        """The logits [rows, width, slots] of the pairs, then any of the chunks, each with what its slots stand for."""
        words = self.word_vectors(batch, noise)
        utterances = AttentiveWords(self.word_hidden, self.precision, name="words")(words, batch)

        def classify(name: str, others: Array, slots: Slots, hint: Array | None = None) -> tuple[Array, Slots]:
            classifier = MatchClassifier(self.hidden, self.precision, name=name)
            return classifier(utterances, others, *self._positions(slots, batch.turns.reach), slots.mask, hint), slots

        causes = computed_once(candidates.causes())
        if not self.chunk_task:
            return [classify("pair_filter", pick(utterances, causes.column), causes)]
        chunks, columns, present = computed_once(candidates.chunks(self.chunk_size))
        members = pick(utterances, columns)  # [rows, width, slots, chunk size, size]; the emotion is the query
        affinity = jnp.einsum("rwsmd,rwd->rwsm", members, utterances)
        weights = computed_once(jax.nn.softmax(jnp.where(present, affinity, -1e9)))
        of_chunks = classify("chunk_filter", weighted_sum(weights, members), chunks)
        decision = take_slots(of_chunks[0] > 0, causes.rank // self.chunk_size - chunks.rank[..., :1])
        return [classify("pair_filter", pick(utterances, causes.column), causes, decision.astype(float)), of_chunks]

    def _positions(self, slots: Slots, reach: int) -> tuple[Array, Array | None]:
        """The position embeddings that may be needed, and each slot's row of them."""
        table = self.position_scale * fixed_embeddings(_POSITIONS, self.position_size)
        _, width, count = slots.mask.shape
        if self.position == "rank":
            return jnp.asarray(table[np.arange(count) % _POSITIONS]), None
        if self.position == "distance":
            place = slots.column - jnp.arange(width)[:, None] + reach
            return jnp.asarray(table[offsets(reach) % _POSITIONS]), place * slots.mask
        return jnp.asarray(table[:width]), slots.rank % _POSITIONS * slots.mask

    def loss(self, batch: Batch, noise: Noise) -> Array:
        """Equation 7."""
        tasks = zip(self(batch, Candidates(batch.turns), noise), (self.pair_rate, self.chunk_rate), strict=False)
        return jnp.stack([binary_loss(logits, slots.target, slots.mask, rate) for (logits, slots), rate in tasks]).sum()

    def scores(self, batch: Batch) -> Scores:
        candidates, considered = Candidates(batch.turns), candidate_pairs(batch.turns)
        pair = candidates.to_band(jax.nn.sigmoid(self(batch, candidates)[0][0]))
        return Scores(pair=pair * considered, considered=considered)
