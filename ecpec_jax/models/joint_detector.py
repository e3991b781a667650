"""ECPEC's first step (Li et al., 2022): Joint-GCN, Joint-Xatt and Indep."""

import dataclasses
from typing import ClassVar, Literal

import flax.linen as nn
import jax.numpy as jnp
from jax import Array

from ecpec_jax.batching.batch import Batch
from ecpec_jax.layers.band import band, band_mask
from ecpec_jax.layers.dropout import Dropout, Noise
from ecpec_jax.layers.linear import Linear, TwoWaySoftmax
from ecpec_jax.layers.lstm import BiLstm, continues
from ecpec_jax.layers.pooling import sum_tokens
from ecpec_jax.layers.sharing import CrossAttention, RelationalConvolution
from ecpec_jax.models.detector import Detector, detection_loss
from ecpec_jax.models.stage import Training, WordStage


class EcpecStage(WordStage):
    """The input and optimiser that both of the paper's steps use."""

    vector_size: int = 100
    max_words: int = 20
    punctuation: bool = False
    word_hidden: int = 50
    dropout: float = 0.4

    training: ClassVar[Training] = Training(epochs=30, batch_size=1, learning_rate=1e-3, weight_decay=1e-4)
    release: ClassVar[str | None] = "jointec"


class JointDetector(EcpecStage, Detector):
    sharing: Literal["gcn", "attention", "none"] = "gcn"
    hidden: int = 100  # of each direction of a task's LSTM
    graph_window: int = 10
    graph_size: int = 200
    lambda_emotion: float = 0.7

    loss_weights: ClassVar[tuple[str, ...]] = ("lambda_emotion",)
    # ConvECPE has 120 conversations to train on. With a thousand, full decay zeroes the word LSTM before it learns.
    training: ClassVar[Training] = dataclasses.replace(EcpecStage.training, decay_steps=120)

    @property
    def quadratic(self) -> bool:
        return self.sharing == "attention"

    @nn.compact
    def __call__(self, batch: Batch, noise: Noise = None) -> tuple[Array, Array]:
        turns = batch.turns
        utterances = self._utterances(batch, noise)
        # At a conversation's edges, an utterance is its own neighbour.
        around = jnp.where(band_mask(turns, 1)[..., None], band(utterances, 1), utterances[:, :, None])

        def in_context(task: str) -> Array:
            compose = Linear(utterances.shape[-1], self.precision, name=f"{task}_composition")
            forward, backward = (
                Dropout(self.dropout)(nn.relu(compose(jnp.concatenate([around[:, :, side], utterances], -1))), noise)
                for side in (0, 2)
            )
            return BiLstm(self.hidden, self.precision, name=f"{task}_lstm")(forward, turns.conversation, backward)

        emotion, cause = in_context("emotion"), in_context("cause")
        outputs = [TwoWaySoftmax(name=f"{task}_output") for task in ("emotion", "cause")]
        if self.sharing == "gcn":
            convolution = RelationalConvolution(self.graph_size, self.graph_window, self.precision, name="gcn")
            return convolution(emotion, cause, turns, outputs)
        if self.sharing == "attention":
            emotion, cause = (
                CrossAttention(name="emotion_attention")(emotion, cause, turns),
                CrossAttention(name="cause_attention")(cause, emotion, turns),
            )
        return outputs[0](emotion), outputs[1](cause)

    def _utterances(self, batch: Batch, noise: Noise) -> Array:
        """[rows, width, 2 * word_hidden]: the last state of each direction of the two-layer word LSTM."""
        states, sequence = self.word_vectors(batch, noise), batch.tokens.sequence
        for layer in range(2):
            states = BiLstm(self.word_hidden, self.precision, name=f"words_{layer}")(states, sequence)
        is_final = ~jnp.stack([continues(sequence, reverse=True), continues(sequence)], axis=-1)
        return sum_tokens(states * jnp.repeat(is_final, self.word_hidden, axis=-1), batch)

    def loss(self, batch: Batch, noise: Noise) -> Array:
        """Equation 4."""
        emotion, cause = self(batch, noise)
        return detection_loss(emotion, cause, batch.turns, self.lambda_emotion, 1 - self.lambda_emotion)
