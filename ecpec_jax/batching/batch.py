"""The fixed-shape arrays that every model takes. Zero is padding in each of them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ecpec_jax.batching.examples import Array, Scores, links_to_band
from ecpec_jax.batching.packing import Layout, Shape


class Turns(NamedTuple):
    """[rows, width]: whole conversations, several to a row."""

    conversation: Array  # from 1
    number: Array  # from 1 over the whole batch: what `Tokens.owner` refers to
    speaker: Array
    emotion: Array
    is_cause: Array
    candidates: Array  # [rows, width, 2] emotion and cause, by step 1
    pairs: Array  # [rows, width, band]
    features: Array  # [rows, width, ...] or None

    @property
    def mask(self) -> Array:
        return self.conversation > 0

    @property
    def reach(self) -> int:
        return self.pairs.shape[-1] // 2


class Tokens(NamedTuple):
    """[rows, width]: whole token sequences, several to a row."""

    sequence: Array  # from 1
    position: Array  # in the sequence, from 0
    owner: Array
    kind: Array
    values: Array  # ids, or [rows, width, size] vectors looked up from them


class Batch(NamedTuple):
    turns: Turns
    tokens: Tokens  # None for a model that reads only features


class _Grid:
    """Scatters the items of sequences, given end to end, to their places in [rows, width]."""

    def __init__(self, lengths: np.ndarray, places: np.ndarray, rows: int, width: int) -> None:
        self.shape = (rows, width)
        self.sequence = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)
        self.position = (np.arange(lengths.sum()) - (np.cumsum(lengths) - lengths)[self.sequence]).astype(np.int32)
        self.slots = (places[:, 0] * width + places[:, 1])[self.sequence] + self.position

    def __call__(self, values: np.ndarray) -> np.ndarray:
        grid = np.zeros((self.shape[0] * self.shape[1], *values.shape[1:]), values.dtype)
        grid[self.slots] = values
        return grid.reshape(*self.shape, *values.shape[1:])


def collate(layout: Layout, window: int | None, table: np.ndarray | None = None) -> Batch:
    """Builds a batch. With no `window`, the band is as wide as a row. `table` maps token ids to vectors."""
    examples, shape = layout.examples, layout.shape
    lengths = np.array([len(example.emotion) for example in examples])
    starts = (np.cumsum(lengths) - lengths).tolist()
    total = int(lengths.sum())
    grid = _Grid(lengths, layout.conversation_places, shape.turn_rows, shape.turn_width)
    links = np.concatenate([example.links + start for example, start in zip(examples, starts, strict=True)])
    features = [example.features for example in examples if example.features is not None]
    turns = Turns(
        conversation=grid(grid.sequence + 1),
        number=grid(np.arange(1, total + 1, dtype=np.int32)),
        speaker=grid(np.concatenate([example.speaker for example in examples])),
        emotion=grid(np.concatenate([example.emotion for example in examples])),
        is_cause=grid(np.bincount(links[:, 1], minlength=total) > 0),
        candidates=grid(np.concatenate([example.candidates for example in examples])),
        pairs=grid(links_to_band(links, total, shape.turn_width - 1 if window is None else window)),
        features=grid(np.concatenate(features)) if features else None,
    )
    return Batch(turns, _collate_tokens(layout, starts, shape, table) if shape.token_rows else None)  # type: ignore[arg-type]


def _collate_tokens(layout: Layout, starts: list[int], shape: Shape, table: np.ndarray | None) -> Tokens:
    texts = [example.text for example in layout.examples if example.text is not None]
    lengths = np.concatenate([text.lengths for text in texts])
    grid = _Grid(lengths, layout.sequence_places, shape.token_rows, shape.token_width)
    owner = np.concatenate([text.owner for text in texts])
    owner = np.where(owner > 0, owner + np.repeat(starts, [len(text.values) for text in texts]), 0).astype(np.int32)
    ids = grid(np.concatenate([text.values for text in texts]))
    kinds = [text.kind for text in texts if text.kind is not None]
    return Tokens(
        sequence=grid(grid.sequence + 1),
        position=grid(grid.position),
        owner=grid(owner),
        kind=grid(np.concatenate(kinds)) if kinds else None,
        values=ids if table is None else table.take(ids, axis=0),
    )


def split_tokens(values: np.ndarray, layout: Layout) -> list[np.ndarray]:
    """[token rows, width, ...] -> each example's [tokens, ...]."""
    texts = [example.text for example in layout.examples if example.text is not None]
    grid = _Grid(np.concatenate([text.lengths for text in texts]), layout.sequence_places, *values.shape[:2])
    ends = np.cumsum([len(text.values) for text in texts])
    return np.split(values.reshape(-1, *values.shape[2:])[grid.slots], ends[:-1])


def split_scores(scores: Scores, layout: Layout) -> Iterator[Scores]:
    """Each example's part of a batch's scores, with its bands no wider than it needs."""
    reach = 0 if scores.pair is None else scores.pair.shape[-1] // 2
    is_band = [name in ("pair", "considered", "pair_given_emotion") for name in Scores._fields]
    for example, (row, start) in zip(layout.examples, layout.conversation_places.tolist(), strict=True):
        turns = len(example.emotion)
        spare = max(reach - (turns - 1), 0)
        span, band = slice(start, start + turns), slice(spare, 2 * reach + 1 - spare)
        yield Scores(
            *(
                None if values is None else (values[row, span, band] if narrow else values[row, span]).copy()
                for values, narrow in zip(scores, is_band, strict=True)
            )
        )
