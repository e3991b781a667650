"""The commands, from their arguments to what they print and write."""

import json
import re

import pytest

from ecpec_jax import load, read, write
from ecpec_jax.cli import main
from tests.support.processes import run_together
from tests.support.runs import assert_same_model, assert_same_predictions
from tests.support.tiny import conversation

GOLD = [conversation("a", "we lost", ("furious", "anger", 1, 2)), conversation("b", "well", ("delighted", "joy", 1))]
GUESS = [conversation("b", "well", "delighted"), conversation("a", "we lost", ("furious", "anger", 1))]


@pytest.fixture
def ecpec(capsys, tmp_path, monkeypatch):
    """Runs a command in a folder that holds a few files, and gives its exit status, output and messages."""
    monkeypatch.chdir(tmp_path)
    for name, conversations in {"gold": GOLD, "guess": GUESS, "half": GOLD[:1]}.items():
        write(conversations, f"{name}.jsonl")
    (tmp_path / "talk.txt").write_text("Ann: well here\nBob: we lost\nAnn: is furious\nBob: the train\n")
    (tmp_path / "russian.txt").write_text("Аня: Мы потеряли сумку.\nБоря: Я в ярости!\n", encoding="utf-8")
    (tmp_path / "broken.jsonl").write_text((tmp_path / "gold.jsonl").read_text() + '{"id": "c", "utter\n')

    def run(*arguments):
        try:
            status = main(list(map(str, arguments)))
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run


def test_score(ecpec):
    status, output, _ = ecpec("score", "gold.jsonl", "guess.jsonl", "--json")
    assert status == 0 and json.loads(output).keys() == {"pair", "emotion", "cause"}
    assert json.loads(output)["pair"] == pytest.approx({"precision": 100, "recall": 100 / 3, "f1": 50})
    _, output, _ = ecpec("score", "gold.jsonl", "guess.jsonl", "--details", "--interval", "--compare", "gold.jsonl")
    assert re.search(r"pair +100\.00 +33\.33 +50\.00", output, re.IGNORECASE)
    assert "95% interval" in output and "50.00 against 100.00" in output


def test_stats_of_a_file_and_of_a_corpus(ecpec):
    counts = json.loads(ecpec("stats", "gold.jsonl", "--json")[1])
    assert (counts["conversations"], counts["utterances"], counts["pairs"]) == (2, 4, 3)
    status, output, messages = ecpec("stats", "sample")
    assert status == 0 and "conversations" in output.lower() and "model-labelled" in messages.lower()


def test_convert_there_and_back(ecpec, tmp_path):
    assert ecpec("convert", "gold.jsonl", "gold.csv")[0] == ecpec("convert", "gold.csv", "back.jsonl")[0] == 0
    assert (tmp_path / "back.jsonl").read_text() == (tmp_path / "gold.jsonl").read_text()


def test_column_flags(ecpec, tmp_path):
    (tmp_path / "odd.csv").write_text("wer,was\nAnn,we lost\nBob,furious\n")
    assert ecpec("convert", "odd.csv", "out.jsonl", "--speaker-column=wer", "--text-column=was")[0] == 0
    assert [(t.speaker, t.text) for t in next(read("out.jsonl")).utterances] == [("Ann", "we lost"), ("Bob", "furious")]


def test_train_prints_its_scores_beside_the_rule_and_equals_the_python_call(ecpec, runs, unified_run, tmp_path):
    status, output, _ = ecpec(*runs.command("unified", "mine"))
    pair = json.loads((tmp_path / "mine" / "results.json").read_text())["pair"]
    assert status == 0 and re.search(r"pair +{precision:.2f} +{recall:.2f} +{f1:.2f}".format(**pair), output, re.I)
    assert "rule that reads no text" in output and "Saved in mine" in output
    assert_same_model(tmp_path / "mine", unified_run)
    status, again, messages = ecpec(*runs.command("unified", "mine"))
    assert (status, again) == (0, output) and "is finished" in messages


@pytest.mark.parametrize("name", ["unified", "joint_ecw"])
@pytest.mark.parametrize("output", ["out.jsonl", "out.csv"])
def test_predictions_in_a_file_are_the_runs_own_and_score_the_same(ecpec, runs, name, output):
    run = runs.shared(name)
    assert ecpec("predict", runs.files["test"], "--model", run, "--output", output)[:2] == (0, "")
    assert_same_predictions(output, run / "predictions.jsonl")
    scores = json.loads(ecpec("score", runs.files["test"], output, "--json")[1])
    assert scores["pair"] == json.loads((run / "results.json").read_text())["pair"]


def test_predictions_on_the_terminal_and_on_a_page(ecpec, unified_run, tmp_path):
    (pair,) = next(load(unified_run).predict("talk.txt")).pairs
    status, output, _ = ecpec("predict", "talk.txt", "--model", unified_run)
    assert status == 0 and all(part in output for part in ("Ann", pair.emotion.text, pair.label, pair.cause.text))
    assert ecpec("predict", "talk.txt", "half.jsonl", "--model", unified_run, "-o", "out.html")[0] == 0
    page = (tmp_path / "out.html").read_text(encoding="utf-8")
    assert page.lower().startswith("<!doctype html>") and pair.emotion.text in page


def test_predict_takes_a_threshold_and_given_emotions(ecpec, unified_run):
    flags = ["--model", unified_run, "--given-emotions", "--threshold=1e-6", "--precision=float32", "-o", "out.jsonl"]
    assert ecpec("predict", "guess.jsonl", *flags)[0] == 0
    calm, angry = read("out.jsonl")
    assert not calm.links and (2, 1) in angry.links and not angry.utterances[0].is_emotional
    assert ecpec("predict", "guess.jsonl", *flags, "--threshold=0.9999999999999999")[0] == 0
    assert [(each.links, each.utterances[1].emotion) for each in read("out.jsonl")] == [
        (set(), "neutral"),
        (set(), "anger"),
    ]


def test_predict_warns_of_a_bound_run(ecpec, runs):
    status, _, messages = ecpec("predict", runs.files["test"], "--model", runs.shared("joint_ecw_bound"))
    assert status == 0 and "BOUND" in messages


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("", "COMMAND"),
        ("stats gold.jsonl --jsno", "unknown argument --jsno"),
        ("stats nowhere.csv", "nowhere.csv"),
        ("stats broken.jsonl", r"broken\.jsonl\D+3"),
        ("score gold.jsonl half.jsonl", r"\bb\b"),
        ("convert gold.jsonl gold.jsonl", "also an input"),
        ("convert gold.jsonl out.pdf", r"\.jsonl, \.csv or \.html"),
        ("convert broken.jsonl guess.jsonl", "broken.jsonl"),
        ("predict talk.txt --model nowhere", "nowhere does not exist"),
        ("predict talk.txt --model RUN --threshold 2", "between 0 and 1"),
        ("predict talk.txt --model RUN -o no/out.csv", "no folder"),
        ("predict gold.jsonl --model RUN -o gold.jsonl", "also an input"),
        ("predict broken.jsonl --model RUN -o out.csv", "broken.jsonl"),
        ("predict russian.txt --model RUN -o out.html", "Cyrillic"),
        ("train --config mtnepc", "nearest packaged one is mtnecp"),
        ("train --config mtnecp --config.train.epoch=3", "nearest is 'train.epochs'"),
        ("train --config mtnecp --config.data.corpus imdb", "unknown corpus 'imdb'"),
        ("train --config talk.txt", "talk.txt"),
    ],
)
def test_a_mistake_gets_one_line_and_changes_no_file(ecpec, unified_run, tmp_path, command, message):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    status, output, messages = ecpec(*(unified_run if word == "RUN" else word for word in command.split()))
    assert status in (1, 2) and output == ""
    assert re.fullmatch(f"ecpec.*{message}.*\n", messages)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    "command",
    [
        "launch.py --help",
        "-m ecpec_jax --help",
        "-m ecpec_jax stats GOLD",
        "-m ecpec_jax score GOLD GOLD --interval",
        "-m ecpec_jax convert GOLD OUT",
    ],
)
def test_light_commands_import_no_jax(tmp_path, command):
    files = {"GOLD": tmp_path / "gold.jsonl", "OUT": tmp_path / "out.html"}
    write(GOLD, files["GOLD"])
    ((status, output),) = run_together([(["-X", "importtime", *(files.get(w, w) for w in command.split())], {})])
    imported = set(re.findall(r"^import time:.*\| +(\w+)", output, re.MULTILINE))
    assert status == 0 and "ecpec_jax" in imported
    assert not imported & {"jax", "jaxlib", "flax", "torch"}
