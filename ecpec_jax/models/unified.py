"""Our model: one speaker-aware network that names each turn's emotion and gives each pair a probability."""

from pathlib import Path
from typing import ClassVar, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from ecpec_jax.batching.batch import Batch, Turns
from ecpec_jax.batching.examples import Scores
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
    emotion_inputs: bool
    row_interaction: bool

    @nn.compact
    def __call__(self, features: Array, turns: Turns, noise: Noise) -> Logits:
        """features [rows, width, layers, size]: each turn's standardised mean token in several encoder layers."""

        def drop(inputs: Array) -> Array:
            return Dropout(self.dropout)(inputs, noise)

        mix = jax.nn.softmax(10 * self.param("mix", nn.initializers.zeros, features.shape[2:3]))
        mixed = sum(mix[layer] * features[:, :, layer] for layer in range(features.shape[2]))
        changes = jax.nn.one_hot(speaker_relation(turns, 2), 3).reshape(*turns.mask.shape, -1)
        own = nn.gelu(Linear(self.hidden, name="input")(jnp.concatenate([drop(mixed), changes], axis=-1)))
        states = drop(own + BiLstm(self.hidden // 2, name="lstm")(drop(own), turns.conversation))
        category = Linear(self.categories, name="category")(states)
        cause = Linear(1, name="cause")(states)[..., 0]

        if self.emotion_inputs:
            embedding = self.param("category_embedding", uniform(1.0), (self.categories, self.hidden))
            states += jax.lax.stop_gradient(jax.nn.softmax(category)) @ embedding
        reach, size = turns.reach, self.pair_hidden
        as_emotion, query = jnp.split(Linear(2 * size, name="as_emotion")(states), 2, axis=-1)
        as_cause, key = jnp.split(band(Linear(2 * size, name="as_cause")(states), reach), 2, axis=-1)
        relations = self.param("relations", uniform(0.5), (2 * reach + 1, 3, size))
        relation = jnp.einsum("rwbk,bks->rwbs", jax.nn.one_hot(speaker_relation(turns, reach), 3), relations)
        pairs = nn.gelu(as_emotion[:, :, None] + as_cause + query[:, :, None] * key + 3 * relation)
        pair = Linear(1, name="pair")(pairs)[..., 0]
        if self.row_interaction:  # a second look at each pair, beside the likeliest causes of the same emotion
            rivals = (jax.nn.softmax(pair, where=band_mask(turns, reach))[..., None] * pairs).sum(axis=2)
            second = nn.gelu(Linear(size, name="again")(pairs) + Linear(size, name="rivals")(rivals)[:, :, None])
            pair += Linear(1, name="revision")(second)[..., 0]
        return Logits(category, cause, pair)


class Unified(Stage):
    encoder: str = ""  # a name on the hub, or a folder; empty: by language
    row_tokens: int = 256
    context_tokens: int = 64  # of earlier turns, read again at the start of a row
    tuned_layers: int = 6  # the top layers that get adapters; 0: a frozen encoder
    adapter_rank: int = 16
    encoder_dropout: float = 0.1
    mixed_layers: int = 6
    window: int = 8
    heads: int = 1  # trained side by side, their probabilities averaged
    hidden: int = 256
    pair_hidden: int = 128
    dropout: float = 0.2
    emotion_inputs: bool = True
    row_interaction: bool = True
    cause_weight: float = 0.5
    pair_weight: float = 4.0
    precision: str = "auto"

    training: ClassVar[Training] = Training(
        epochs=4, batch_size=8, learning_rate=1e-3, clip_norm=1.0, warmup=0.06, average=0.0
    )
    names_emotions: ClassVar[bool] = True
    calibrated: ClassVar[bool] = True

    def open_feed(self, language: str, saved: Path | None = None) -> Feed:
        encoder = Pretrained(self.encoder or DEFAULT_ENCODERS[language])
        return ContextualFeed(
            encoder, self.row_tokens, self.context_tokens, self.tuned_layers, self.mixed_layers, self.precision
        )

    @nn.compact
    def __call__(self, batch: Batch, noise: Noise = None) -> list[Logits]:
        features = batch.turns.features
        if features is None:
            assert self.architecture is not None
            tuned = AdaptedLayers(
                self.architecture,
                self.adapter_rank,
                self.mixed_layers,
                self.precision,
                self.encoder_dropout,
                name="adapters",
            )
            features = tuned(self.constant("layers"), batch, noise)
        features = jax.nn.standardize(features.astype(jnp.float32))
        sizes = (1 + len(self.labels), self.hidden, self.pair_hidden)
        return [
            Head(*sizes, self.dropout, self.emotion_inputs, self.row_interaction, name=f"head_{number}")(
                features, batch.turns, noise
            )
            for number in range(self.heads)
        ]

    def loss(self, batch: Batch, noise: Noise) -> Array:
        turns = batch.turns
        gold_rows = band_mask(turns, turns.reach) & (turns.emotion > 0)[..., None]
        target = jax.nn.one_hot(turns.emotion, 1 + len(self.labels))
        losses = [
            masked_mean(-(jax.nn.log_softmax(head.category) * target).sum(-1), turns.mask)
            + self.cause_weight * binary_loss(head.cause, turns.is_cause, turns.mask)
            + self.pair_weight * binary_loss(head.pair, turns.pairs, gold_rows)
            for head in self(batch, noise)
        ]
        return jnp.stack(losses).mean()

    def scores(self, batch: Batch) -> Scores:
        heads = self(batch)
        considered = band_mask(batch.turns, batch.turns.reach)
        category = jnp.stack([jax.nn.softmax(head.category) for head in heads]).mean(axis=0)
        given = jnp.stack([jax.nn.sigmoid(head.pair) for head in heads]).mean(axis=0) * considered
        emotion = category[..., 1:].sum(-1)
        return Scores(
            emotion=emotion,
            pair=emotion[..., None] * given,
            considered=considered,
            category=category[..., 1:] / jnp.maximum(emotion[..., None], 1e-30),
            pair_given_emotion=given,
        )
