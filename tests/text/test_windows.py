"""Seeded properties of the sequences that the unified model's encoder reads."""

import numpy as np
import pytest

from ecpec_jax.text.hub import Pretrained
from ecpec_jax.text.windows import Windows
from tests.support.tiny import WORDS, conversation


@pytest.fixture(scope="module")
def tokenizer(encoder):
    return Pretrained(str(encoder)).tokenizer


def sequences(tokenizer, talk, width, context):
    """Each sequence as (token, owner) pairs."""
    (text,) = Windows(tokenizer, width, context)([talk])
    pairs = list(zip(map(tokenizer.id_to_token, text.values), text.owner.tolist(), strict=True))
    return [pairs[end - length : end] for end, length in zip(text.lengths.cumsum(), text.lengths, strict=True)]


@pytest.mark.parametrize("seed", range(20))
def test_every_word_is_pooled_once_in_order_and_no_sequence_is_too_wide(tokenizer, seed):
    rng = np.random.default_rng(seed)
    turns = [rng.choice(WORDS, length).tolist() for length in rng.choice([0, 1, 2, 5, 12, 13, 90], 40)]
    speakers = [f"P{n}" if n else None for n in rng.integers(0, rng.choice([1, 3, 40]), 40)]
    width, context = int(rng.integers(16, 200)), int(rng.choice([0, 8, 500]))
    rows = sequences(tokenizer, conversation("c", *map(" ".join, turns), speakers=speakers), width, context)
    assert all(len(row) <= width and (row[0], row[-1]) == (("[CLS]", 0), ("[SEP]", 0)) for row in rows)
    pooled = [(word, owner) for row in rows for word, owner in row if owner]
    assert [each for each in pooled if each[0] in WORDS] == [(w, n) for n, words in enumerate(turns, 1) for w in words]
    assert {owner for _, owner in pooled} == set(range(1, 41))
    assert all(sum(owner == 0 for _, owner in row) - 2 <= context for row in rows)


def test_a_later_sequence_reads_the_turn_before_it_again_and_letters_start_afresh(tokenizer):
    talk = conversation("c", "we lost the bag", "do not know", "furious", "well here", speakers=["X", "Y", "Z", "Y"])
    rows = sequences(tokenizer, talk, width=16, context=4)
    assert [" ".join(word for word, _ in row[1:-1]) for row in rows] == [
        "a : we lost the bag b : do not know c : furious",
        "a : furious b : well here",
    ]
    assert [owner for _, owner in rows[1]] == [0, 0, 0, 0, 4, 4, 4, 4, 0]


def test_special_tokens_and_broken_characters_in_a_turn_are_text(tokenizer):
    (row,) = sequences(tokenizer, conversation("c", "[SEP] \ud83d [CLS]"), width=32, context=0)
    assert not {"[CLS]", "[SEP]"} & {word for word, _ in row[1:-1]}
