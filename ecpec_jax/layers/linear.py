"""Matrix products, in float32 or with bfloat16 inputs, and the dense layer on them."""

import functools
from collections.abc import Sequence

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array, lax

computed_once = lax.optimization_barrier  # or XLA fuses the computation into each use, and often fails to vectorise it


def uniform(bound: float) -> nn.initializers.Initializer:
    return lambda key, shape, dtype=jnp.float32: jax.random.uniform(key, shape, dtype, -bound, bound)


def product(left: Array, right: Array, precision: str = "float32", transposed: bool = False) -> Array:
    """[..., m, k] x [..., k, n], summed in float32. A `transposed` right side is [..., n, k].

    Given a transpose as an operation of its own, XLA falls back to float32 on a CPU.
    """
    batch = tuple(range(left.ndim - 2))
    axes = ((left.ndim - 1,), (right.ndim - 2 + transposed,)), (batch, batch)
    return lax.dot_general(left.astype(precision), right.astype(precision), axes, preferred_element_type=jnp.float32)


def outer_sum(left: Array, right: Array, precision: str = "float32") -> Array:
    """[..., k, m] and [..., k, n] -> [..., m, n], as in the gradient of a weight."""
    if left.shape[-1] > right.shape[-1]:
        return outer_sum(right, left, precision).mT
    # XLA's fast CPU kernels take no transposed left side, so the smaller one is transposed in memory. One row of
    # padding keeps the compiler from folding that transpose back into the product.
    padding = [(0, 0)] * (left.ndim - 2) + [(0, 1), (0, 0)]
    return product(jnp.pad(left.astype(precision).mT, padding), right, precision)[..., :-1, :]


@functools.partial(jax.custom_vjp, nondiff_argnums=(0,))
def _dense_product(precision: str, inputs: Array, kernel: Array) -> Array:
    return product(inputs, kernel, precision)


def _forward(precision: str, inputs: Array, kernel: Array) -> tuple[Array, tuple[Array, Array]]:
    inputs = inputs.astype(precision)
    return product(inputs, kernel, precision), (inputs, kernel)


def _backward(precision: str, saved: tuple[Array, Array], gradient: Array) -> tuple[Array, Array]:
    # Left to autodiff, both products would run in float32, and the kernel's with a transposed left side. Each of
    # those halves the speed.
    inputs, kernel = saved
    return product(gradient, kernel, precision, True), outer_sum(inputs, gradient, precision).astype(kernel.dtype)


_dense_product.defvjp(_forward, _backward)


def matmul(inputs: Array, kernel: Array, precision: str = "float32") -> Array:
    """[..., k] x [k, n] -> [..., n] in float32."""
    flat = inputs.reshape(-1, inputs.shape[-1]).astype(jnp.float32)
    return _dense_product(precision, flat, kernel).reshape(*inputs.shape[:-1], kernel.shape[1])


def total(values: Array) -> Array:
    """The sum over the last axis, as a product: on a CPU that is four times as fast as XLA's reduction."""
    return jnp.matmul(values, jnp.ones(values.shape[-1]), precision="highest")


def weighted_sum(weights: Array, values: Array) -> Array:
    """[..., count] and [..., count, size] -> [..., size], as a product for the same reason."""
    return jnp.einsum("...k,...kd->...d", weights, values, precision="highest")


@functools.partial(jax.custom_vjp, nondiff_argnums=(1,))
def repeated(values: Array, count: int) -> Array:
    """[..., size] -> [..., count, size]: a broadcast whose gradient is a `weighted_sum`."""
    return jnp.broadcast_to(values[..., None, :], (*values.shape[:-1], count, values.shape[-1]))


repeated.defvjp(
    lambda values, count: (repeated(values, count), None),
    lambda _count, _saved, gradient: (weighted_sum(jnp.ones(gradient.shape[:-1]), gradient),),
)


class Linear(nn.Module):
    size: int
    precision: str = "float32"
    use_bias: bool = True

    @nn.compact
    def __call__(self, inputs: Array) -> Array:
        kernel = self.param("kernel", uniform(inputs.shape[-1] ** -0.5), (inputs.shape[-1], self.size))
        outputs = matmul(inputs, kernel, self.precision)
        if not self.use_bias:
            return outputs
        bias = self.param("bias", nn.initializers.zeros, (self.size,))
        return outputs + repeated(bias, outputs.size // self.size).reshape(outputs.shape)


class JoinedLinear(nn.Module):
    """A layer without bias on the concatenation of several parts, which is never built."""

    size: int
    precision: str = "float32"

    @nn.compact
    def __call__(self, parts: Sequence[Array]) -> Array:
        sizes = [part.shape[-1] for part in parts]
        kernel = self.param("kernel", uniform(sum(sizes) ** -0.5), (sum(sizes), self.size))
        terms = []
        for part, rows in zip(parts, lax.split(kernel, sizes), strict=True):
            if len(rows) > 2:
                terms.append(matmul(part, rows, self.precision))
            else:  # a few scalars fuse into the sum
                terms += [part[..., number, None] * row for number, row in enumerate(rows)]
        return sum(terms[1:], terms[0])


class TwoWaySoftmax(nn.Module):
    """A softmax layer over two classes, as the one logit whose sigmoid is the second class's probability."""

    use_bias: bool = True

    @nn.compact
    def __call__(self, inputs: Array, with_bias: bool = True) -> Array:
        """[..., size] -> [...]."""
        kernel = self.param("kernel", uniform(inputs.shape[-1] ** -0.5), (inputs.shape[-1], 2))
        bias = self.param("bias", nn.initializers.zeros, (2,)) if self.use_bias else jnp.zeros(2)
        return inputs @ (kernel[:, 1] - kernel[:, 0]) + with_bias * (bias[1] - bias[0])
