"""Each emotion's candidate causes, moved to the front of its part of the band, and their chunks.

A band with no window is twice as wide as its row and a chunk has several members, so either list is about half of it.
"""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array, lax

from ecpec_jax.batching.batch import Turns
from ecpec_jax.layers.band import band, pick
from ecpec_jax.layers.lstm import continues


class Slots(NamedTuple):
    """[rows, width, slots]: for the emotion in each column, its causes or its chunks, in order."""

    mask: Array
    column: Array  # of the cause, or of the chunk's first member within reach
    rank: Array  # among the conversation's candidate causes, or chunks
    target: Array  # whether it is, or has within reach, a gold cause


class Candidates:
    """A cause's `number` counts the candidate causes before it in its row."""

    def __init__(self, turns: Turns) -> None:
        rows, width = turns.mask.shape
        self._turns, self._here = turns, jnp.arange(width)
        is_cause = turns.candidates[..., 1]
        through = jnp.cumsum(is_cause, axis=1)
        self._number = through - is_cause
        in_order = jnp.where(is_cause, self._number, width)
        self._column = jnp.zeros_like(through).at[jnp.arange(rows)[:, None], in_order].set(self._here, mode="drop")
        # All four are numbers [rows, width, 1]: where the conversation's causes start and end, and those within reach.
        start = lax.cummax(jnp.where(continues(turns.conversation), 0, self._number), axis=1)
        end = lax.cummin(jnp.where(continues(turns.conversation, True), width, through), axis=1, reverse=True)
        near_start = jnp.maximum(self._number[:, (self._here - turns.reach).clip(min=0)], start)
        near_end = jnp.minimum(through[:, (self._here + turns.reach).clip(max=width - 1)], end)
        near_end = jnp.where(turns.candidates[..., 0], near_end, near_start)
        self._start, self._end, self._near_start, self._near_end = (
            each[..., None] for each in (start, end, near_start, near_end)
        )
        self._slots = min(2 * turns.reach + 1, width)

    def _at(self, numbers: Array) -> Slots:
        mask, column = (numbers >= self._near_start) & (numbers < self._near_end), pick(self._column, numbers)
        in_band = column - self._here[:, None] + self._turns.reach
        return Slots(mask, column, numbers - self._start, mask & take_slots(self._turns.pairs, in_band))

    def causes(self) -> Slots:
        return self._at(self._near_start + jnp.arange(self._slots))

    def chunks(self, size: int) -> tuple[Slots, Array, Array]:
        """The runs of `size` causes that the reach touches, their members' columns, and which members there are.

        The last two are [rows, width, slots, size]. A member may lie outside the reach.
        """
        count = (self._slots + size - 2) // size + 1
        rank = (self._near_start - self._start) // size + jnp.arange(count)
        numbers = self._start + rank[..., :1] * size + jnp.arange(count * size)
        present, *members = (each.reshape(*rank.shape, size) for each in (numbers < self._end, *self._at(numbers)))
        near, columns, _, target = members
        first = pick(self._column, jnp.maximum(self._start + rank * size, self._near_start))
        return Slots(near.any(-1), first, rank, target.any(-1)), columns, present

    def to_band(self, values: Array) -> Array:
        """A value for each of `causes` -> [rows, width, band]. Slots outside `candidate_pairs` hold arbitrary ones."""
        return take_slots(values, band(self._number, self._turns.reach) - self._near_start)


def take_slots(values: Array, slots: Array) -> Array:
    """Both [rows, width, any number]."""
    return jnp.take_along_axis(values, slots.clip(0, values.shape[2] - 1), axis=2, mode="promise_in_bounds")
