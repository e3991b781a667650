"""Turns read in context by a pretrained encoder, whose frozen layers run here and not in the training step."""

import functools
import hashlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from tqdm.auto import tqdm

from ecpec_jax import runtime
from ecpec_jax.batching.batch import Tokens, collate, split_tokens
from ecpec_jax.batching.examples import Example
from ecpec_jax.batching.packing import fill, lay_out, round_up
from ecpec_jax.data.record import Conversation
from ecpec_jax.errors import EcpecError
from ecpec_jax.feeds.base import Dataset, Feed, Previous
from ecpec_jax.layers.transformer import Architecture, Embeddings, Layer, fold_adapters
from ecpec_jax.text.hub import Pretrained
from ecpec_jax.text.windows import Windows

_BLOCK_ROWS = 4  # a device's rows in one call: enough to fill the matrix kernels, few enough to stay in cache
_GROUP_TOKENS, _GROUP_TURNS = 1 << 15, 1 << 12  # packed together


@functools.lru_cache(maxsize=1)
def _remembered(_encoder: tuple[Any, ...]) -> dict[bytes, np.ndarray]:
    """Outputs for training, by input: the seeds and folds of a study compute them once."""
    return {}


@functools.partial(jax.jit, static_argnums=0)
def _embed(architecture: Architecture, weights: Any, tokens: Tokens) -> Any:
    return Embeddings(architecture).apply({"params": weights}, tokens)


@functools.partial(jax.jit, static_argnums=0)
def _run_layer(layer: Layer, weights: Any, states: jax.Array, sequence: jax.Array) -> Any:
    # One program serves every layer, so a short file does not wait for twelve to be traced.
    return layer.apply({"params": weights}, states, sequence)


@jax.jit
def _pool(layers: list[jax.Array], members: jax.Array) -> jax.Array:
    """Layers [rows, width, size] and members [rows, slots, width] -> sums [rows, slots, layers, size]."""
    return runtime.everywhere(jnp.stack([members.astype(jnp.float32) @ states for states in layers], axis=2))


_fold = jax.jit(fold_adapters, static_argnums=2)
_for_host = jax.jit(lambda states: runtime.everywhere(states.astype(jnp.float16)))


class ContextualFeed(Feed):
    """With no tuned layers, a turn's features are the means of its tokens in the last `mixed_layers` layers.

    With some, the examples hold each token's state below them. Once loaded to predict, the tuned layers' adapters are
    folded into the weights, and the feed is of the first kind.
    """

    def __init__(
        self,
        encoder: Pretrained,
        width: int,
        context: int,
        tuned_layers: int,
        mixed_layers: int,
        precision: str,
        speakers: bool = True,
    ) -> None:
        self._encoder, self._precision = encoder, runtime.resolve_precision(precision)
        self._architecture = spec = Architecture(**encoder.architecture)
        if not 16 <= width <= spec.positions - spec.first_position:
            raise EcpecError(
                f"model.row_tokens is {width}; this encoder takes 16 to {spec.positions - spec.first_position}"
            )
        self._width, self._windows = width, Windows(encoder.tokenizer, width, context)
        self._depth = max(spec.layers - tuned_layers, 0)
        self._mixed = min(mixed_layers, spec.layers, tuned_layers or spec.layers)
        self._adapters: dict[str, Any] = {}
        self._remembers, self._speakers = True, speakers

    def _layer_weights(self, number: int) -> Any:
        weights = self._encoder.layer(number)
        return runtime.replicate(_fold(weights, self._adapters.get(f"layer_{number}"), self._precision))

    @functools.cached_property
    def _weights(self) -> tuple[Any, list[Any]]:
        return runtime.replicate(self._encoder.embeddings()), [self._layer_weights(n) for n in range(self._depth)]

    def fields(self) -> dict[str, Any]:
        return {"architecture": self._architecture, "mixed_layers": self._mixed}

    def frozen(self) -> dict[str, Any]:
        tuned = range(self._depth, self._architecture.layers)
        return {"layers": {f"layer_{number}": self._layer_weights(number) for number in tuned}} if tuned else {}

    def ready_to_predict(self, params: dict[str, Any]) -> None:
        self._adapters, self._depth, self._remembers = params.get("adapters", {}), self._architecture.layers, False

    def resume_remembering(self) -> None:
        self._remembers = not self._adapters

    def describe(self) -> dict[str, Any]:
        return {"encoder": self._encoder.name, "fingerprint": self._encoder.fingerprint, "precision": self._precision}

    def dataset(self, conversations: Sequence[Conversation], labels: Sequence[str], previous: Previous) -> Dataset:
        if not self._speakers:
            conversations = [
                replace(each, utterances=tuple(replace(turn, speaker=None) for turn in each.utterances))
                for each in conversations
            ]
        unread = super().dataset(conversations, labels, previous).examples
        texts = self._windows(conversations)
        examples = [example._replace(text=text) for example, text in zip(unread, texts, strict=True)]
        keys = [hashlib.sha256(text.values.tobytes() + text.owner.tobytes()).digest() for text in texts]
        identity = (self._encoder.fingerprint, self._precision, self._depth, self._mixed)
        outputs = _remembered(identity) if self._remembers else {}
        missing = list({key: each for key, each in zip(keys, examples, strict=True) if key not in outputs}.items())
        total = sum(len(example.emotion) for _, example in missing)
        with tqdm(total=total, desc="encoding", unit="turn", delay=2, leave=False, disable=not self._remembers) as bar:
            for group in fill([example for _, example in missing], _GROUP_TOKENS, _GROUP_TURNS):
                group_keys, group_examples = zip(*(missing[index] for index in group), strict=True)
                outputs.update(zip(group_keys, self._encode(group_examples), strict=True))
                bar.update(sum(len(example.emotion) for example in group_examples))
        if self._depth == self._architecture.layers:
            return Dataset([e._replace(text=None, features=outputs[k]) for e, k in zip(examples, keys, strict=True)])
        states = [text._replace(values=outputs[key]) for text, key in zip(texts, keys, strict=True)]
        return Dataset([e._replace(text=text) for e, text in zip(examples, states, strict=True)], self._width)

    def _encode(self, examples: Sequence[Example]) -> list[np.ndarray]:
        """Each example's features [turns, mixed layers, size], or its token states [tokens, size]."""
        layout = lay_out(examples, 1, self._width)
        layout = layout._replace(shape=layout.shape.for_devices(jax.device_count()))
        tokens = collate(layout, window=0).tokens
        blocks = [jax.tree.map(lambda leaf, rows=rows: leaf[rows], tokens) for rows in _blocks(len(tokens.owner))]
        if self._depth < self._architecture.layers:
            return split_tokens(np.concatenate([_for_host(self._run(block)[-1]) for block in blocks]), layout)
        ends = np.cumsum([len(example.emotion) for example in examples])
        sums = np.zeros((ends[-1] + 1, self._mixed, self._architecture.size), np.float32)
        for block in blocks:
            layers = self._run(block)[-self._mixed :]
            owners = [np.unique(row[row > 0]) for row in block.owner]
            slots = np.full((len(owners), round_up(max(32, *map(len, owners)))), -1)
            for row, turns in zip(slots, owners, strict=True):
                row[: len(turns)] = turns
            pooled = np.asarray(_pool(layers, runtime.split_rows(slots[..., None] == block.owner[:, None])))
            for row, turns in zip(pooled, owners, strict=True):
                sums[turns] += row[: len(turns)]
        sums /= np.maximum(np.bincount(tokens.owner.ravel(), minlength=len(sums)), 1)[:, None, None]
        return np.split(sums[1:].astype(np.float16), ends[:-1])

    def _run(self, tokens: Tokens) -> list[jax.Array]:
        """The embeddings, then each frozen layer's states, all [rows, width, size]."""
        embeddings, layers = self._weights
        layer = Layer(self._architecture, self._precision)
        tokens = runtime.split_rows(tokens)
        states = [_embed(self._architecture, embeddings, tokens)]
        for weights in layers:
            states.append(_run_layer(layer, weights, states[-1], tokens.sequence))
        return states


def _blocks(rows: int) -> list[slice]:
    """Full blocks, then halves of them: three shapes cover any number of rows with no padding."""
    blocks, start, size = [], 0, _BLOCK_ROWS * jax.device_count()
    while start < rows:
        if start + size > rows:
            size //= 2
            continue
        blocks.append(slice(start, start + size))
        start += size
    return blocks
