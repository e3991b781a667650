"""What the trainer and the predictor ask of a model. A system is one stage, or two in a row."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

import flax.linen as nn
import numpy as np
from jax import Array

from ecpec_jax import runtime
from ecpec_jax.batching.batch import Batch
from ecpec_jax.batching.examples import Example, Scores
from ecpec_jax.feeds.base import Feed
from ecpec_jax.feeds.words import WordFeed
from ecpec_jax.layers.dropout import Dropout, Noise
from ecpec_jax.layers.linear import computed_once
from ecpec_jax.layers.transformer import Architecture
from ecpec_jax.text import vectors


@dataclasses.dataclass(frozen=True)
class Training:
    """The keys of `config.train` whose defaults differ from model to model."""

    epochs: int = 15
    batch_size: int = 32
    learning_rate: float = 0.005
    weight_decay: float = 0.0  # added to the gradient, as PyTorch's Adam does
    decay_steps: int = 0  # an epoch of more steps spreads the weight decay of this many over them all; 0: no limit
    clip_norm: float = 0.0  # 0: no clipping
    warmup: float = 0.0  # the share of steps over which the rate rises, to fall linearly after; 0: a constant rate
    average: float = 0.0  # how many epochs a moving average of the weights spans; 0: none


class Stage(nn.Module):
    """A Linen module with a loss and scores. Its fields, but for the first two, are its config keys."""

    labels: tuple[str, ...] = ()  # the emotion categories, for a stage that names them
    architecture: Architecture | None = None  # set by an encoder's feed

    training: ClassVar[Training] = Training()
    step: ClassVar[int] = 1  # 2: it chooses among the emotions and causes that another stage found
    finds_pairs: ClassVar[bool] = True  # False: its epoch is chosen by the mean F1 of emotions and causes
    names_emotions: ClassVar[bool] = False
    calibrated: ClassVar[bool] = False  # True: pair scores and their threshold are always fitted on validation data
    needs_labels: ClassVar[bool] = False  # True: it reads the gold labels, so its scores are an upper bound
    loss_weights: ClassVar[tuple[str, ...]] = ()  # fields that only scale a loss: a sweep of them compiles once
    release: ClassVar[str | None] = None  # whose protocol its as-published score follows

    @property
    def reach(self) -> int | None:
        """How many turns apart an emotion and its cause may be; None for any number."""
        return getattr(self, "window", 0) or None

    @property
    def band_reach(self) -> int | None:
        """The reach of the band in its batches: a stage that finds no pairs needs none."""
        return self.reach if self.finds_pairs else 0

    @property
    def quadratic(self) -> bool:
        """Whether its cost grows with the square of a conversation's length."""
        return self.band_reach is None

    def fits_threshold(self, corpora: Sequence[str]) -> bool:
        """Whether a run on these corpora (none, for a user's files) chooses its threshold on validation data."""
        # The ECPE papers' 0.5 suits their documents. A conversation has so many false candidates that none passes it.
        return self.calibrated or (self.finds_pairs and self.release == "ecpe" and list(corpora) != ["ecpe_zh"])

    def open_feed(self, language: str, saved: Path | None = None) -> Feed:
        """`saved` is the file that the feed's `save` wrote, when a trained model is loaded."""
        return Feed()

    def priors(self, examples: Sequence[Example]) -> dict[str, np.ndarray]:
        """Statistics of the training set, which the loss reads back with `constant`."""
        return {}

    def constant(self, name: str) -> Any:
        return self.get_variable("frozen", name)

    def loss(self, batch: Batch, noise: Noise) -> Array:
        raise NotImplementedError

    def scores(self, batch: Batch) -> Scores:
        raise NotImplementedError


class WordStage(Stage):
    """A stage that reads frozen word vectors."""

    vectors: str = ""  # a GloVe or word2vec text file, or an encoder to derive vectors from; empty: by language
    vector_size: int = 200  # of derived vectors
    vector_scale: float = 0.5  # their standard deviation
    max_words: int = 48  # the rest of a turn is not read
    punctuation: bool = True  # whether marks count as words
    dropout: float = 0.0  # on the word vectors
    precision: str = "auto"

    @nn.nowrap
    def word_vectors(self, batch: Batch, noise: Noise) -> Array:
        """[token rows, width, size], after dropout."""
        return computed_once(Dropout(self.dropout)(batch.tokens.values, noise))

    def open_feed(self, language: str, saved: Path | None = None) -> Feed:
        if saved is not None:
            found = vectors.WordVectors.load(saved)
        elif Path(self.vectors).is_file():
            found = vectors.read_vectors(Path(self.vectors))
        else:
            source = self.vectors or vectors.DEFAULT_SOURCES[language]
            found = vectors.derive_vectors(source, self.vector_size, self.vector_scale, runtime.cache_folder("vectors"))
        return WordFeed(found, self.max_words, self.punctuation, getattr(self, "teacher_forcing", 0.0))
