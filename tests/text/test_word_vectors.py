"""Word vectors from GloVe and word2vec files, and from an encoder."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from ecpec_jax.errors import EcpecError
from ecpec_jax.text.vectors import WordVectors, derive_vectors, read_vectors
from tests.support.stages import open_step
from tests.support.tiny import WORDS, write_encoder

VOCABULARY = ["the", "2", "rain", "bow", "高兴", "naïve", ",", "no\u00a0break"]


@pytest.fixture
def file(tmp_path):
    def written(text):
        (tmp_path / "vectors.txt").write_bytes(text.encode())
        return tmp_path / "vectors.txt"

    return written


@pytest.mark.parametrize(
    ("header", "separator", "end"),
    [("", " ", "\n"), ("{} {}\n", " ", " \n"), ("\ufeff{} {}\r\n", " ", "\r\n"), ("", "\t", "\n\n")],
    ids=["GloVe", "word2vec", "from Windows", "tabs"],
)
@pytest.mark.parametrize("size", [2, 50])
def test_each_word_gets_the_numbers_of_its_line(file, header, separator, end, size):
    table = np.random.default_rng(size).normal(size=(len(VOCABULARY), size))
    lines = [separator.join([word, *map(str, row)]) + end for word, row in zip(VOCABULARY, table, strict=True)]
    assert_allclose(read_vectors(file(header.format(*table.shape) + "".join(lines)))(VOCABULARY), table, atol=2e-3)


def test_unseen_words_are_spelled_from_known_ones_or_get_the_mean_also_once_saved(file, tmp_path):
    vectors = read_vectors(file("rain 1 0\nbow 0 2\nsun 5 1\n"))
    vectors.save(tmp_path / "saved")
    for each in (vectors, WordVectors.load(tmp_path / "saved")):
        assert_allclose(each(["rainbow", "", "xyz", "sun"]), [[2**-0.5, 2**0.5], [0, 0], [2, 1], [5, 1]], atol=1e-3)


def test_a_lower_case_entry_wins_and_words_may_hold_spaces(file):
    vectors = read_vectors(file("Us 1 1\nus 2 2\nUS 3 3\nParis 4 4\n. . . 5 5\n"))
    assert_array_equal(vectors(["us", "paris", ". . ."]), [[2, 2], [4, 4], [5, 5]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a 1 2 3\nb 1 2\n", "line 2: expected a word and 3 numbers"),
        ("a 1 2\n\nb 1 x\n", "line 3"),
        ("a 1 2\nb nan 2\n", "line 2"),
        ("just some prose\n", "line 1"),
        ("2 3\n", "no word vectors"),
        ("", "no word vectors"),
    ],
)
def test_a_bad_line_is_named(file, text, message):
    with pytest.raises(EcpecError, match=rf"vectors\.txt.*{message}"):
        read_vectors(file(text))


def test_a_model_takes_a_file_of_any_size(file, encoder):
    step, _ = open_step("mtnecp", encoder, vectors=str(file("rain 1 0 3\nbow 0 2 3\n")))
    assert step.feed.describe() == {"vectors": "vectors.txt"}
    assert_array_equal(step.feed.vectors(["bow"]), [[0, 2, 3]])


def test_derived_vectors_have_the_size_and_scale_asked_for_and_tell_unseen_words_apart(encoder, tmp_path):
    vectors = derive_vectors(str(encoder), 6, 0.3, tmp_path)
    assert vectors.table.shape[1] == 6 and vectors.table.astype(float).std() == pytest.approx(0.3, rel=0.01)
    found = vectors([*WORDS, "zebra", "furiously"])
    assert len(np.unique(found, axis=0)) == len(found) and np.linalg.norm(found, axis=1).min() > 0.1


def test_derived_vectors_are_cached_by_encoder_and_size(encoder, tmp_path):
    cache = tmp_path / "cache"
    cache.mkdir()
    first = derive_vectors(str(encoder), 6, 0.5, cache)
    assert_allclose(derive_vectors(str(encoder), 6, 1.0, cache).table, 2 * first.table, atol=1e-3)
    assert len(list(cache.iterdir())) == 1
    assert derive_vectors(str(encoder), 4, 0.5, cache).table.shape[1] == 4
    assert not np.allclose(derive_vectors(str(write_encoder(tmp_path / "other", 1)), 6, 0.5, cache).table, first.table)
