"""The feed that reads no text, which the others extend, and the dataset that a feed makes."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from ecpec_jax.batching.examples import Example, Scores, label_example
from ecpec_jax.data.record import Conversation
from ecpec_jax.errors import EcpecError

Previous = Sequence[Scores] | None  # a first step's scores, one for each conversation


@dataclass
class Dataset:
    """One example a conversation."""

    examples: Sequence[Example]
    token_width: int = 0
    table: np.ndarray | None = None  # a vector for each token id

    batch_tokens: ClassVar[int] = 8192  # a device's share of a batch in prediction

    def visit(self, rng: np.random.Generator) -> Sequence[Example]:
        """The examples of one training epoch."""
        return self.examples

    def merge(self, scores: list[Scores]) -> list[Scores]:
        """From a score for each example to one for each conversation."""
        return scores


class Feed:
    def dataset(self, conversations: Sequence[Conversation], labels: Sequence[str], previous: Previous) -> Dataset:
        earlier: Sequence[Scores | None] = previous or [None] * len(conversations)
        return Dataset([label_example(each, labels, seen) for each, seen in zip(conversations, earlier, strict=True)])

    def fields(self) -> dict[str, Any]:
        """The fields of the stage that only the feed knows."""
        return {}

    def frozen(self) -> dict[str, Any]:
        """Weights that the stage uses and does not train."""
        return {}

    def pretrained(self, params: dict[str, Any]) -> dict[str, Any]:
        """The parameters to start from, given fresh ones."""
        return params

    def ready_to_predict(self, params: dict[str, Any]) -> None:
        """Called on a loaded model, which will not be trained."""

    def resume_remembering(self) -> None:
        """Lets a loaded model share what training computed, where its outputs are the same."""

    def describe(self) -> dict[str, Any]:
        """What the results record of the feed. A model loads only if its feed gives the same `fingerprint`."""
        return {}

    def save(self, path: Path) -> None:
        """Writes whatever a later process needs to read text in the same way."""


class FirstStepFeed(Feed):
    """Each turn as the features that the first step made of it."""

    def dataset(self, conversations: Sequence[Conversation], labels: Sequence[str], previous: Previous) -> Dataset:
        if not previous or previous[0].features is None:
            raise EcpecError("this second step reads the clause features of mtnecp, so model.name must be mtnecp")
        examples = super().dataset(conversations, labels, previous).examples
        return Dataset([each._replace(features=seen.features) for each, seen in zip(examples, previous, strict=True)])
