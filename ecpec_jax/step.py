"""A stage with its feed and weights: what training produces and prediction runs."""

import functools
import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import jax
from tqdm.auto import tqdm

from ecpec_jax import runtime
from ecpec_jax.batching.batch import Batch, collate, split_scores
from ecpec_jax.batching.examples import Scores
from ecpec_jax.batching.packing import Layout, ShapePool
from ecpec_jax.data.record import Conversation
from ecpec_jax.errors import EcpecError
from ecpec_jax.evaluation.calibration import Decision
from ecpec_jax.evaluation.decoding import pair_all
from ecpec_jax.feeds.base import Dataset, Feed, Previous
from ecpec_jax.models.stage import Stage

MAX_TURNS_WITHOUT_WINDOW = 500  # such a model relates every two turns, at a cost that grows with their square
_BATCH_TURNS = 1024


@functools.partial(runtime.StageProgram, static_argnums=0)
def _score_batch(stage: Stage, variables: Any, batch: Batch) -> Any:
    return runtime.everywhere(stage.apply(variables, batch, method="scores"))


@dataclass
class Step:
    name: str  # in `models.STAGES`
    stage: Stage
    feed: Feed
    params: Any = field(default_factory=dict)
    decision: Decision = Decision()
    decision_given_emotions: Decision = Decision()
    shapes: ShapePool = field(default_factory=ShapePool)

    @classmethod
    def open(cls, name: str, stage: Stage, labels: Sequence[str], feed: Feed) -> "Step":
        fields = {"labels": tuple(labels) if stage.names_emotions else (), **feed.fields()}
        if hasattr(stage, "precision"):
            fields["precision"] = runtime.resolve_precision(stage.precision)
        return cls(name, stage.clone(**fields), feed)

    @functools.cached_property
    def frozen(self) -> dict[str, Any]:
        return self.feed.frozen()

    def dataset(self, conversations: Sequence[Conversation], previous: Previous = None) -> Dataset:
        return self.feed.dataset(conversations, self.stage.labels, previous)

    def batch(self, layout: Layout, dataset: Dataset) -> Batch:
        layout = layout._replace(shape=layout.shape.for_devices(jax.device_count()))
        return runtime.split_rows(collate(layout, self.stage.band_reach, dataset.table))

    def score(self, dataset: Dataset, previous: Previous = None) -> list[Scores]:
        """Each conversation's scores. A second step's emotions and causes are those of the first."""
        variables = {"params": self.params, "frozen": self.frozen}
        budgets = (budget * jax.device_count() for budget in (dataset.batch_tokens, _BATCH_TURNS))
        plan = list(self.shapes.plan(dataset.examples, dataset.token_width, *budgets))
        # Shown on a terminal, and only for a pass as long as BERT's over every pair.
        bar = tqdm(total=len(plan), desc="scoring", unit="batch", delay=15, leave=False, disable=None)

        def score_batch(planned: tuple[list[int], Layout]) -> list[tuple[int, Scores]]:
            indices, layout = planned
            scores = jax.device_get(_score_batch(self.stage, variables, self.batch(layout, dataset)))
            bar.update()
            return list(zip(indices, split_scores(scores, layout), strict=True))

        with bar:
            found = dict(itertools.chain.from_iterable(runtime.side_by_side(score_batch, plan)))
        scores = dataset.merge([found[index] for index in range(len(found))])
        if previous is None:
            return scores
        return [s._replace(emotion=p.emotion, cause=p.cause) for s, p in zip(scores, previous, strict=True)]

    def paired(self, scores: Sequence[Scores]) -> list[Scores]:
        """The scores with pairs, even where the stage filters none. Emotions and causes alone are all paired."""
        return [pair_all(each, self.stage.reach) if each.pair is None else each for each in scores]


def check_length(conversations: Sequence[Conversation], stages: Sequence[Stage]) -> None:
    if not any(stage.quadratic for stage in stages) and stages[-1].finds_pairs:
        return
    for conversation in conversations:
        if len(conversation) > MAX_TURNS_WITHOUT_WINDOW:
            raise EcpecError(
                f"conversation {conversation.id!r} has {len(conversation):,} turns, and a model without a window takes "
                f"at most {MAX_TURNS_WITHOUT_WINDOW}: split it, or use a model with one, such as unified"
            )
