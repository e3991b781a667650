"""Stages at tiny sizes, and one program that gives a stage's loss and scores."""

import functools

import jax
import numpy as np

from ecpec_jax import runtime
from ecpec_jax.batching.batch import split_scores
from ecpec_jax.batching.examples import Scores
from ecpec_jax.batching.packing import lay_out
from ecpec_jax.config import build_stage, settings_of
from ecpec_jax.models import STAGES
from ecpec_jax.step import Step
from tests.support.tiny import FEELINGS

# Sizes differ from each other, so that a mixed-up axis cannot go unseen.
_SIZES = {
    "hidden": 12,
    "word_hidden": 5,
    "pair_hidden": 9,
    "graph_size": 7,
    "distance_size": 4,
    "position_size": 3,
    "vector_size": 8,
    "max_words": 6,
    "max_tokens": 16,
    "row_tokens": 32,
    "context_tokens": 8,
    "adapter_rank": 2,
    "graph_window": 2,
    "emotion_radius": 2,
    "precision": "float32",
}


def tiny_settings(name, encoder):
    """Those of a stage's config keys that make it tiny."""
    defaults = settings_of(STAGES[name])
    wanted = {**_SIZES, "encoder": str(encoder), "vectors": str(encoder), "window": min(defaults.get("window", 0), 2)}
    return {key: value for key, value in wanted.items() if key in defaults}


def open_step(name, encoder, **changes):
    """A tiny step without dropout or weights, and the config section that describes it."""
    runtime.configure()
    no_dropout = {key: 0.0 for key in settings_of(STAGES[name]) if key.endswith("dropout")}
    section = {"name": name, **tiny_settings(name, encoder), **no_dropout, **changes}
    assert changes.keys() <= settings_of(STAGES[name]).keys()
    stage = build_stage(section)
    return Step.open(name, stage, list(FEELINGS), stage.open_feed("en")), section


def first_step(emotion, cause, seed=0):
    """What a first step would hand on, given which turns it took for emotions and causes."""
    features = np.random.default_rng(seed).normal(size=(len(emotion), 20)).astype(np.float32)
    return Scores(np.float32(emotion), np.float32(cause), features=features)


def roomy(examples, dataset):
    """A layout with spare rows and columns. Nearly every test's has the same shape, and so the same program."""
    layout = lay_out(examples, 13, dataset.token_width)
    return layout._replace(shape=layout.shape._replace(turn_rows=8, token_rows=64 * bool(layout.shape.token_rows)))


@functools.partial(jax.jit, static_argnums=0)
def _loss_and_scores(stage, variables, batch):
    loss = 0.0 if stage.needs_labels else stage.apply(variables, batch, None, method="loss")
    return loss, stage.apply(variables, batch, method="scores")


def measure(step, params, priors, dataset, examples):
    """The loss of `examples` as one roomy batch, and the scores of each."""
    layout = roomy(examples, dataset)
    variables = runtime.replicate({"params": params, "frozen": {**step.frozen, **priors}})
    loss, scores = jax.device_get(_loss_and_scores(step.stage, variables, step.batch(layout, dataset)))
    return float(loss), list(split_scores(scores, layout))


def randomised(shapes, seed=0, scale=0.4):
    """Weights of the given shapes that are large enough to matter, biases included."""
    rng = np.random.default_rng(seed)
    return jax.tree.map(lambda leaf: rng.normal(0, scale, leaf.shape).astype(np.float32), shapes)


def assert_same_scores(found, expected, tolerance=2e-5):
    for mine, theirs in zip(found, expected, strict=True):
        for name, values in theirs._asdict().items():
            if values is None:
                assert getattr(mine, name) is None, name
            else:
                np.testing.assert_allclose(np.float32(getattr(mine, name)), values, atol=tolerance, err_msg=name)
