import itertools
import json
import os
import pickle

import numpy as np
import pandas as pd
import pytest

from ecpec_jax.data.reading import read
from ecpec_jax.errors import EcpecError

PAIRS = [("Ana", "It is gone."), ("Bo", "No!")]
MESSAGES = [{"role": speaker, "content": text} for speaker, text in PAIRS]


def turns(conversations):
    return [[(turn.speaker, turn.text) for turn in conversation.utterances] for conversation in conversations]


def read_json(tmp_path, text, name="chat.json"):
    path = tmp_path / name
    path.write_text(text if isinstance(text, str) else json.dumps(text, indent=1), encoding="utf-8")
    return list(read(path))


ONE_CONVERSATION = [
    PAIRS,
    MESSAGES,
    {"messages": MESSAGES},
    {"conversations": [{"from": speaker, "value": text} for speaker, text in PAIRS]},
    {"speaker": ["Ana", "Bo"], "text": ["It is gone.", "No!"]},
    [{"role": speaker, "content": [{"type": "image"}, {"type": "text", "text": text}]} for speaker, text in PAIRS],
]
TWO_CONVERSATIONS = [
    [PAIRS, PAIRS],
    [{"messages": MESSAGES}] * 2,
    {"data": [{"messages": MESSAGES}] * 2},
    {"conversations": [{"utterances": MESSAGES}] * 2},
    {"x": MESSAGES, "y": {"messages": MESSAGES}},
    [{"chat_id": name, **message} for message in MESSAGES for name in "xy"],
]


@pytest.mark.parametrize(("data", "count"), [(d, 1) for d in ONE_CONVERSATION] + [(d, 2) for d in TWO_CONVERSATIONS])
def test_shapes_from_python_and_from_json(tmp_path, data, count):
    assert turns(read(data)) == turns(read_json(tmp_path, data)) == [PAIRS] * count


@pytest.mark.parametrize("indent", [None, 0, 2])
@pytest.mark.parametrize("name", ["chat.json", "chat.jsonl", "chat"])
def test_one_value_after_another(tmp_path, name, indent):
    text = (json.dumps({"messages": MESSAGES}, indent=indent) + "\n\n") * 2
    assert turns(read_json(tmp_path, text, name)) == [PAIRS] * 2


def test_strings_are_turns():
    assert turns(read(["Hi.", "", "Bye."])) == [[(None, "Hi."), (None, ""), (None, "Bye.")]]
    assert [len(item) for item in read([["It is gone.", "No!"], ["I won!", "Good."]])] == [2, 2]
    assert turns(read(pd.Series(["Hi.", None]))) == [[(None, "Hi."), (None, "")]]
    assert list(read([])) == []


def test_conversations_pass_through_lazily():
    (conversation,) = read(PAIRS)
    assert next(read(conversation)) is conversation
    assert next(read(itertools.repeat(conversation))) is conversation
    assert turns(read(conversation.utterances)) == [PAIRS]


def test_data_frame():
    frame = pd.DataFrame(
        {
            "Dialogue_ID": [4, 5, 4],
            "Utterance": ["It is gone.", None, "No!"],
            "causes": [np.nan, np.nan, 1],
            "when": pd.to_datetime(["2024-01-02", None, "2024-01-03"]),
        }
    )
    first, second = read(frame)
    assert (first.id, first.links) == ("4", {(2, 1)})
    assert (second.utterances[0].text, second.utterances[0].extra) == ("", {"when": None})


@pytest.mark.parametrize("data", [None, 3, [3], [{"said": "hi"}], [("a", "b", 3)], ["a.csv", "b.csv"], "A: x\nB: y"])
def test_bad_python_data(data):
    with pytest.raises(EcpecError):
        list(read(data))


@pytest.mark.parametrize("cause", ["1", "1_It is_gone"])
def test_semeval(tmp_path, cause):
    utterances = [{"utterance_ID": 1, "text": "It is gone."}, {"utterance_ID": 2, "text": "No!"}]
    data = [{"conversation_ID": 8, "conversation": utterances, "emotion-cause_pairs": [["2_anger", cause]] * 2}]
    (conversation,) = read_json(tmp_path, data)
    assert (conversation.id, conversation.links, conversation.pairs[0].label) == ("8", {(2, 1)}, "anger")


@pytest.mark.parametrize(("name", "label", "links"), [("Ses01", "sad", {(1, 2)}), ("tr_1", "sadness", set())])
def test_b_is_a_later_turn_in_convecpe_and_no_turn_in_reccon(tmp_path, name, label, links):
    first = {"turn": 1, "utterance": "Oh.", "emotion": "sad"}
    first |= {"expanded emotion cause evidence": ["b"], "expanded emotion cause span": ["It died."]}
    later = [{"turn": turn, "utterance": "It died.", "emotion": "neutral"} for turn in (2, 3)]
    (conversation,) = read_json(tmp_path, {name: [[first, *later]]})
    assert (conversation.utterances[0].emotion, conversation.links) == (label, links)


GOOD = '{"utterances": [{"text": "hi"}]}\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (GOOD + '{"utterances": [{"text": "hi", "causes": [2]}]}', "chat.jsonl, line 2, turn 1: cause '2' is not"),
        (GOOD + '{"utterances": [\n' + GOOD, "line 2, column 17: not valid JSON"),
        ('{"utterances": [\n' + GOOD, "line 1, column 17: not valid JSON"),
        (GOOD + "3", "line 2: expected a conversation"),
        (GOOD + '{"utterances": [{"speaker": "A"}]}', "line 2, turn 1: no text"),
        ('{"id": 1, "utterances": ["a"]}\n' * 2, "two conversations have the id '1'"),
        ("[" * 100_000, "nested too deeply"),
        ("[" + "1" * 5000 + "]", "too long"),
    ],
    ids=lambda value: value[-20:],
)
def test_bad_json(tmp_path, text, message):
    with pytest.raises(EcpecError, match=message):
        read_json(tmp_path, text, "chat.jsonl")


def test_jsonl_is_read_as_it_is_needed(tmp_path):
    path = tmp_path / "chat.jsonl"
    path.write_text(GOOD * 5 + "broken")
    assert next(read(path)).id == "1"


@pytest.mark.parametrize("protocol", [0, 2, 5])
def test_the_authors_pickle(tmp_path, protocol):
    features = [np.ones(3, np.float32)] * 2
    columns = [["u0", "u1"], ["M", "F"], np.array([2, 5]), [0, np.int64(1)], [0, 2], [0, 0], *[features] * 3]
    items = [{"Ses01": column} for column in (*columns, ["It is gone.", "No!"])]
    path = tmp_path / "features.pkl"
    path.write_bytes(pickle.dumps([*items, set(), {"Ses01"}], protocol))
    (conversation,) = read(path)
    assert [(turn.speaker, turn.emotion) for turn in conversation.utterances] == [("M", "neutral"), ("F", "frustrated")]
    assert (conversation.links, conversation.extra) == ({(2, 1), (2, 2)}, {"split": "test"})


def test_a_pickle_runs_nothing(tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    path = tmp_path / "features.pkl"
    for content, message in [(pickle.dumps(MakesFolder()), "asks for .*mkdir"), (pickle.dumps([1]), "layout differs")]:
        path.write_bytes(content)
        with pytest.raises(EcpecError, match=message):
            list(read(path))
    assert not (tmp_path / "made").exists()
