import csv
import json
import os
from dataclasses import replace

import pytest

from ecpec_jax.data.reading import read
from ecpec_jax.data.record import Candidate, Conversation, Utterance
from ecpec_jax.data.writing import atomic_output, write
from ecpec_jax.errors import EcpecError

PREDICTION = Conversation(
    "007",
    (
        Utterance(1, 'It is "gone",\nsorry 😀\u2028ok', "Ana", "neutral", emotion_score=0.0, gold_emotion="neutral"),
        Utterance(2, "", "Bo", "neutral", emotion_score=0.25),
        Utterance(3, "No!", "Bo", "anger", (1, 3), {}, 0.9, (0.75, 0.5), None, "fear", (2,), (Candidate(2, "x", 0.1),)),
    ),
)


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def save_rows(path, rows):
    with path.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.DictWriter(stream, rows[0], delimiter=";")
        writer.writeheader()
        writer.writerows(rows)


@pytest.mark.parametrize("name", ["out.jsonl", "out.CSV"])
def test_predictions_round_trip(tmp_path, name):
    write([PREDICTION], tmp_path / name)
    assert list(read(tmp_path / name)) == [PREDICTION]
    assert "candidates" not in (tmp_path / name).read_text(encoding="utf-8")


def test_prediction_fields_are_written_only_when_set(tmp_path):
    write([Conversation("c", (Utterance(1, "a"), Utterance(2, "b", is_cause=False)))], tmp_path / "out.jsonl")
    first, second = json.loads((tmp_path / "out.jsonl").read_text())["utterances"]
    assert list(first) == ["turn", "speaker", "text", "emotion", "causes"] and second["is_cause"] is False
    write(read(tmp_path / "out.jsonl"), tmp_path / "out.csv")
    assert list(rows_of(tmp_path / "out.csv")[0]) == ["conversation", *first]


def test_correcting_a_prediction_in_a_spreadsheet(tmp_path):
    path = tmp_path / "out.csv"
    write([PREDICTION], path)
    first, _, third = rows_of(path)
    assert third["causes"] == "#1 #3"
    first |= {"emotion": "Worry", "causes": "1, 3", "emotion_score": "0,5"}
    third |= {"causes": "#3"}
    save_rows(path, [third, first])  # sorted another way, with a row deleted
    (corrected,) = read(path)
    assert [(turn.emotion, turn.causes, turn.cause_scores, turn.gold_causes) for turn in corrected.utterances] == [
        ("worry", (1, 2), (), ()),
        ("anger", (2,), (0.5,), ()),
    ]


@pytest.mark.parametrize("text", ["=1+1", "+1", "-2+3", "- hi", "@SUM(A1)", "'=x", "''-x", "'tis", "＝1"])
def test_no_cell_runs_as_a_formula(tmp_path, text):
    conversation = Conversation(text, (Utterance(1, text, text, "=joy", extra={text: text, "n": "\t=1"}),))
    path = tmp_path / "out.csv"
    write([conversation], path)
    (row,) = rows_of(path)
    assert not any(cell.startswith(tuple("=+-@\t\r＝")) for cell in [*row, *row.values()])
    assert list(read(path)) == [conversation]


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv"])
def test_the_users_ids_and_columns_survive(tmp_path, name):
    source = tmp_path / "in.csv"
    source.write_text("chat,turn,said,text,emotion_score,role,speaker\nc,0,hi,x,0.7,boss,\nc,5,bye,y,-3,temp,\n")
    (conversation,) = read(source, columns={"text": "said"})
    first, second = conversation.utterances
    write([replace(conversation, utterances=(first, replace(second, causes=(1,), emotion_score=0.5)))], tmp_path / name)
    (again,) = read(tmp_path / name)
    turn = again.utterances[1]
    assert (turn.text, turn.speaker, turn.causes, turn.emotion_score) == ("bye", None, (1,), 0.5)
    assert turn.extra == {"source_turn": "5", "source_text": "y", "source_emotion_score": "-3", "role": "temp"}


def test_csv_keeps_columns_that_appear_late(tmp_path):
    data = [{"utterances": ["a"]}, {"topic": "bags", "utterances": [{"text": "b", "topic": [1]}]}]
    write(read(data), tmp_path / "out.csv")
    assert [(row["topic"], row["source_topic"]) for row in rows_of(tmp_path / "out.csv")] == [("", ""), ("[1]", "bags")]


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv"])
def test_a_failure_leaves_the_old_file_and_nothing_else(tmp_path, name):
    def failing():
        yield PREDICTION
        raise KeyboardInterrupt

    (tmp_path / name).write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write(failing(), tmp_path / name)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, "old")]


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_an_input_is_never_replaced(tmp_path, link):
    source = tmp_path / "in.csv"
    source.write_text("text\nhi\n")
    link(source, tmp_path / "alias.csv")
    for name in ("in.csv", "alias.csv"):
        with pytest.raises(EcpecError, match="also an input"):
            write([PREDICTION], tmp_path / name, inputs=[source])
    assert source.read_text() == "text\nhi\n"


def test_the_destination_is_checked_before_any_work(tmp_path):
    for path, message in [(tmp_path / "absent" / "out.html", "no folder"), (tmp_path, "not a regular file")]:
        with pytest.raises(EcpecError, match=message), atomic_output(path):
            pytest.fail("the work started")
    with pytest.raises(EcpecError, match="must end in"):
        write([], tmp_path / "out.txt")
