"""What every stage must do. A new name in `models.STAGES` is held to it with no more code."""

from typing import NamedTuple

import jax
import numpy as np
import optax
import pytest

from ecpec_jax import runtime
from ecpec_jax.batching.examples import label_example
from ecpec_jax.batching.packing import lay_out
from ecpec_jax.evaluation.decoding import decode
from ecpec_jax.models import STAGES
from ecpec_jax.models.stage import Training
from ecpec_jax.storage import System, load_system, save_system
from ecpec_jax.training import update
from ecpec_jax.training.loop import Split, Trainer, evaluate
from tests.support.stages import assert_same_scores, first_step, measure, open_step
from tests.support.tiny import conversation

CASES = {name: (name, {}) for name in STAGES if name != "unified"}
CASES |= {"unified_frozen": ("unified", {"tuned_layers": 0}), "unified_tuned": ("unified", {"tuned_layers": 2})}

TINY = [
    conversation("a", "well here", "we lost the bag", ("furious today", "anger", 2), "do not know", "the train"),
    conversation("b", ("delighted", "joy", 1, 3), "it is", "we won it"),
    conversation("c", "bag broke", "here today", ("is furious", "anger", 1), "well well"),
]
EDGES = {
    "one turn": conversation("1", ("furious", "anger", 1)),
    "no emotion": conversation("2", "the bag", "well"),
    "no cause": conversation("3", ("delighted", "joy"), "here"),
    "no candidate in the window": conversation("4", "lost", "it", "is", "the", ("furious", "anger", 1)),
    "some empty turns": conversation("5", "", ("furious", "anger", 1), " ", "?!"),
    "only empty turns": conversation("6", "", ""),
}


def candidates(step, conversations, false_causes=False):
    """For a second step: the gold emotions and causes, or with every turn as a cause, so that it has some to reject."""
    if step.stage.step == 1:
        return None
    gold = [label_example(each, ()).gold_candidates.T for each in conversations]
    return [first_step(emotion, cause | false_causes, seed) for seed, (emotion, cause) in enumerate(gold)]


class Trained(NamedTuple):
    step: object
    section: dict
    split: Split
    scores: list
    trainer: Trainer = None  # the gold labels have nothing to train
    first_params: dict = {}
    losses: list = []


@pytest.fixture(scope="module", params=CASES)
def trained(request, encoder):
    name, changes = CASES[request.param]
    step, section = open_step(name, encoder, **changes)
    previous = candidates(step, TINY, false_causes=True)
    split = Split(TINY, step.dataset(TINY, previous), previous)
    if step.stage.needs_labels:
        return Trained(step, section, split, step.score(split.dataset))
    trainer = Trainer(step, split.dataset, Training(epochs=120, learning_rate=0.01, clip_norm=1.0), seed=0)
    first_params = jax.tree.map(np.array, trainer.state.params)
    losses = [loss for epoch in range(trainer.training.epochs) for loss in trainer.run_epoch(epoch)]
    step.params = trainer.state.weights
    return Trained(step, section, split, step.score(split.dataset, previous), trainer, first_params, losses)


def test_it_overfits_a_tiny_set(trained):
    metrics = evaluate(trained.step, trained.split)[1]
    for task in ["pair"] if trained.step.stage.finds_pairs else ["emotion", "cause"]:
        assert metrics[task]["f1"] == 100, task


def test_every_parameter_gets_a_finite_gradient(trained):
    if trained.step.stage.needs_labels:
        assert not trained.step.params
        return
    squared_gradients = optax.tree.get(trained.trainer.state.moments, "nu")
    for path, leaf in jax.tree.leaves_with_path(jax.device_get(squared_gradients)):
        assert np.isfinite(leaf).all() and leaf.any(), jax.tree_util.keystr(path)


def test_a_batch_equals_its_conversations_alone(trained):
    step, previous = trained.step, trained.split.previous
    for number, each in enumerate(TINY):
        own = previous and [previous[number]]
        assert_same_scores(step.score(step.dataset([each], own), own), [trained.scores[number]])


def test_padding_changes_neither_scores_nor_loss(trained):
    step, dataset, trainer = trained.step, trained.split.dataset, trained.trainer
    priors = trainer.frozen if trainer else {}
    padded = dataset.merge(measure(step, step.params, priors, dataset, dataset.examples)[1])
    assert_same_scores(padded, step.score(dataset))
    if trainer:
        loss, _ = measure(step, trained.first_params, priors, dataset, trainer.plan[0][0].examples)
        assert loss == pytest.approx(trained.losses[0], rel=1e-4)


def test_saved_and_loaded_it_gives_the_same_scores(trained, tmp_path):
    save_system(System([trained.step], "en", ["Latin"]), [trained.section], tmp_path)
    (loaded,), previous = load_system(tmp_path).steps, trained.split.previous
    # Loading folds the adapters into the encoder, whose outputs are then kept in float16.
    tolerance = 5e-3 if "adapters" in trained.step.params else 0
    assert_same_scores(loaded.score(loaded.dataset(TINY, previous), previous), trained.scores, tolerance)


def test_edge_conversations_are_scored(trained):
    step = trained.step
    for edge, each in EDGES.items():
        previous = candidates(step, [each])
        (scores,) = step.paired(step.score(step.dataset([each], previous), previous))
        assert all(np.isfinite(values).all() for values in scores if values is not None), edge
        predicted = decode(each, scores, step.decision, step.stage.labels)
        reach = step.stage.reach or len(each)
        assert all(1 <= cause <= len(each) and abs(turn - cause) <= reach for turn, cause in predicted.links), edge
        if previous and edge in ("no emotion", "no cause"):
            assert not scores.considered.any() and not predicted.links, edge


def test_edge_conversations_train_with_finite_gradients(trained):
    step, trainer = trained.step, trained.trainer
    if trainer is None:
        pytest.skip("the gold labels are not trained")
    shape, now = trainer.plan[0][0].shape, update.controls(trainer.training, 0, 0, 1, trainer.loss_weights)
    for edge, each in EDGES.items():
        dataset = step.dataset([each], candidates(step, [each]))
        layout = lay_out(dataset.examples[:3], shape.turn_width, shape.token_width)._replace(shape=shape)
        state = runtime.replicate(jax.tree.map(np.array, trainer.state))  # the update takes over its input
        result = update.update(
            trainer.shared_stage, trainer.direction, state, trainer.frozen, step.batch(layout, dataset), now
        )
        assert all(np.isfinite(leaf).all() for leaf in jax.tree.leaves(jax.device_get(result))), edge


def test_other_candidates_and_texts_compile_nothing(trained, caplog):
    step, shorter = trained.step, TINY[:0:-1]
    previous = candidates(step, shorter)
    dataset = step.dataset(shorter, previous)
    with jax.log_compiles():
        step.score(dataset, previous)
        assert "Compiling" not in caplog.text
        jax.jit(lambda x: x + 1).lower(0)
        assert "Compiling" in caplog.text, "this JAX words its log differently"
