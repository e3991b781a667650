"""The hand-written gradients against autodiff of plain versions, and dropout."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from ecpec_jax.layers.attention import self_attention
from ecpec_jax.layers.dropout import Dropout
from ecpec_jax.layers.linear import matmul
from ecpec_jax.layers.lstm import Lstm
from tests.support.stages import randomised

SEQUENCE = np.array([[1, 1, 1, 2, 3, 3, 0], [4, 4, 4, 4, 4, 4, 4], [5, 5, 0, 0, 0, 0, 0]], np.int32)
REAL = (SEQUENCE > 0)[..., None]


def normal(*shape):
    return np.random.default_rng(shape).normal(size=shape).astype(np.float32)


def assert_same_gradients(fast, plain, arguments, tolerance):
    """Outputs and all gradients agree, to a share of each one's largest element."""

    def with_gradients(function):
        outputs, backward = jax.vjp(function, *arguments)
        return outputs, backward(normal(*outputs.shape))

    found, expected = jax.jit(lambda: (with_gradients(fast), with_gradients(plain)))()
    for mine, theirs in zip(jax.tree.leaves(found), jax.tree.leaves(expected), strict=True):
        assert mine.dtype == theirs.dtype
        assert_allclose(np.float32(mine), np.float32(theirs), atol=tolerance * float(np.abs(theirs).max()))


@pytest.mark.parametrize(
    ("reverse", "precision", "tolerance"), [(False, "float32", 1e-5), (True, "float32", 1e-5), (True, "bfloat16", 3e-2)]
)
def test_lstm(reverse, precision, tolerance):
    module, inputs = Lstm(4, reverse, precision), normal(*SEQUENCE.shape, 5)
    params = randomised(jax.eval_shape(module.init, jax.random.key(0), inputs, SEQUENCE)["params"])

    def plain(p, inputs):
        def step(state, now):
            h, c, last = state
            h, c = (jnp.where((now[1] == last)[:, None], each, 0) for each in (h, c))
            i, f, g, o = jnp.split(now[0] @ p["input_kernel"] + h @ p["state_kernel"] + p["bias"], 4, axis=1)
            c = jax.nn.sigmoid(f) * c + jax.nn.sigmoid(i) * jnp.tanh(g)
            h = jax.nn.sigmoid(o) * jnp.tanh(c)
            return (h, c, now[1]), h

        start = (jnp.zeros((3, 4)), jnp.zeros((3, 4)), jnp.full(3, -1))
        return jax.lax.scan(step, start, (inputs.swapaxes(0, 1), SEQUENCE.T), reverse=reverse)[1].swapaxes(0, 1) * REAL

    assert_same_gradients(
        lambda p, x: module.apply({"params": p}, x, SEQUENCE) * REAL, plain, (params, inputs), tolerance
    )


@pytest.mark.parametrize("scale", [1, 8], ids=["ordinary", "logits past the range of exp"])
def test_attention(scale):
    def plain(inputs):
        query, key, value = (part.reshape(*SEQUENCE.shape, 2, 4) for part in jnp.split(inputs, 3, axis=-1))
        together = SEQUENCE[:, None, :, None] == SEQUENCE[:, None, None, :]
        weights = jax.nn.softmax(jnp.einsum("rihd,rjhd->rhij", query, key) / 2, where=together)
        return jnp.einsum("rhij,rjhd->rihd", weights, value).reshape(*SEQUENCE.shape, 8) * REAL

    inputs = scale * normal(*SEQUENCE.shape, 24)
    assert_same_gradients(lambda x: self_attention(x, SEQUENCE, 2) * REAL, plain, (inputs,), 1e-4)


@pytest.mark.parametrize(("inputs", "outputs", "stored"), [(5, 9, "float32"), (9, 5, "float32"), (6, 6, "bfloat16")])
@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 1e-5), ("bfloat16", 2e-2)])
def test_product(inputs, outputs, stored, precision, tolerance):
    arguments = (normal(3, 7, inputs), normal(inputs, outputs).astype(jnp.dtype(stored)))
    assert_same_gradients(lambda x, kernel: matmul(x, kernel, precision), jnp.matmul, arguments, tolerance)


@jax.jit
def dropped(noise):
    return [Dropout(0.25).apply({}, jnp.ones(shape), noise) for shape in ((40, 50, 20), (7, 9, 20))]


def test_dropout_keeps_its_share_and_the_mean():
    first, second = (np.asarray(dropped(np.uint32(noise))[0]) for noise in (1, 2))
    assert_allclose(np.unique(first), [0, 4 / 3])
    assert first.mean() == pytest.approx(1, abs=0.02)
    for neighbour in (second, *(np.roll(first, 1, axis) for axis in range(3))):
        assert abs(np.corrcoef(first.ravel(), neighbour.ravel())[0, 1]) < 0.03


def test_dropout_does_not_depend_on_padding_and_is_off_in_prediction():
    padded, bare = dropped(np.uint32(5))
    assert_array_equal(np.asarray(padded)[:7, :9], bare)
    assert_array_equal(Dropout(0.25).apply({}, np.ones(9), None), np.ones(9))
