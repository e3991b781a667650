"""A BiLSTM over rows that each hold several sequences, with the state reset between them."""

import functools
from typing import Any

import chex
import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from ecpec_jax.layers.linear import computed_once, outer_sum, product, uniform

Arrays = Any  # a tuple of them


def continues(sequence: Array, reverse: bool = False) -> Array:
    """[rows, width]: whether the slot before this one (after it, in reverse) is of the same sequence."""
    same = sequence[:, 1:] == sequence[:, :-1]
    return jnp.pad(same, ((0, 0), (0, 1) if reverse else (1, 0)))


def _gates(squashed: Array) -> Arrays:
    """sigmoid(x) = tanh(x / 2) / 2 + 1 / 2, so one pass of tanh gives the input, forget, cell and output gates."""
    admit, forget, proposal, emit = jnp.split(squashed, 4, axis=-1)
    return 0.5 + 0.5 * admit, 0.5 + 0.5 * forget, proposal, 0.5 + 0.5 * emit


def _forward(reverse: bool, precision: str, inputs: Array, keep: Array, kernels: Arrays) -> tuple[Array, Arrays]:
    """inputs [steps, rows, size]; keep [steps, rows, 1] is 0 at a reset; the kernels of the inputs and the state."""
    hidden = len(kernels[1])
    halves = np.array([0.5, 0.5, 1, 0.5], np.float32).repeat(hidden)
    input_kernel, state_kernel = ((kernel * halves).astype(precision) for kernel in kernels)

    def step(state: Arrays, now: Arrays) -> tuple[Arrays, Arrays]:
        drive, kept = now
        squashed = computed_once(jnp.tanh(drive + product(state[0] * kept, state_kernel, precision)))
        admit, forget, proposal, emit = _gates(squashed)
        old_cell = state[1] * kept
        cell = forget * old_cell + admit * proposal
        output = emit * jnp.tanh(cell)
        return (output, cell), (output, squashed, old_cell)

    drives = product(lax.collapse(inputs, 0, 2), input_kernel, precision).reshape(*inputs.shape[:2], -1)
    zeros = jnp.zeros((inputs.shape[1], hidden))
    _, per_step = lax.scan(step, (zeros, zeros), (drives, keep), reverse=reverse)
    return per_step[0], (inputs, keep, kernels, *per_step)


def _backward(reverse: bool, precision: str, saved: Arrays, gradient: Array) -> Arrays:
    """By hand, so that a kernel's gradient is one large product after the loop and not a small one in each step."""
    inputs, keep, (input_kernel, state_kernel), outputs, *per_step = saved
    transposed = state_kernel.T.astype(precision)
    # A CPU's loop would widen a whole array of bfloat16 to write one step of it, so its bits go as integers.
    bits = jnp.uint16 if precision == "bfloat16" else precision

    def step(state: Arrays, now: Arrays) -> tuple[Arrays, Array]:
        d_above, kept, squashed, old_cell = computed_once(now)
        admit, forget, proposal, emit = _gates(squashed)
        shown = computed_once(jnp.tanh(forget * old_cell + admit * proposal))
        d_output = state[0] + d_above
        d_cell = computed_once(state[1] + d_output * emit * (1 - shown**2))
        parts = [d_cell * proposal / 4, d_cell * old_cell / 4, d_cell * admit, d_output * shown / 4]
        d_gates = computed_once(jnp.concatenate(parts, axis=-1)) * (1 - squashed**2)
        d_gates = computed_once(d_gates.astype(precision))
        earlier = (product(d_gates, transposed, precision) * kept, d_cell * forget * kept)
        return earlier, lax.bitcast_convert_type(d_gates, bits)

    zeros = jnp.zeros(gradient.shape[1:])
    _, d_gates = lax.scan(step, (zeros, zeros), (gradient, keep, *per_step), reverse=not reverse)
    d_gates = lax.bitcast_convert_type(lax.collapse(d_gates, 0, 2), precision)
    states = lax.pad(outputs, 0.0, [(-1, 1, 0) if reverse else (1, -1, 0), (0, 0, 0), (0, 0, 0)]) * keep
    d_kernels = tuple(outer_sum(lax.collapse(each, 0, 2), d_gates, precision) for each in (inputs, states))
    return product(d_gates, input_kernel, precision, transposed=True).reshape(inputs.shape), None, d_kernels


@functools.partial(jax.custom_vjp, nondiff_argnums=(0, 1))
def _recur(reverse: bool, precision: str, inputs: Array, keep: Array, kernels: Arrays) -> Array:
    return _forward(reverse, precision, inputs, keep, kernels)[0]


_recur.defvjp(_forward, _backward)


class Lstm(nn.Module):
    hidden: int
    reverse: bool = False
    precision: str = "float32"

    @nn.compact
    def __call__(self, inputs: Array, sequence: Array) -> Array:
        """inputs [rows, width, size] and each slot's sequence number -> [rows, width, hidden]."""
        chex.assert_equal_shape_prefix([inputs, sequence], 2)
        init = uniform(self.hidden**-0.5)
        input_kernel = self.param("input_kernel", init, (inputs.shape[-1], 4 * self.hidden))
        state_kernel = self.param("state_kernel", init, (self.hidden, 4 * self.hidden))
        bias = self.param("bias", nn.initializers.zeros, (4 * self.hidden,))
        # The bias rides on a column of ones, which saves two passes over the gates.
        # The fast kernels want an even number of columns, so it may take two.
        ones = 2 - inputs.shape[-1] % 2
        steps = jnp.pad(inputs.swapaxes(0, 1), ((0, 0), (0, 0), (0, ones)), constant_values=1)
        kernels = (jnp.concatenate([input_kernel, jnp.tile(bias / ones, (ones, 1))]), state_kernel)
        keep = continues(sequence, self.reverse).T[..., None].astype(jnp.float32)
        return _recur(self.reverse, self.precision, steps, keep, kernels).swapaxes(0, 1)


class BiLstm(nn.Module):
    hidden: int
    precision: str = "float32"

    @nn.compact
    def __call__(self, inputs: Array, sequence: Array, backward_inputs: Array | None = None) -> Array:
        """[rows, width, size] -> [rows, width, 2 * hidden]: the forward state, then the backward one."""
        forward = Lstm(self.hidden, False, self.precision, name="forward")(inputs, sequence)
        backward = Lstm(self.hidden, True, self.precision, name="backward")(
            inputs if backward_inputs is None else backward_inputs, sequence
        )
        return jnp.concatenate([forward, backward], axis=-1)
