import datetime
import io
import sys
import tracemalloc

import openpyxl
import pytest

from ecpec_jax.data.limits import MAX_TURNS
from ecpec_jax.data.reading import read
from ecpec_jax.errors import EcpecError

TABLE = """conversation,turn,speaker,text,emotion,causes
a,1,José,The café is shut – again.,neutral,
a,2,Bo,That’s awful!,anger,1
b,1,Cy,I passed!,joy,1
"""


def read_text(tmp_path, text, name="chats.csv", saved_as="utf-8", **options):
    path = tmp_path / name
    path.write_bytes(text.encode(saved_as))
    return list(read(path, **options))


def test_a_row_is_a_turn(tmp_path):
    first, second = read_text(tmp_path, TABLE)
    assert (first.id, second.id) == ("a", "b")
    assert [(pair.emotion.speaker, pair.label, pair.cause.text) for pair in first.pairs] == [
        ("Bo", "anger", "The café is shut – again.")
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_encodings(tmp_path, encoding):
    assert read_text(tmp_path, TABLE, saved_as=encoding) == read_text(tmp_path, TABLE)


@pytest.mark.parametrize(
    "text",
    [
        TABLE.replace(",", ";"),
        TABLE.replace(",", "\t"),
        TABLE.replace(",", " | "),
        TABLE.replace("\n", "\r\n"),
        TABLE.replace("\n", "\r"),
        TABLE.replace("\n", ",,\n,,,\n\n"),
        "sep=;\n" + TABLE.replace(",", ";"),
        "Transcript, March\n\n" + TABLE,
        TABLE.replace("conversation,turn,speaker,text", "Dialogue ID,TURN,Role, Utterance ").replace("anger", "Anger"),
        TABLE.replace("conversation", "id"),
        TABLE.replace("joy", "ＪＯＹ."),
        TABLE + "Total,4,,,,\n",
        TABLE.replace(",1\n", ",1.0\n"),
    ],
)
@pytest.mark.parametrize("name", ["chats.csv", "export.txt"])
def test_tables_as_people_save_them(tmp_path, text, name):
    assert read_text(tmp_path, text, name) == read_text(tmp_path, TABLE)


def test_utf8_that_first_shows_late_in_a_file(tmp_path):
    text = "conversation,text\n" + "".join(f"{number},{'a ' * 25_000}\n" for number in range(100)) + "z,café 😀\n"
    assert read_text(tmp_path, text)[-1].utterances[0].text == "café 😀"


def test_chinese_as_windows_saves_it(tmp_path):
    (conversation,) = read_text(tmp_path, "speaker,text\n小王,我的钱包丢了，我很难过。\n", saved_as="gb18030")
    assert conversation.utterances[0].text == "我的钱包丢了，我很难过。"


def test_interleaved_rows_with_gaps_in_their_ids(tmp_path):
    text = "Dialogue_ID,Utterance_ID,Utterance,causes\n7,5,late,0; 5\n007,0,other,\n7,0,early,\n"
    first, second = read_text(tmp_path, text)
    assert (first.id, second.id) == ("7", "007")
    assert [(turn.turn, turn.text, turn.causes, turn.extra) for turn in first.utterances] == [
        (1, "early", (), {"Utterance_ID": "0"}),
        (2, "late", (1, 2), {"Utterance_ID": "5"}),
    ]


def test_text_stays_as_typed_and_empty_turns_keep_their_place(tmp_path):
    (conversation,) = read_text(tmp_path, 'speaker,text\nNA,null\nB,\nA,007\nB,"a\x85b\x92\nc"\n')
    assert [turn.text for turn in conversation.utterances] == ["null", "", "007", "a\x85b\x92\nc"]
    assert conversation.utterances[0].speaker == "NA"


@pytest.mark.parametrize("text", ['speaker\ttext\nA\t"No," she said: 1,000\n', 'text\n"No," she said: 1,000\n'])
def test_tables_written_without_quoting(tmp_path, text):
    assert read_text(tmp_path, text)[0].utterances[0].text == '"No," she said: 1,000'


def test_naming_columns(tmp_path):
    columns = {"text": "Said", "conversation": "case"}
    first, _ = read_text(tmp_path, "case,said,text\n1,hello,x\n2,bye,y\n", columns=columns)
    assert (first.utterances[0].text, first.utterances[0].extra) == ("hello", {"text": "x"})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TABLE.replace("anger,1", "anger,3"), r"chats.csv, line 3: cause '3' is not a turn of conversation 'a'"),
        (TABLE.replace("anger,1", "anger,1.2"), r"line 3: cause '1.2'"),
        (TABLE.replace("anger,1", "neutral,1"), r"line 3: the turn is neutral but has causes"),
        (TABLE.replace("a,2", ",2"), r"line 3: the row has no conversation id"),
        (TABLE.replace("conversation", "case"), r"line 4: .* has turn 1 twice.*--conversation-column"),
        (TABLE.replace("a,2", "a,1"), r"line 3: cause 1 is the id of several turns"),
        (TABLE.replace("text", "said"), r"line 1: no text column among .*'said'"),
        (TABLE.replace("speaker", "text"), r"two columns are named 'text'"),
        (TABLE.replace("That", '"That'), r"line 3: a quoted cell does not end"),
        ("speaker,text\nA,well, no\n", r"line 2: more cells than the header"),
        ("speaker,text\n", r"has no turns"),
        ("", r"has no turns"),
        ("text\n" + "hi\n" * (MAX_TURNS + 1), r"over the limit of 10,000 turns"),
        ("chat,text\n" + "1,hi\n" * (MAX_TURNS + 1), r"line 10002: .* over the limit"),
        ("text\n" + "a" * 200_000, r"line 2: the turn is over the limit"),
    ],
    ids=lambda value: value[-20:],
)
def test_bad_tables(tmp_path, text, message):
    with pytest.raises(EcpecError, match=message):
        read_text(tmp_path, text)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": {"speaker": "agent"}}, "no speaker column 'agent'"),
        ({"columns": {"mood": "x"}}, "unknown column role"),
        ({"format": "doc"}, "unknown format"),
        ({"encoding": "hex"}, "unknown encoding"),
        ({"encoding": "ascii"}, "not ascii text"),
    ],
)
def test_bad_options(tmp_path, options, message):
    with pytest.raises(EcpecError, match=message):
        read_text(tmp_path, TABLE, **options)


def test_a_missing_file_or_a_folder_fails_at_the_call(tmp_path):
    with pytest.raises(EcpecError, match="no such file"):
        read(tmp_path / "absent.csv")
    with pytest.raises(EcpecError, match="is a folder"):
        read(tmp_path)


def test_standard_input(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(TABLE.encode("utf-16"))))
    assert list(read("-")) == read_text(tmp_path, TABLE)


def test_ids_of_several_files_do_not_collide(tmp_path):
    path = tmp_path / "chats.csv"
    path.write_text(TABLE, encoding="utf-8")
    ids = [conversation.id for conversation in read([path, path, path])]
    assert ids[:2] == ["a", "b"] and len(set(ids)) == 6


def test_interleaved_rows_are_not_held_in_memory(tmp_path):
    path = tmp_path / "big.csv"
    path.write_text("conversation,text\n" + "".join(f"{row % 500},{'word ' * 1000}\n" for row in range(2000)))
    tracemalloc.start()
    try:
        assert sum(map(len, read(path, encoding="utf-8"))) == 2000
        assert tracemalloc.get_traced_memory()[1] < path.stat().st_size / 3
    finally:
        tracemalloc.stop()


def save_workbook(path, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_a_workbook_with_a_title_and_a_sheet_of_notes(tmp_path):
    rows = [[int(cell) if cell.isdigit() else cell or None for cell in line.split(",")] for line in TABLE.splitlines()]
    path = save_workbook(tmp_path / "chats.xlsx", notes=[["Text"], ["read me"]], data=[["March"], [], *rows])
    assert list(read(path)) == read_text(tmp_path, TABLE)


def test_a_workbook_with_a_sheet_a_conversation(tmp_path):
    path = save_workbook(tmp_path / "chats.xlsx", one=[["text"], ["=) thanks"]], two=[["text"], [42]])
    assert [(item.id, item.utterances[0].text) for item in read(path)] == [("one", "=) thanks"), ("two", "42")]


def test_bad_workbooks(tmp_path):
    path = save_workbook(tmp_path / "chats.xlsx", data=[["text", "causes"], ["hi", datetime.date(2024, 1, 2)]])
    with pytest.raises(EcpecError, match="sheet 'data', row 2: cause '2024-01-02'"):
        list(read(path))
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(EcpecError, match="damaged"):
        list(read(path))
