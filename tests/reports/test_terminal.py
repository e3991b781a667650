from ecpec_jax.data.record import Conversation, Utterance
from ecpec_jax.evaluation.statistics import describe
from ecpec_jax.reports.terminal import format_conversation, format_scores, format_statistics


def test_a_conversation_says_who_felt_what_and_why():
    turns = (
        Utterance(1, "The bag is gone.", "agent", "neutral"),
        Utterance(2, "You must be joking.", "customer", "anger", (1, 2), emotion_score=0.9, cause_scores=(0.812, 0.4)),
        Utterance(3, "Oh dear.", emotion="emotional"),
    )
    assert format_conversation(Conversation("c1", turns), width=80).splitlines() == [
        "c1: 3 turns, 2 with an emotion, 2 emotion-cause pairs",
        "",
        "  Turn 2 (customer) shows anger [0.90]",
        '      "You must be joking."',
        "    caused by turn 1 (agent) [0.81]",
        '      "The bag is gone."',
        "    caused by the same turn [0.40]",
        "",
        "  Turn 3 shows an emotion",
        '      "Oh dear."',
        "    no cause found",
    ]


def test_a_calm_conversation_says_so():
    assert format_conversation(Conversation("c", (Utterance(1, "Hello."),))) == "c: 1 turn, no emotion found"


def test_long_text_is_wrapped_to_the_terminal_and_kept_whole(monkeypatch):
    monkeypatch.setenv("COLUMNS", "50")
    text = format_conversation(Conversation("c", (Utterance(1, "word " * 100, causes=(1,)),)))
    assert max(map(len, text.splitlines())) <= 50
    assert text.count("word") == 100


def test_control_characters_are_spelled_out_wherever_they_are():
    raw = "a\x1b[2J\x07\x9b\u202e\ud800\r\n好"
    conversation = Conversation(raw, (Utterance(1, raw, raw, raw, (1,)),))
    shown = r"a\x1b[2J\x07\x9b\u202e\ud800 好"
    assert format_conversation(conversation, width=200).count(shown) == 4
    assert shown in format_statistics(describe([conversation]))


def test_scores_are_aligned():
    scores = {
        "pair": {"precision": 100, "recall": 5.126, "f1": 9.75},
        "no text": {"precision": 0, "recall": 0, "f1": 0},
    }
    assert format_scores(scores).splitlines() == [
        "         precision     recall         F1",
        "pair        100.00       5.13       9.75",
        "no text       0.00       0.00       0.00",
    ]


def test_statistics_fold_long_tails():
    turns = [Utterance(turn, "text", emotion="neutral") for turn in range(1, 1200)]
    turns.append(Utterance(1200, "text", emotion="joy", causes=(1, 2, 3, 1200)))
    text = format_statistics(describe([Conversation("c", tuple(turns))]))
    lines = [" ".join(line.split()) for line in text.splitlines()]
    assert {"utterances 1,200", "joy 1 0.1%", "0 1 25.0% " + "#" * 10, "> 10 3 75.0% " + "#" * 30} <= set(lines)


def test_statistics_of_unlabelled_text_are_only_totals():
    assert "\n\n" not in format_statistics(describe([Conversation("c", (Utterance(1, "Hello."),))]))
