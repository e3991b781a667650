"""Useful floating-point operations: those of matrix products on real tokens, turns and pairs, and none on padding."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from flax import traverse_util

from ecpec_jax.batching.examples import Example


def _kernels(weights: Any) -> Iterator[tuple[str, int]]:
    """The path and size of each matrix."""
    return ((path, leaf.size) for path, leaf in traverse_util.flatten_dict(weights, sep="/").items() if leaf.ndim == 2)


def _candidate_pairs(example: Example, window: int) -> int:
    emotions, causes = map(np.flatnonzero, example.candidates.T)
    return int((np.abs(emotions[:, None] - causes) <= (window or len(example.emotion))).sum())


def word_model_flops(weights: Any, examples: Sequence[Example], settings: dict[str, Any], training: bool) -> float:
    tokens = sum(len(example.text.values) for example in examples)
    turns = sum(len(example.emotion) for example in examples)
    pairs = sum(_candidate_pairs(example, settings.get("window", 0)) for example in examples)

    def uses(path: str) -> float:
        if "words" in path:
            return tokens
        if "_filter/match" in path or "_filter/output" in path:
            return pairs / settings["chunk_size"] if path.startswith("chunk") else pairs
        return 2 * turns if "_composition" in path or "gcn/self" in path else turns

    def passes(path: str) -> int:
        """Forward, the weight's gradient, and the input's, which frozen word vectors do not need."""
        reads_vectors = path.endswith("input_kernel") and ("words/" in path or "words_0/" in path)
        return 3 - reads_vectors if training else 1

    return float(sum(2 * size * uses(path) * passes(path) for path, size in _kernels(weights)))
