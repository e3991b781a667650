"""Our model: one speaker-aware network that names each turn's emotion and gives each pair a probability."""

from pathlib import Path
from typing import ClassVar, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from ecpec_jax.batching.batch import Batch, Turns
from ecpec_jax.batching.examples import Scores
from ecpec_jax.errors import EcpecError
from ecpec_jax.feeds.base import Feed
from ecpec_jax.feeds.contextual import ContextualFeed
from ecpec_jax.layers.adapted import AdaptedLayers
from ecpec_jax.layers.band import band, band_mask
from ecpec_jax.layers.dropout import Dropout, Noise
from ecpec_jax.layers.linear import Linear, uniform
from ecpec_jax.layers.losses import binary_loss, masked_mean
from ecpec_jax.layers.lstm import BiLstm
from ecpec_jax.models.stage import Stage, Training
from ecpec_jax.text.hub import DEFAULT_ENCODERS, Pretrained


class Logits(NamedTuple):
    category: Array  # [rows, width, 1 + labels], neutral first
    cause: Array  # [rows, width]
    pair: Array  # [rows, width, band], given that the turn is emotional


def speaker_relation(turns: Turns, reach: int) -> Array:
    """[rows, width, band]: 1 for the same speaker, 2 for another, 0 where either is unknown."""
    mine, theirs = turns.speaker[..., None], band(turns.speaker, reach)
    return jnp.where(band_mask(turns, reach) & (mine > 0) & (theirs > 0), 1 + (mine != theirs), 0)


class Head(nn.Module):
    categories: int
    hidden: int
    pair_hidden: int
    dropout: float

    @nn.compact
    def __call__(self, features: Array, turns: Turns, noise: Noise) -> Logits:
        """features [rows, width, layers, size]: each turn's mean token in several encoder layers."""

        def drop(inputs: Array) -> Array:
            return Dropout(self.dropout)(inputs, noise)

        features = jax.nn.standardize(features.astype(jnp.float32))
        # The factors on `mix` and `relations` let these few numbers move as fast as the matrices do.
        mix = jax.nn.softmax(10 * self.param("mix", nn.initializers.zeros, features.shape[2:3]))
        mixed = (features * mix[:, None]).sum(axis=2)
        changes = jax.nn.one_hot(speaker_relation(turns, 2), 3).reshape(*turns.mask.shape, -1)
        own = nn.gelu(Linear(self.hidden, name="input")(jnp.concatenate([drop(mixed), changes], axis=-1)))
        states = drop(own + BiLstm(self.hidden // 2, name="lstm")(drop(own), turns.conversation))

        reach, size = turns.reach, self.pair_hidden
        as_emotion, query = jnp.split(Linear(2 * size, name="as_emotion")(states), 2, axis=-1)
        as_cause, key = jnp.split(band(Linear(2 * size, name="as_cause")(states), reach), 2, axis=-1)
        relations = 3 * self.param("relations", uniform(0.5), (2 * reach + 1, 3, size))
        relation = jnp.einsum("rwbk,bks->rwbs", jax.nn.one_hot(speaker_relation(turns, reach), 3), relations)
        pairs = nn.gelu(as_emotion[:, :, None] + as_cause + query[:, :, None] * key + relation)
        return Logits(
            category=Linear(self.categories, name="category")(states),
            cause=Linear(1, name="cause")(states)[..., 0],
            pair=Linear(1, name="pair")(pairs)[..., 0],
        )


class Unified(Stage):
    encoder: str = "base"  # a name on the hub, a folder, or "base" or "large" for the language's own
    row_tokens: int = 256
    context_tokens: int = 64  # of earlier turns, read again at the start of a row
    tuned_layers: int = 6  # the top layers that get adapters; 0: a frozen encoder
    tune_large: bool = False  # an encoder of over 12 layers stays frozen without this: a CPU takes hours to tune it
    adapter_rank: int = 16
    encoder_dropout: float = 0.1
    mixed_layers: int = 6  # the top layers whose outputs the head mixes
    speakers: bool = True  # False: who speaks is hidden from the encoder and the head
    window: int = 8
    hidden: int = 256
    pair_hidden: int = 128
    dropout: float = 0.2
    cause_weight: float = 0.5  # of finding the causes, a side task
    pair_weight: float = 4.0
    precision: str = "auto"

    training: ClassVar[Training] = Training(epochs=3, batch_size=8, learning_rate=1e-3, clip_norm=1.0, warmup=0.06)
    names_emotions: ClassVar[bool] = True
    calibrated: ClassVar[bool] = True

    def open_feed(self, language: str, saved: Path | None = None) -> Feed:
        if self.window < 1 or self.hidden % 2:
            raise EcpecError("the unified model needs a model.window of at least 1 and an even model.hidden")
        encoder = Pretrained(DEFAULT_ENCODERS.get(self.encoder, {}).get(language, self.encoder))
        tunes = self.tune_large or encoder.architecture["layers"] <= 12
        layers = (self.tuned_layers if tunes else 0, self.mixed_layers)
        return ContextualFeed(encoder, self.row_tokens, self.context_tokens, *layers, self.precision, self.speakers)

    @nn.compact
    def __call__(self, batch: Batch, noise: Noise = None) -> Logits:
        features = batch.turns.features
        if features is None:  # else the feed has run every layer
            assert self.architecture is not None
            settings = (self.adapter_rank, self.mixed_layers, self.precision, self.encoder_dropout)
            features = AdaptedLayers(self.architecture, *settings, name="adapters")(
                self.constant("layers"), batch, noise
            )
        head = Head(1 + len(self.labels), self.hidden, self.pair_hidden, self.dropout, name="head")
        return head(features, batch.turns, noise)

    def loss(self, batch: Batch, noise: Noise) -> Array:
        turns, logits = batch.turns, self(batch, noise)
        gold_rows = band_mask(turns, turns.reach) & (turns.emotion > 0)[..., None]
        target = jax.nn.one_hot(turns.emotion, 1 + len(self.labels))
        return (
            masked_mean(-(jax.nn.log_softmax(logits.category) * target).sum(-1), turns.mask)
            + self.cause_weight * binary_loss(logits.cause, turns.is_cause, turns.mask)
            + self.pair_weight * binary_loss(logits.pair, turns.pairs, gold_rows)
        )

    def scores(self, batch: Batch) -> Scores:
        """A pair scores P(emotional) * P(cause | emotional)."""
        logits, considered = self(batch), band_mask(batch.turns, batch.turns.reach)
        emotion = jax.nn.softmax(logits.category)[..., 1:].sum(-1)
        given = jax.nn.sigmoid(logits.pair) * considered
        return Scores(
            emotion=emotion,
            pair=emotion[..., None] * given,
            considered=considered,
            category=jax.nn.softmax(logits.category[..., 1:]),
            pair_given_emotion=given,
        )
