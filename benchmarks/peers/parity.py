"""A peer is timed only once it has given our outputs from our weights."""

from collections.abc import Sequence

import numpy as np

from ecpec_jax.batching.examples import Scores

_TOLERANCES = {"float32": 1e-4, "tensorfloat32": 1e-2, "bfloat16": 5e-2}
_FLIPPED_SHARE = 0.01  # rounding can move a score across a threshold, and then whole pairs come or go


class Mismatch(Exception):
    """The two sides do not compute the same thing."""


def tolerance_of(precision: str, on_gpu: bool) -> float:
    return _TOLERANCES["tensorfloat32" if on_gpu and precision == "float32" else precision]


def check_close(what: str, found: np.ndarray | float, expected: np.ndarray | float, tolerance: float) -> None:
    """The error's norm is measured against that of the expected values."""
    error = np.linalg.norm(np.subtract(found, expected)) / max(float(np.linalg.norm(expected)), 1e-12)
    if not error <= tolerance:
        raise Mismatch(f"the peer's {what} is off ours by {error:.2g} of its size; {tolerance:.2g} is allowed")


def check_scores(found: Sequence[Scores], expected: Sequence[Scores], tolerance: float) -> None:
    for name in ("emotion", "cause", "pair"):
        if getattr(expected[0], name) is None:
            continue
        theirs, ours = (np.concatenate([getattr(each, name).ravel() for each in side]) for side in (found, expected))
        different = np.count_nonzero(~(np.abs(theirs - ours) <= tolerance))
        if different > _FLIPPED_SHARE * np.count_nonzero(ours):
            raise Mismatch(f"{different:,} of the peer's {len(ours):,} {name} scores are off ours by over {tolerance}")
