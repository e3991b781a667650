"""Useful floating-point operations: those of matrix products on real tokens, turns and pairs, and none on padding."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from flax import traverse_util

from ecpec_jax.batching.examples import Example
from ecpec_jax.layers.transformer import Architecture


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


def _layer_flops(architecture: Architecture, lengths: np.ndarray) -> tuple[float, float]:
    """One layer's dense products and its attention's, over sequences of these lengths."""
    size, lengths = architecture.size, lengths.astype(float)
    return 2 * size * (4 * size + 2 * architecture.feed_forward) * lengths.sum(), 4 * size * (lengths**2).sum()


def encoder_flops(architecture: Architecture, lengths: np.ndarray) -> float:
    """The head is left out here and below: it is under a thousandth of the encoder."""
    return float(architecture.layers * sum(_layer_flops(architecture, lengths)))


def fine_tuning_flops(architecture: Architecture, lengths: np.ndarray, adapters: Any) -> float:
    """A frozen product has only its input's gradient, and the lowest layer's first product not even that."""
    dense, attention = _layer_flops(architecture, lengths)
    adapter_weights = sum(size for _, size in _kernels(adapters))
    per_token = 3 * 2 * adapter_weights - 2 * 3 * architecture.size**2
    return float(len(adapters) * (2 * dense + 3 * attention) + per_token * lengths.sum())
