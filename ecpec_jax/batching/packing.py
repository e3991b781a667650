"""Which examples share a batch, where each sits in it, and the few shapes that batches take."""

import bisect
import heapq
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ecpec_jax.batching.examples import Example

SHARED_ROW_TURNS = 128  # a longer conversation widens only the batches that it is in


class Shape(NamedTuple):
    turn_rows: int
    turn_width: int
    token_rows: int
    token_width: int

    @property
    def cost(self) -> int:
        """In tokens, roughly. A step along a row of turns cannot run in parallel, so it costs as much as several."""
        return (self.turn_rows + 5) * self.turn_width + self.token_rows * self.token_width

    def covers(self, other: "Shape") -> bool:
        roomy = all(mine >= theirs for mine, theirs in zip(self, other, strict=True))
        return roomy and bool(self.token_rows) == bool(other.token_rows)

    def rounded(self, bits: int) -> "Shape":
        """Rounded up to sizes with that many significant bits, so that similar batches share a program."""
        return Shape(*(round_up(size, bits) for size in self))._replace(token_width=self.token_width)

    def for_devices(self, devices: int) -> "Shape":
        return self._replace(
            turn_rows=-(-self.turn_rows // devices) * devices, token_rows=-(-self.token_rows // devices) * devices
        )


class Layout(NamedTuple):
    examples: Sequence[Example]
    conversation_places: np.ndarray  # [examples, 2] row and first column
    sequence_places: np.ndarray  # [sequences, 2]
    shape: Shape


def round_up(size: int, bits: int = 1) -> int:
    step = 1 << max(size.bit_length() - bits, 0)
    return -(-size // step) * step


def pack(lengths: np.ndarray, width: int) -> tuple[np.ndarray, int]:
    """Best-fit decreasing: each item's (row, first column), and the number of rows."""
    places = np.zeros((len(lengths), 2), np.int32)
    order = np.argsort(-lengths, kind="stable")
    spaces: list[tuple[int, int]] = []  # (free columns, row), ascending
    found, rows = [], 0
    for length in lengths[order].tolist():
        tightest = bisect.bisect_left(spaces, (length, 0))
        if tightest < len(spaces):
            free, row = spaces.pop(tightest)
        else:
            free, row, rows = width, rows, rows + 1
        found.append((row, width - free))
        if free > length:
            bisect.insort(spaces, (free - length, row))
    if found:
        places[order] = found
    return places, max(rows, 1)


def lay_out(examples: Sequence[Example], turn_width: int, token_width: int) -> Layout:
    """Packs conversations into rows of at least `turn_width` turns, and sequences into rows of tokens."""
    turns = np.array([len(example.emotion) for example in examples])
    turn_width = max(turn_width, int(turns.max()))
    conversation_places, turn_rows = pack(turns, turn_width)
    texts = [example.text.lengths for example in examples if example.text is not None]
    sequence_places, token_rows = pack(np.concatenate(texts), token_width) if texts else (np.zeros((0, 2), int), 0)
    return Layout(examples, conversation_places, sequence_places, Shape(turn_rows, turn_width, token_rows, token_width))


def deal(examples: Sequence[Example], batch_size: int, rng: np.random.Generator) -> list[list[Example]]:
    """Random batches of nearly equal cost, so that one shape fits them all with little padding."""
    count = -(-len(examples) // batch_size)
    sizes = np.array([example.size for example in examples])
    batches = _balance(examples, np.argsort(-sizes * rng.lognormal(0, 0.3, len(sizes))).tolist(), count, batch_size)
    return [[examples[index] for index in batches[number]] for number in rng.permutation(count)]


def _balance(examples: Sequence[Example], order: Sequence[int], count: int, most: int) -> list[list[int]]:
    """Gives each index in turn to the lightest of `count` batches that has fewer than `most`."""
    batches: list[list[int]] = [[] for _ in range(count)]
    loads = [(0, number) for number in range(count)]
    for index in order:
        load, number = heapq.heappop(loads)
        batches[number].append(index)
        if len(batches[number]) < most:
            heapq.heappush(loads, (load + examples[index].size, number))
    return batches


def _cover(shapes: np.ndarray) -> Shape:
    return Shape(*shapes.max(axis=0).tolist()).rounded(bits=4)


def _padded_cost(groups: list[np.ndarray]) -> int:
    return sum(len(group) * _cover(group).cost for group in groups)


def _splits(groups: list[np.ndarray]) -> Iterator[list[np.ndarray]]:
    """Each way to cut one of the groups of shapes [batches, 4] in two along one dimension."""
    for number, group in enumerate(groups):
        for sizes in group.T:
            for limit in np.unique(sizes)[:-1]:
                yield [*groups[:number], group[sizes <= limit], group[sizes > limit], *groups[number + 1 :]]


def share_shapes(layouts: Sequence[Layout], most: int) -> list[Layout]:
    """The same layouts, grown to at most `most` distinct shapes with little padding."""
    groups = [np.array([layout.shape for layout in layouts])]
    while len(groups) < most:
        finer = min(_splits(groups), key=_padded_cost, default=groups)
        if _padded_cost(finer) > 0.95 * _padded_cost(groups):  # too little to earn a compilation
            break
        groups = finer
    shapes = sorted(map(_cover, groups), key=lambda shape: shape.cost)
    return [layout._replace(shape=next(each for each in shapes if each.covers(layout.shape))) for layout in layouts]


def fill(examples: Sequence[Example], tokens: int, turns: int) -> Iterator[list[int]]:
    """Indices of batches, longest examples first, each within both budgets unless it is alone."""
    batch: list[int] = []
    used_tokens = used_turns = 0
    for index in sorted(range(len(examples)), key=lambda index: -len(examples[index].emotion)):
        length, size = len(examples[index].emotion), examples[index].size
        if batch and (used_tokens + size - length > tokens or used_turns + length > turns):
            yield batch
            batch, used_tokens, used_turns = [], 0, 0
        batch.append(index)
        used_tokens, used_turns = used_tokens + size - length, used_turns + length
    if batch:
        yield batch


class ShapePool:
    """Shapes for prediction. One that is compiled already is reused unless it is far too large."""

    def __init__(self) -> None:
        self._shapes: list[Shape] = []

    def fit(self, needed: Shape, snug: bool = False) -> Shape:
        """`snug` is for a shape that several full batches will take, whose padding outweighs a compilation."""
        most = 1.3 * needed.cost if snug else 6 * needed.cost + 512
        fitting = [shape for shape in self._shapes if shape.covers(needed) and shape.cost <= most]
        if not fitting:
            fitting = [needed.rounded(bits=4 if snug else 2)]
            self._shapes += fitting
        return min(fitting, key=lambda shape: shape.cost)

    def plan(
        self, examples: Sequence[Example], token_width: int, tokens: int, turns: int
    ) -> Iterator[tuple[list[int], Layout]]:
        """Batches of about equal cost, of about `tokens` and `turns`, each with its examples' indices."""
        by_width: dict[int, list[int]] = {}
        for index in sorted(range(len(examples)), key=lambda index: -examples[index].size):
            by_width.setdefault(round_up(max(len(examples[index].emotion), SHARED_ROW_TURNS)), []).append(index)
        for members in by_width.values():
            lengths = [len(examples[index].emotion) for index in members]
            sizes = [examples[index].size - length for index, length in zip(members, lengths, strict=True)]
            # All take one shape, so where a single example passes a budget, the other batches may too.
            share = max(sum(sizes) / max(tokens, *sizes), sum(lengths) / max(turns, *lengths))
            batches = _balance(examples, members, math.ceil(share), len(members))
            snug = 1 < len(batches) < len(members)
            width = round_up(max(*lengths, 32), bits=3 if snug else 1 + (max(lengths) > SHARED_ROW_TURNS))
            layouts = [lay_out([examples[index] for index in batch], width, token_width) for batch in batches]
            shape = self.fit(Shape(*np.max([layout.shape for layout in layouts], axis=0).tolist()), snug)
            yield from zip(batches, (layout._replace(shape=shape) for layout in layouts), strict=True)
