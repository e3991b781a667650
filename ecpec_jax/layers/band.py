"""The one pair layout: [rows, width, 2 * reach + 1], where slot k is the turn `k - reach` after the emotion."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ecpec_jax.batching.batch import Turns


def offsets(reach: int) -> np.ndarray:
    return np.arange(-reach, reach + 1)


def columns(width: int, reach: int) -> Array:
    """[width, band]: the column that each slot stands for, which may lie outside the row."""
    return jnp.arange(width)[:, None] + offsets(reach)


def pick(values: Array, index: Array) -> Array:
    """Of each row of `values` [rows, width, ...], the columns in `index` [rows, ...], held within the row."""
    within = index.clip(0, values.shape[1] - 1)
    return jax.vmap(lambda row, at: row.at[at].get(mode="promise_in_bounds", wrap_negative_indices=False))(
        values, within
    )


def band(values: Array, reach: int) -> Array:
    """[rows, width, ...] -> [rows, width, band, ...]. Slots outside `band_mask` hold arbitrary values."""
    rows, width = values.shape[:2]
    return pick(values, jnp.broadcast_to(columns(width, reach), (rows, width, 2 * reach + 1)))


def band_mask(turns: Turns, reach: int) -> Array:
    """[rows, width, band]: whether both turns of a slot are in one conversation."""
    width = turns.conversation.shape[1]
    inside = (columns(width, reach) >= 0) & (columns(width, reach) < width)
    return inside & turns.mask[..., None] & (band(turns.conversation, reach) == turns.conversation[..., None])


def cartesian(is_emotion: Array, is_cause: Array, turns: Turns) -> Array:
    """[rows, width, band]: every emotion paired with every cause in its reach."""
    return band_mask(turns, turns.reach) & is_emotion[..., None] & band(is_cause, turns.reach)


def candidate_pairs(turns: Turns) -> Array:
    """The Cartesian product of step 1's emotions and causes."""
    return cartesian(turns.candidates[..., 0], turns.candidates[..., 1], turns)


def selected_pairs(turns: Turns) -> Array:
    """MTNECP's section 3.3.3: the pairs whose first clause is a gold emotion or whose second is a gold cause."""
    return band_mask(turns, turns.reach) & ((turns.emotion > 0)[..., None] | band(turns.is_cause, turns.reach))


def fixed_embeddings(count: int, size: int) -> np.ndarray:
    """Random position vectors that are never trained. RandomState's stream is the same in every NumPy."""
    return np.random.RandomState(0).normal(0, 1, (count, size)).astype(np.float32)
