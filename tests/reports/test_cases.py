"""`ecpec draw`, and the table of cases."""

from dataclasses import replace

import pytest

from ecpec_jax import write
from ecpec_jax.cli import main
from ecpec_jax.reports import cases
from tests.support.tiny import conversation

GOLD = conversation("a", "we lost $5 or $6", ("furious", "anger", 1, 2), "<b>well</b>", ("sorry", "sadness", 2))
GUESSED = {2: (1, 3)}
PREDICTED = replace(
    GOLD,
    utterances=tuple(
        replace(
            turn,
            emotion="anger" if turn.turn in GUESSED else "neutral",
            causes=GUESSED.get(turn.turn, ()),
            emotion_score=0.5,
            gold_causes=turn.causes,
        )
        for turn in GOLD.utterances
    ),
)


def points(axes):
    return {each.get_label(): each.get_offsets().tolist() for each in axes.collections}


def test_a_map_puts_each_pair_at_its_cause_and_emotion():
    judged, labelled = cases.draw("map", {"run": PREDICTED, "labels": GOLD}).axes
    assert points(judged) == {"right: 1": [[1, 2]], "wrong: 1": [[3, 2]], "missed: 2": [[2, 2], [2, 4]]}
    assert points(labelled)["gold: 3"] == [[1, 2], [2, 2], [2, 4]]


def test_arrows_point_from_an_emotion_to_its_cause_among_the_turns_shown():
    [axes] = cases.draw("arrows", {"run": PREDICTED}, (2, 4)).axes
    assert [(arrow.xyann[1], arrow.xy[1]) for arrow in axes.texts] == [(2, 3), (4, 2)]
    assert points(axes)["missed: 2"] == [[0, 2]]


def test_the_table_lists_each_sides_pairs():
    _, (said, *pairs) = cases.grid([{"run": PREDICTED}])
    assert said.startswith("(1) we lost") and pairs[0] == "a"
    assert pairs[1:] == ["2 caused by 1; 2 caused by 2; 4 caused by 2", "2 caused by 1; 2 caused by 3"]


@pytest.fixture
def run(tmp_path):
    write([PREDICTED], tmp_path / "predictions.jsonl")
    return tmp_path


def test_the_command_draws_a_run_with_its_text_as_text(run):
    assert main(["draw", str(run), "-o", str(run / "a.svg")]) == 0
    page = (run / "a.svg").read_text(encoding="utf-8")
    assert "we lost $5 or $6" in page and "&lt;b&gt;well" in page and "missed: 2" in page


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--conversation", "b"], "no conversation 'b'; its first is 'a'"),
        (["--turns", "3", "9"], "turns 1 to 4, not 3 to 9"),
        (["-o", "a.docx"], ".png, .svg or .pdf"),
    ],
)
def test_a_wrong_request_gets_one_line_and_no_file(run, capsys, flags, message):
    assert main(["draw", str(run), "-o", str(run / "a.png"), *flags]) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert message in line and not (run / "a.png").exists()
