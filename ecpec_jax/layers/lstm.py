"""A BiLSTM over rows that each hold several sequences, with the state reset between them."""

import functools
from typing import Any

import chex
import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from ecpec_jax.layers.linear import matmul, outer_sum, product, uniform

Arrays = Any  # a tuple of them


def continues(sequence: Array, reverse: bool = False) -> Array:
    """[rows, width]: whether the slot before this one (after it, in reverse) is of the same sequence."""
    same = sequence[:, 1:] == sequence[:, :-1]
    return jnp.pad(same, ((0, 0), (0, 1) if reverse else (1, 0)))


def _forward(reverse: bool, precision: str, drive: Array, keep: Array, kernel: Array) -> tuple[Array, Arrays]:
    """drive [steps, rows, 4 * hidden] is the inputs' share of the gates; keep [steps, rows, 1] is 0 at a reset."""
    hidden = kernel.shape[0]
    # sigmoid(x) = tanh(x / 2) / 2 + 1 / 2, so one pass of tanh gives the input, forget, cell and output gates.
    scale = np.array([0.5, 0.5, 1, 0.5], np.float32).repeat(hidden)
    weights = kernel.astype(precision)

    def step(state: Arrays, inputs: Arrays) -> tuple[Arrays, Arrays]:
        output, cell = state[0] * inputs[1], state[1] * inputs[1]
        gates = jnp.tanh((inputs[0] + product(output, weights, precision)) * scale) * scale + (1 - scale)
        gates = lax.optimization_barrier(gates)  # or XLA computes them again for each use
        admit, forget, proposal, emit = jnp.split(gates, 4, axis=-1)
        new_cell = forget * cell + admit * proposal
        squashed = jnp.tanh(new_cell)
        return (emit * squashed, new_cell), (emit * squashed, output, gates, cell, squashed)

    zeros = jnp.zeros((drive.shape[1], hidden))
    _, (outputs, *saved) = lax.scan(step, (zeros, zeros), (drive, keep), reverse=reverse)
    return outputs, (kernel, keep, *saved)


def _backward(reverse: bool, precision: str, saved: Arrays, gradient: Array) -> tuple[Array, None, Array]:
    """By hand, so that the kernel's gradient is one large product after the loop and not a small one in each step."""
    kernel, keep, previous_outputs, *per_step = saved
    transposed = kernel.T.astype(precision)

    def step(state: Arrays, inputs: Arrays) -> tuple[Arrays, Array]:
        d_above, kept, gates, cell, squashed = inputs
        admit, forget, proposal, emit = jnp.split(gates, 4, axis=-1)
        d_output = state[0] + d_above
        d_cell = state[1] + d_output * emit * (1 - squashed**2)
        d_gates = jnp.concatenate(
            [
                d_cell * proposal * admit * (1 - admit),
                d_cell * cell * forget * (1 - forget),
                d_cell * admit * (1 - proposal**2),
                d_output * squashed * emit * (1 - emit),
            ],
            axis=-1,
        )
        return (product(d_gates, transposed, precision) * kept, d_cell * forget * kept), d_gates

    zeros = jnp.zeros(gradient.shape[1:])
    _, d_drive = lax.scan(step, (zeros, zeros), (gradient, keep, *per_step), reverse=not reverse)
    return d_drive, None, outer_sum(lax.collapse(previous_outputs, 0, 2), lax.collapse(d_drive, 0, 2), precision)


@functools.partial(jax.custom_vjp, nondiff_argnums=(0, 1))
def _recur(reverse: bool, precision: str, drive: Array, keep: Array, kernel: Array) -> Array:
    return _forward(reverse, precision, drive, keep, kernel)[0]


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
        steps = jnp.pad(inputs.swapaxes(0, 1), ((0, 0), (0, 0), (0, 1)), constant_values=1)
        drive = matmul(steps, jnp.concatenate([input_kernel, bias[None]]), self.precision)
        keep = continues(sequence, self.reverse).T[..., None].astype(jnp.float32)
        return _recur(self.reverse, self.precision, drive, keep, state_kernel).swapaxes(0, 1)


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
