"""Seeded properties of packing: nothing is lost, doubled or mixed with a neighbour."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ecpec_jax.batching.batch import collate, split_scores, split_tokens
from ecpec_jax.batching.examples import Scores, Text, label_example
from ecpec_jax.batching.packing import Shape, ShapePool, deal, fill, lay_out, pack, share_shapes
from tests.support.tiny import FEELINGS, random_conversation


@pytest.fixture(params=range(8))
def rng(request):
    return np.random.default_rng(request.param)


@pytest.fixture
def examples(rng):
    made = []
    for length in rng.integers(1, 20, rng.integers(1, 40)):
        lengths = rng.integers(0, 9, length)  # some turns are empty
        owner = np.repeat(np.arange(1, length + 1, dtype=np.int32), lengths)
        text = Text(lengths[lengths > 0], rng.integers(1, 999, len(owner), np.int32), owner)
        made.append(label_example(random_conversation(rng, length), list(FEELINGS))._replace(text=text))
    return made


def test_packed_items_do_not_overlap_and_waste_little(rng):
    lengths = rng.integers(1, 33, 200)
    places, rows = pack(lengths, 32)
    uses = np.zeros((rows, 32), int)
    for (row, start), length in zip(places, lengths, strict=True):
        uses[row, start : start + length] += 1
    assert uses.max() == 1 and uses.sum() == lengths.sum() and uses.mean() > 0.85


@pytest.mark.parametrize("window", [None, 2])
def test_a_batch_splits_back_into_its_examples(examples, window):
    layout = lay_out(examples, 16, 8)
    layout = layout._replace(shape=layout.shape.rounded(bits=2).for_devices(3))
    turns, tokens = collate(layout, window)
    assert turns.mask.sum() == sum(len(each.emotion) for each in examples)
    assert not any(values[~turns.mask].any() for values in turns if values is not None)
    parts = split_scores(Scores(turns.emotion, turns.is_cause, turns.pairs, features=turns.number), layout)
    ids, owners = (split_tokens(values, layout) for values in (tokens.values, tokens.owner))
    for example, part, own_ids, own_owners in zip(examples, parts, ids, owners, strict=True):
        assert_array_equal(part.emotion, example.emotion)
        assert_array_equal(np.flatnonzero(part.cause), np.unique(example.links[:, 1]))
        links = [[i, i + slot - part.pair.shape[1] // 2] for i, slot in np.argwhere(part.pair).tolist()]
        assert links == [[i, j] for i, j in example.links.tolist() if window is None or abs(i - j) <= window]
        assert_array_equal(own_ids, example.text.values)
        assert_array_equal(own_owners, part.features[example.text.owner - 1])


def test_an_epoch_has_each_example_once_in_a_few_shapes(rng, examples):
    size = int(rng.integers(1, 6))
    batches = deal(examples, size, rng)
    assert sorted(id(each) for batch in batches for each in batch) == sorted(map(id, examples))
    assert len(batches) == -(-len(examples) // size) and all(0 < len(batch) <= size for batch in batches)
    layouts = [lay_out(batch, 1, 8) for batch in batches]
    shared = share_shapes(layouts, most=3)
    assert len({each.shape for each in shared}) <= 3
    assert all(grown.shape.covers(own.shape) for grown, own in zip(shared, layouts, strict=True))


def test_prediction_batches_hold_each_example_once_in_one_shape(examples):
    planned = list(ShapePool().plan(examples, token_width=8, tokens=200, turns=40))
    assert sorted(index for indices, _ in planned for index in indices) == list(range(len(examples)))
    assert len({layout.shape for _, layout in planned}) == 1
    for indices, layout in planned:
        assert sum(examples[index].size for index in indices) <= 240 + max(each.size for each in examples)
        assert collate(layout, 1).turns.mask.sum() == sum(len(examples[index].emotion) for index in indices)


def test_filled_batches_keep_their_budgets(examples):
    batches = list(fill(examples, tokens=60, turns=18))
    assert sorted(index for batch in batches for index in batch) == list(range(len(examples)))
    for members in ([examples[index] for index in batch] for batch in batches if len(batch) > 1):
        assert sum(len(each.text.values) for each in members) <= 60
        assert sum(len(each.emotion) for each in members) <= 18


def test_the_shape_pool_stays_small(rng):
    pool = ShapePool()
    needed = [Shape(1, max(turns, 32), turns // 2 + 1, 20) for turns in rng.integers(1, 500, 300).tolist()]
    given = [pool.fit(shape) for shape in needed]
    assert all(map(Shape.covers, given, needed)) and len(set(given)) <= 12
