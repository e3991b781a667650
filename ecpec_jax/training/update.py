"""The one training step."""

import functools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

from ecpec_jax import runtime
from ecpec_jax.batching.batch import Batch
from ecpec_jax.models.stage import Stage, Training


class State(NamedTuple):
    params: Any
    moments: Any  # Adam's
    average: Any  # a moving average of `params`, or None

    @property
    def weights(self) -> Any:
        """Those that are validated and kept."""
        return self.params if self.average is None else self.average


class Controls(NamedTuple):
    """What changes between steps or runs. They are inputs of the program, so runs that differ in them share it."""

    learning_rate: Any
    blend: Any  # the newest weights' share in the average
    noise: Any  # for dropout
    loss_weights: dict[str, Any]  # in place of the stage's own


def controls(training: Training, seed: int, step: int, steps_an_epoch: int, loss_weights: dict[str, Any]) -> Controls:
    rate = training.learning_rate
    if training.warmup:
        done = (step + 0.5) / (steps_an_epoch * training.epochs)
        rate *= min(done / training.warmup, (1 - done) / (1 - training.warmup))
    span = min(max(training.average * steps_an_epoch, 1), 1 + step / 4)  # short at first, to forget the random start
    noise = np.random.SeedSequence([seed, step]).generate_state(1)[0]
    return Controls(np.float32(rate), np.float32(1 / span), noise, loss_weights)


@functools.cache
def optimiser(weight_decay: float, clip_norm: float) -> optax.GradientTransformation:
    """Adam's direction. `update` applies the learning rate."""
    return optax.chain(
        optax.clip_by_global_norm(clip_norm) if clip_norm else optax.identity(),
        optax.add_decayed_weights(weight_decay) if weight_decay else optax.identity(),
        optax.scale_by_adam(),
    )


@functools.partial(jax.jit, static_argnums=0)
def fresh_params(stage: Stage, seed: int, frozen: Any, batch: Batch) -> Any:
    variables = stage.apply(
        {"frozen": frozen}, batch, method="scores", rngs={"params": jax.random.key(seed)}, mutable="params"
    )[1]
    return runtime.everywhere(variables.get("params", {}))


@functools.partial(jax.jit, static_argnums=(0, 1), donate_argnums=2)
def fresh_state(direction: optax.GradientTransformation, averaged: bool, params: Any) -> State:
    return runtime.everywhere(
        State(params, direction.init(params), jax.tree.map(jnp.copy, params) if averaged else None)
    )


@functools.partial(runtime.StageProgram, static_argnums=(0, 1), donate_argnums=2)
def update(
    stage: Stage, direction: optax.GradientTransformation, state: State, frozen: Any, batch: Batch, now: Controls
) -> tuple[State, jax.Array]:
    def loss_of(params: Any) -> Any:
        weighted = stage.clone(**now.loss_weights)
        return weighted.apply({"params": params, "frozen": frozen}, batch, now.noise, method="loss")

    loss, gradients = jax.value_and_grad(loss_of)(state.params)
    steps, moments = direction.update(gradients, state.moments, state.params)
    params = jax.tree.map(lambda weight, step: weight - now.learning_rate * step, state.params, steps)
    average = None if state.average is None else optax.incremental_update(params, state.average, now.blend)
    return runtime.everywhere((State(params, moments, average), loss))
