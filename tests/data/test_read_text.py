import time

import pytest

from ecpec_jax.data.reading import read
from ecpec_jax.errors import EcpecError
from ecpec_jax.text.segment import clauses, words

CALL = [("Ana", "The bag is gone."), ("Dr. Bo Li", "You must be joking: it was here."), ("Ana", "Sorry.")]


def read_one(tmp_path, text, name="call.txt", **options):
    path = tmp_path / name
    path.write_text(text, encoding="utf-8")
    (conversation,) = read(path, **options)
    return conversation


def turns(conversation):
    return [(turn.speaker, turn.text) for turn in conversation.utterances]


@pytest.mark.parametrize(
    "form",
    [
        "{}: {}\n",
        "{}:{}\r\n\r\n",
        "  {} : {}\n",
        "{}：{}\n",
        "{}:\n{}\n\n",
        "**{}:** {}\n",
        "- **{}**: {}\n",
        "1. {}: {}\n",
        "[00:01:02] {}: {}\n",
        "00:01\t{}: {}\n",
        "{} (00:01): {}\n",
        "{} [0:01:02.5]: {}\n",
        "{}: [00:01] {}\n",
        "{}  0:03\n{}\n\n",
        "00:00:03\n{}: {}\n",
        "12/03/2024, 10:15 PM - {}: {}\n",
        "[2024-03-12T10:15:00Z] {}: {}\n",
    ],
)
@pytest.mark.parametrize(
    "header",
    ["", "Support call\n====\n", "Call ID: 7\nDate: 2 May 2024, 10:15\n", "Date: 2 May\nAgent: Ana\nQueue: Bags\n\n"],
)
def test_transcript_forms(tmp_path, form, header):
    assert turns(read_one(tmp_path, header + "".join(form.format(*turn) for turn in CALL))) == CALL


def test_times_and_the_header_are_kept(tmp_path):
    conversation = read_one(tmp_path, "Date: 2 May\n\n[00:01] A: Hi.\n[00:04] B: Bye.\n")
    assert (conversation.id, conversation.extra) == ("call", {"header": "Date: 2 May"})
    assert [turn.extra for turn in conversation.utterances] == [{"time": "00:01"}, {"time": "00:04"}]


@pytest.mark.parametrize(
    "wrapped",
    [
        "the problem: it broke",
        "Here is the thing: no",
        "https://example.com/a",
        "10:30 or later",
        "leaves at 10:30",
        "Note: it is red",
        "   Colour: red",
    ],
)
def test_wrapped_lines_that_hold_a_colon(tmp_path, wrapped):
    conversation = read_one(tmp_path, f"Ana: About\n{wrapped}\nBo:\nAna: Hello?\n")
    assert turns(conversation) == [("Ana", f"About {wrapped.strip()}"), ("Bo", ""), ("Ana", "Hello?")]


def test_speakers_who_speak_once(tmp_path):
    conversation = read_one(tmp_path, "Operator: Hold on\n\nAna: Hi.\n\nbo: Hello.\n\nCy: Bye.\n")
    assert [turn.speaker for turn in conversation.utterances] == ["Operator", "Ana", "bo", "Cy"]


@pytest.mark.parametrize("name", ["Li, Bo", "Ana (she/her)", "SPEAKER_01", "Mum 💕", "+44 7700 900123", "राधा", "小王"])
def test_speakers_names(tmp_path, name):
    assert turns(read_one(tmp_path, f"{name}: Hi.\nBo: Bye.\n")) == [(name, "Hi."), ("Bo", "Bye.")]


def test_characters_that_do_not_show(tmp_path):
    text = "\x1b[32mJose\u0301:\x1b[0m Hi\xa0there.\n\u200e[10:15] Bo: Bye.\n"
    assert turns(read_one(tmp_path, text)) == [("José", "Hi there."), ("Bo", "Bye.")]


def test_a_long_transcript(tmp_path):
    assert len(read_one(tmp_path, "A: one\nB: two\n" * 2500)) == 5000


def test_prose_is_split_into_clauses(tmp_path):
    text = 'A Bad Day\nWhen Dr. Lee lost 1,000.50 dollars at the races on\nMonday, she wept. He said: "Go home!"\n'
    assert turns(read_one(tmp_path, text)) == [
        (None, "A Bad Day"),
        (None, "When Dr. Lee lost 1,000.50 dollars at the races on Monday,"),
        (None, "she wept."),
        (None, 'He said: "Go home!"'),
    ]
    assert len(read_one(tmp_path, text, format="lines")) == 3


def test_chinese_clauses():
    assert clauses("他丢了钱\n包，很难过。“为什么？”他问") == ["他丢了钱包，", "很难过。", "“为什么？”", "他问"]


def test_words():
    assert words("Well, I don’t OWE $3.50...") == ["well", ",", "i", "don't", "owe", "$", "3.50", "..."]
    assert words("他 是 O型 血 普通工人") == ["他", "是", "o型", "血", "普通工人"]
    assert words("我今天非常高兴。") == ["我", "今天", "非常高兴", "。"]
    assert words(" ") == []


def test_webvtt(tmp_path):
    text = """WEBVTT

NOTE made for a test

intro
00:01.000 --> 00:02.000 align:start
<v Ana>The bag

00:02.000 --> 00:03.000
<v.loud Ana>is <i>gone</i>.</v>

00:03.000 --> 00:05.000
<v Bo>Fish &amp; chips?
Really?</v> <v Ana>1 &lt; 2
"""
    conversation = read_one(tmp_path, text, "call.vtt")
    assert turns(conversation) == [("Ana", "The bag is gone."), ("Bo", "Fish & chips? Really?"), ("Ana", "1 < 2")]
    assert conversation.utterances[0].extra == {"start": "00:01.000", "end": "00:03.000"}


@pytest.mark.parametrize("gap", ["\n\n", "\n"])
@pytest.mark.parametrize(
    ("cues", "expected"),
    [
        (["ANA: The bag", "is gone.", "ANA: Sorry.", "BO: 42"], [("ANA", "The bag is gone. Sorry."), ("BO", "42")]),
        (["It is\ngone.", "- No!\n- Yes.", "42"], [(None, "It is gone."), (None, "No!"), (None, "Yes."), (None, "42")]),
        (["[Ana] Hi.", "", "[Bo] Bye."], [("Ana", "Hi."), ("Bo", "Bye.")]),
    ],
)
def test_srt(tmp_path, cues, expected, gap):
    text = gap.join(f"{number}\n00:00:01,000 --> 00:00:02,000\n{cue}" for number, cue in enumerate(cues, 1))
    assert turns(read_one(tmp_path, text, "saved_as.txt")) == expected


def test_ecpe_layout(tmp_path):
    conversation = read_one(
        tmp_path, "4 2\n (2,1), (2,1),\n1,null,null,丢 了 1,000 元\n2,sadness&anger,伤心,他 很 难过\n"
    )
    assert turns(conversation) == [(None, "丢 了 1,000 元"), (None, "他 很 难过")]
    assert [(turn.emotion, turn.causes) for turn in conversation.utterances] == [("neutral", ()), ("sadness", (1,))]


def test_ecf_layout(tmp_path):
    conversation = read_one(tmp_path, "9 1\n\n1 | Ana | joy | This | that | Show_S1: 00:01 - 00:02\n")
    assert turns(conversation) == [("Ana", "This | that")] and not conversation.pairs


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.txt", "4 1\n(1,2)\n1,joy,x,好\n", r"a.txt, line 2: the pair \(1,2\) is outside"),
        ("a.txt", "4 2\n(1,1)\n1,joy,x,好\n", r"line 1: the file ends after 1"),
        ("a.srt", "1\n00:00:01,000 --> soon\nHi\n", r"line 2: expected a timing"),
        ("a.txt", "case,said\n1,hello\n", r"no text column"),
        ("a.txt", " \n\n", r"no turns"),
        ("a.txt", "\0\1\2\3" * 50, r"not a text file|NUL"),
        ("a.docx", "", r"\.docx files are not read"),
    ],
    ids=lambda value: repr(value[:12]),
)
def test_bad_text(tmp_path, name, text, message):
    with pytest.raises(EcpecError, match=message):
        read_one(tmp_path, text, name)


@pytest.mark.parametrize("unit", [" ", ".", "<v ", "[", "1:", "1,", "'", "a"])
@pytest.mark.parametrize("format", ["transcript", "prose", "vtt"])
def test_long_runs_of_one_mark_take_linear_time(tmp_path, unit, format):
    start = time.process_time()
    text = f"00:01.000 --> 00:02.000\nA: x{unit * 30_000}x\n"
    words(read_one(tmp_path, text, format=format, encoding="utf-8").utterances[-1].text)
    assert time.process_time() - start < 1
