"""Matrix products, in float32 or with bfloat16 inputs, and the dense layer on them."""

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array, lax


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


@jax.custom_vjp
def _bfloat16_product(inputs: Array, kernel: Array) -> Array:
    return product(inputs, kernel, "bfloat16")


def _forward(inputs: Array, kernel: Array) -> tuple[Array, tuple[Array, Array]]:
    inputs = inputs.astype(jnp.bfloat16)
    return product(inputs, kernel, "bfloat16"), (inputs, kernel)


def _backward(saved: tuple[Array, Array], gradient: Array) -> tuple[Array, Array]:
    # Left to autodiff, these two products would run in float32, at half the speed.
    inputs, kernel = saved
    return product(gradient, kernel, "bfloat16", True), outer_sum(inputs, gradient, "bfloat16").astype(kernel.dtype)


_bfloat16_product.defvjp(_forward, _backward)


def matmul(inputs: Array, kernel: Array, precision: str = "float32") -> Array:
    """[..., k] x [k, n] -> [..., n] in float32."""
    flat = inputs.reshape(-1, inputs.shape[-1]).astype(jnp.float32)
    result = flat @ kernel if precision == "float32" else _bfloat16_product(flat, kernel)
    return result.reshape(*inputs.shape[:-1], kernel.shape[1])


class Linear(nn.Module):
    size: int
    precision: str = "float32"
    use_bias: bool = True

    @nn.compact
    def __call__(self, inputs: Array) -> Array:
        kernel = self.param("kernel", uniform(inputs.shape[-1] ** -0.5), (inputs.shape[-1], self.size))
        outputs = matmul(inputs, kernel, self.precision)
        return outputs + self.param("bias", nn.initializers.zeros, (self.size,)) if self.use_bias else outputs
