"""One spelling of punctuation, and the script that a text is in."""

import numpy as np
import pytest

from ecpec_jax.text.normalise import normalise
from ecpec_jax.text.scripts import common_scripts, main_script

SAMPLES = {
    "Latin": "Ça va très bien",
    "Cyrillic": "Я очень рад",
    "Greek": "Είμαι χαρούμενος",
    "Arabic": "أنا سعيد جدا",
    "Devanagari": "मैं खुश हूँ",
    "Chinese": "我的 iPhone 丢了",
    "Japanese": "今日は嬉しいです",
    "Korean": "정말 기뻐요",
}


@pytest.mark.parametrize(
    ("spaced", "ordinary"),
    [
        ("I do not know , Ross .", "I don't know, Ross."),
        ("What ? ! You will not ?", "What?! You won’t?"),
        ("It is ... it is a well - known thing", "It's… it's a well-known thing"),
        ('She said " no " .', "She said “no”."),
        ("That is $ 1 , 200 at 10 : 30 ( or so ) .", "That's $1,200 at 10:30 (or so)."),
        ("I ca n't , we ' re late", "I can't, we're late"),
        ("他 很 高兴 ， 因为 赢 了", "他很高兴，因为赢了"),
    ],
)
def test_spaced_out_and_ordinary_text_are_spelled_alike(spaced, ordinary):
    assert normalise(spaced) == normalise(ordinary)


@pytest.mark.parametrize("seed", range(5))
def test_spaces_around_marks_change_nothing_and_no_word_is_lost(seed):
    rng = np.random.default_rng(seed)
    for _ in range(50):
        words = rng.choice(["Ross", "no", "I", "well", "OK", "42"], 6).tolist()
        marks = rng.choice(["", "", ",", ".", "!", "?", "...", ";"], 6).tolist()
        ordinary, spaced = (" ".join(map(gap.join, zip(words, marks, strict=True))) for gap in ("", "  "))
        assert normalise(ordinary) == normalise(spaced)
        assert "".join(filter(str.isalnum, normalise(spaced))) == "".join(words)


@pytest.mark.parametrize("script", SAMPLES)
def test_digits_marks_and_emoji_do_not_change_the_script(script):
    rng = np.random.default_rng(0)
    for _ in range(10):
        before, after = ("".join(rng.choice(list("12,.!? 😀€。"), 9)) for _ in range(2))
        assert main_script(before + SAMPLES[script] + after) == script
        assert main_script(before) is None


def test_full_width_and_decorated_letters_are_latin():
    assert main_script("ＯＫ") == main_script("𝐛𝐨𝐥𝐝") == "Latin"


def test_a_rare_script_is_not_one_that_a_model_knows():
    texts = ["hello"] * 100 + [SAMPLES["Chinese"]] * 10 + [SAMPLES["Greek"]] + ["..."] * 500
    assert common_scripts(texts) == ["Latin", "Chinese"]
