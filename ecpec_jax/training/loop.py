"""The one trainer. It knows no model by name."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from tqdm.auto import tqdm

from ecpec_jax import runtime
from ecpec_jax.batching.examples import Scores
from ecpec_jax.batching.packing import SHARED_ROW_TURNS, Layout, deal, lay_out, share_shapes
from ecpec_jax.data.record import Conversation
from ecpec_jax.errors import EcpecError
from ecpec_jax.evaluation.decoding import choose_decision, decode, with_given_emotions
from ecpec_jax.evaluation.metrics import score, unfiltered
from ecpec_jax.evaluation.published import as_published
from ecpec_jax.feeds.base import Dataset, Previous
from ecpec_jax.models.stage import Training
from ecpec_jax.step import Step
from ecpec_jax.training import update
from ecpec_jax.training.checkpoints import Checkpoints

_MOST_SHAPES = 3
_STEPS_A_SHAPE = {False: 300, True: 100}  # by `heavy_tokens`: a shorter run does not win back another compilation

_NO_PAIRS = np.zeros((0, 1))

_copy = jax.jit(lambda tree: jax.tree.map(jnp.copy, tree))
_all_finite = jax.jit(lambda tree: jnp.stack([jnp.isfinite(leaf).all() for leaf in jax.tree.leaves(tree)]).all())


class Split(NamedTuple):
    conversations: Sequence[Conversation]
    dataset: Dataset
    previous: Previous


def evaluate(step: Step, split: Split, fit: bool = False) -> tuple[list[Scores], dict[str, Any]]:
    """A split's scores and metrics. `fit` first chooses the step's thresholds, and is for validation data only."""
    conversations = split.conversations
    scores = step.score(split.dataset, split.previous)
    # A first step is judged by its emotions and causes, so it is not made to pair them all.
    scores = step.paired(scores) if step.stage.finds_pairs else [each._replace(pair=_NO_PAIRS) for each in scores]
    if fit:
        step.decision = choose_decision(conversations, scores)
    predicted = [decode(*each, step.decision, step.stage.labels) for each in zip(conversations, scores, strict=True)]
    metrics = score(conversations, predicted)
    if scores[0].cause is not None:
        metrics["unfiltered"] = unfiltered(conversations, predicted)
    return scores, {name: each for name, each in metrics.items() if name != "pair" or step.stage.finds_pairs}


def plan_epochs(dataset: Dataset, training: Training, seed: int, heavy_tokens: bool = False) -> list[list[Layout]]:
    """Every batch of the run. Knowing them all gives the fewest shapes, and the same ones after a restart.

    With `heavy_tokens`, as in a transformer, the shapes are all spent on fitting the tokens.
    """
    epochs = []
    for epoch in range(training.epochs):
        rng = np.random.default_rng([seed, epoch])
        examples = dataset.visit(rng)
        batches = deal(examples, training.batch_size, rng)
        longest = [max(len(example.emotion) for example in batch) for batch in batches]
        # Most batches take rows of one width, and the few with a long conversation take another.
        widths = np.minimum(
            np.quantile(longest, [1] if heavy_tokens else [0.75, 1], method="higher"), SHARED_ROW_TURNS
        ).tolist()
        widths = widths if training.batch_size > 1 else []
        epochs.append(
            [
                lay_out(batch, next((width for width in widths if width >= turns), turns), dataset.token_width)
                for batch, turns in zip(batches, longest, strict=True)
            ]
        )
    layouts = [layout for epoch in epochs for layout in epoch]
    shared = iter(share_shapes(layouts, min(1 + len(layouts) // _STEPS_A_SHAPE[heavy_tokens], _MOST_SHAPES)))
    return [[next(shared) for _ in epoch] for epoch in epochs]


class Trainer:
    """A step's weights and optimiser, and its planned batches."""

    def __init__(
        self, step: Step, dataset: Dataset, training: Training, seed: int, start: Callable[[Any], Any] | None = None
    ) -> None:
        """`start` may replace some of the fresh parameters."""
        self.step, self.dataset, self.training, self.seed = step, dataset, training, seed
        self.plan = plan_epochs(dataset, training, seed, bool(step.stage.architecture and dataset.token_width))
        priors = step.stage.priors([example for layout in self.plan[0] for example in layout.examples])
        self.frozen = {**step.frozen, **runtime.replicate(priors)}
        self.loss_weights = {name: np.float32(getattr(step.stage, name)) for name in step.stage.loss_weights}
        placeholders: dict[str, Any] = dict.fromkeys(self.loss_weights, 1.0)
        self.shared_stage = step.stage.clone(**placeholders)
        decay_share = min(training.decay_steps / len(self.plan[0]), 1) or 1
        self.direction = update.optimiser(training.weight_decay * decay_share, training.clip_norm)
        params = update.fresh_params(step.stage, seed, step.frozen, step.batch(self.plan[0][0], dataset))
        params = step.feed.pretrained(params)
        params = runtime.replicate(start(params) if start else params)
        self.state = update.fresh_state(self.direction, training.average > 0, params)

    def run_epoch(self, epoch: int) -> Iterator[float]:
        """Trains through one epoch, counted from 0, and yields each batch's loss."""
        layouts, running = self.plan[epoch], []
        for number, layout in enumerate(layouts, epoch * len(layouts)):
            now = update.controls(self.training, self.seed, number, len(layouts), self.loss_weights)
            batch = self.step.batch(layout, self.dataset)
            self.state, loss = update.update(self.shared_stage, self.direction, self.state, self.frozen, batch, now)
            running.append(loss)
            if len(running) > 1:  # the next batch is built while this one runs
                yield float(running.pop(0))
        yield float(running[0])


@dataclass
class Job:
    """One stage's training, and where it reports."""

    trainer: Trainer
    valid: Split
    fits_threshold: bool
    published_test: Split | None  # scored at every epoch, for the as-published column alone
    checkpoints: Path
    checkpoint_seconds: float
    report: Callable[[list[dict[str, Any]]], None]  # given the history after each epoch
    quiet: bool = False


class Outcome(NamedTuple):
    history: list[dict[str, Any]]  # a line an epoch
    epoch: int  # chosen on validation data, from 1
    published: dict[str, Any] | None
    published_params: Any


def fit(job: Job) -> Outcome:
    """Trains, or goes on from a checkpoint, and leaves the step with the weights of its best validation epoch."""
    trainer, step = job.trainer, job.trainer.step
    kept = {name: _copy(trainer.state.weights) for name in ("valid", "published")[: 1 + bool(job.published_test)]}
    history: list[dict[str, Any]] = []
    best_scores: list[Scores] = []  # on validation data; empty if the best epoch came before a restart
    epochs, steps = trainer.training.epochs, len(trainer.plan[0])
    with Checkpoints(job.checkpoints) as checkpoints:
        if restored := checkpoints.restore((trainer.state, kept)):
            (trainer.state, kept), history = restored[0], restored[1]["history"]
            job.report(history)
        saved_at = time.monotonic()
        with tqdm(initial=len(history) * steps, total=epochs * steps, desc=step.name, disable=job.quiet) as bar:
            for epoch in range(len(history), epochs):
                line, scores = _one_epoch(job, epoch, bar)
                history.append(line)
                if _best(history, "valid") is line:
                    best_scores = scores
                for name in kept:
                    if _best(history, name) is line:
                        kept[name] = None  # let go first: BERT's weights are large
                        kept[name] = _copy(trainer.state.weights)
                bar.set_postfix_str(f"epoch {epoch + 1}, validation F1 {line['valid_merit']:.2f}")
                job.report(history)
                if epoch == epochs - 1 or runtime.agree(time.monotonic() - saved_at >= job.checkpoint_seconds):
                    checkpoints.save(epoch + 1, (trainer.state, kept), {"history": list(history)})
                    saved_at = time.monotonic()
    step.params = kept["valid"]
    if job.fits_threshold:
        _calibrate(step, job.valid.conversations, best_scores or evaluate(step, job.valid)[0])
    published = _best(history, "published") if job.published_test else None
    summary = published and {"epoch": published["epoch"], **published["published"]}
    return Outcome(history, _best(history, "valid")["epoch"], summary, kept.get("published"))


def _calibrate(step: Step, valid: Sequence[Conversation], scores: Sequence[Scores]) -> None:
    step.decision = choose_decision(valid, scores)
    if scores[0].pair_given_emotion is not None:
        given = [with_given_emotions(*each) for each in zip(scores, valid, strict=True)]
        step.decision_given_emotions = choose_decision(valid, given)


def _best(history: list[dict[str, Any]], name: str) -> dict[str, Any]:
    """Of equals the latest, which has trained longest."""
    return max(reversed(history), key=lambda line: line[f"{name}_merit"])


def _one_epoch(job: Job, epoch: int, bar: tqdm) -> tuple[dict[str, Any], list[Scores]]:
    """Gives its line of the history, and its scores on the validation split."""
    step, started = job.trainer.step, time.perf_counter()
    losses: list[float] = []
    for loss in job.trainer.run_epoch(epoch):
        if not math.isfinite(loss):
            raise EcpecError(
                f"the loss of {step.name} became {loss} in epoch {epoch + 1}, batch {len(losses) + 1}: "
                "try a lower learning rate"
            )
        losses.append(loss)
        bar.update()
    step.params = job.trainer.state.weights
    if not _all_finite(step.params):  # no loss has seen the last update
        raise EcpecError(f"the weights of {step.name} became nan in epoch {epoch + 1}: try a lower learning rate")
    scores, valid = evaluate(step, job.valid, job.fits_threshold)
    merit = valid["pair"]["f1"] if step.stage.finds_pairs else (valid["emotion"]["f1"] + valid["cause"]["f1"]) / 2
    line = {"model": step.name, "epoch": epoch + 1, "loss": float(np.mean(losses)), "valid_merit": merit}
    line |= {"valid": valid, "seconds": round(time.perf_counter() - started, 3)}
    if job.published_test and step.stage.release:
        test = job.published_test
        line["published_merit"], line["published"] = as_published(
            step.stage.release, step.stage.finds_pairs, test.conversations, *evaluate(step, test)
        )
    return line, scores
