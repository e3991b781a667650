"""What a run leaves, what it refuses, and what the test split may not touch."""

import json
from dataclasses import replace
from unittest import mock

import filelock
import numpy as np
import pytest

from ecpec_jax import EcpecError, load, load_config, read, score, train_and_evaluate, write
from ecpec_jax.evaluation.decoding import choose_decision, considered_pairs
from ecpec_jax.evaluation.metrics import no_text_rule
from ecpec_jax.models import STAGES
from ecpec_jax.step import Step
from ecpec_jax.training import update
from ecpec_jax.training.results import format_results
from tests.support.runs import EPOCHS, assert_same_model, copy_of, history, watched_epochs, weights
from tests.support.stages import tiny_settings
from tests.support.tiny import conversation, learnable

SYSTEMS = ["unified", "joint_ecw"]


def results_of(run):
    return json.loads((run / "results.json").read_text())


def snapshot(run):
    return {path: (path.stat().st_mtime_ns, path.read_bytes()) for path in run.rglob("*") if path.is_file()}


@pytest.mark.parametrize("name", SYSTEMS)
def test_a_run_learns_and_reports_the_scores_of_its_own_predictions(runs, name):
    run, gold = runs.shared(name), list(read(runs.files["test"]))
    results, scores = results_of(run), score(gold, read(run / "predictions.jsonl"))
    assert {task: results[task] for task in scores} == scores
    assert results["no_text_rule"] == score(gold, no_text_rule(gold))["pair"]
    assert results["pair"]["f1"] > 80 > results["no_text_rule"]["f1"]
    assert (results["split"], results["bound"], results["as_published"]) == ("test", False, None)
    assert len(results["data"]["checksums"]) == 3 and results["versions"]["jax"][0].isdigit()
    for step in results["steps"]:
        lines = [line for line in history(run) if line["model"] == step["name"]]
        assert [line["epoch"] for line in lines] == list(range(1, EPOCHS + 1))
        assert lines[step["epoch"] - 1]["valid_merit"] == max(line["valid_merit"] for line in lines)


def test_the_weights_of_the_best_epoch_are_kept_and_not_the_last(runs, unified_run, tmp_path, monkeypatch):
    controls = update.controls

    def ruinous(training, seed, step, steps_an_epoch, loss_weights):
        now = controls(training, seed, step, steps_an_epoch, loss_weights)
        return now._replace(learning_rate=np.float32(-0.1)) if step >= (EPOCHS - 1) * steps_an_epoch else now

    monkeypatch.setattr(update, "controls", ruinous)
    results = runs.train("unified", tmp_path, {"data.test": ""})
    merits = [line["valid_merit"] for line in history(tmp_path)]
    assert results["split"] == "valid" and "Validation scores" in format_results(results)
    assert results["pair"]["f1"] == pytest.approx(max(merits)) and merits[-1] < max(merits)


@pytest.mark.parametrize("name", SYSTEMS)
def test_test_labels_change_no_weight_or_threshold(runs, name, tmp_path):
    wrong = [
        replace(each, utterances=tuple(replace(t, emotion="other", causes=(t.turn,)) for t in each.utterances))
        for each in read(runs.files["test"])
    ]
    write(wrong, tmp_path / "test.jsonl")
    run, usual = tmp_path / "run", runs.shared(name)
    results = runs.train(name, run, {"data.test": tmp_path / "test.jsonl", "train.as_published": True})
    assert_same_model(run, usual)
    assert [c.links for c in read(run / "predictions.jsonl")] == [c.links for c in read(usual / "predictions.jsonl")]
    assert results["pair"]["f1"] < 20
    assert ("as published (chosen on test)" in format_results(results)) == (name == "joint_ecw")


def test_one_epoch_of_bert_reads_each_split_once_and_only_its_as_published_score_keeps_a_half(runs, tmp_path):
    keys = {f"model.{key}": value for key, value in tiny_settings("bert_window", runs.encoder).items()}
    keys |= {f"data.{split}": runs.files["valid" if split == "train" else split] for split in runs.files}
    keys |= {"train.epochs": 1, "train.as_published": True, "data.valid_limit": 4}
    with mock.patch.object(Step, "score", autospec=True, side_effect=Step.score) as scoring:
        results = train_and_evaluate(load_config("bert_window", keys), tmp_path, quiet=True)
    assert scoring.call_count == 2
    model, valid, test = load(tmp_path), list(read(runs.files["valid"]))[::2], list(read(runs.files["test"]))
    assert model.decision() == pytest.approx(choose_decision(valid, model.score(valid)), abs=1e-3)
    assert results["threshold"] != 0.5
    raw, is_pair = considered_pairs(test, model.score(test))
    assert results["as_published"]["pair"]["recall"] == pytest.approx(100 * (raw[is_pair] > 0.5).mean())
    assert results["as_published"]["pair"] != results["pair"]


def test_mtnecp_finds_pairs_where_few_candidates_are_true(runs, tmp_path):
    """Every turn is an emotion and its own cause, so one candidate in six is true and none scores a half."""
    turns = [("furious", "anger", turn) for turn in range(1, 7)]
    write([conversation(str(number), *turns) for number in range(40)], tmp_path / "train.jsonl")
    keys = {f"model.{key}": value for key, value in tiny_settings("mtnecp", runs.encoder).items()}
    keys |= {"data.train": tmp_path / "train.jsonl", "train.epochs": 2, "train.batch_size": 2}
    results = train_and_evaluate(load_config("mtnecp", keys | {"train.learning_rate": 0.02}), tmp_path / "run", True)
    assert results["pair"]["recall"] > 50
    assert history(tmp_path / "run")[-1]["valid"]["pair"]["recall"] > 50


@pytest.mark.parametrize("name", ["mtnecp", "filter", "mtnecp_filter"])
def test_the_papers_fixed_threshold_is_kept_on_their_corpus_alone(name):
    assert [STAGES[name].fits_threshold(corpora) for corpora in (["ecpe_zh"], ["ecf"], [])] == [False, True, True]


def test_another_seed_gives_other_weights(runs, unified_run, tmp_path):
    runs.train("unified", tmp_path, {"seed": 1})
    usual = weights(unified_run)
    assert not any(np.allclose(values, usual[name]) for name, values in weights(tmp_path).items() if values.size > 1)


def test_a_finished_run_is_only_read(runs, unified_run):
    before = snapshot(unified_run)
    assert runs.train("unified", unified_run) == results_of(unified_run)
    assert snapshot(unified_run) == before


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        ("unified", {"model.hidden": 14}, r"model\.hidden is 12, not 14"),
        ("unified", {"seed": 3}, "seed is 0, not 3"),
        ("joint_ecw", {}, r"model\.name is 'unified', not 'joint_gcn'"),
    ],
)
def test_a_folder_of_another_config_is_refused_by_the_key(runs, unified_run, name, changes, message):
    before = snapshot(unified_run)
    with pytest.raises(EcpecError, match=message):
        runs.train(name, unified_run, changes)
    assert snapshot(unified_run) == before


def test_a_run_does_not_go_on_with_an_edited_file(runs, tmp_path):
    changes = {"data.valid": tmp_path / "valid.jsonl"}
    write(learnable(8, seed=1), changes["data.valid"])
    with watched_epochs(stop_at=1), pytest.raises(KeyboardInterrupt):
        runs.train("unified", tmp_path / "run", changes)
    write(learnable(7, seed=1), changes["data.valid"])
    with pytest.raises(EcpecError, match=r"checksum of.*valid\.jsonl"):
        runs.train("unified", tmp_path / "run", changes)


def test_a_folder_of_other_files_or_in_training_is_refused(runs, tmp_path):
    with filelock.FileLock(tmp_path / ".lock"), pytest.raises(EcpecError, match="trained by another process"):
        runs.train("unified", tmp_path)
    (tmp_path / "thesis.tex").write_text("precious")
    with pytest.raises(EcpecError, match="not a run folder"):
        runs.train("unified", tmp_path)
    assert not (tmp_path / "config.json").exists()


def test_a_refused_setting_does_not_tie_the_folder_to_its_config(runs, tmp_path):
    with pytest.raises(EcpecError, match=r"model\.row_tokens is 500"):
        runs.train("unified", tmp_path, {"model.row_tokens": 500})
    assert not (tmp_path / "config.json").exists()


@pytest.mark.parametrize("last", [False, True], ids=["in the first step", "in the very last step"])
def test_nan_stops_the_run_with_a_message(runs, tmp_path, monkeypatch, last):
    controls = update.controls

    def poisoned(training, seed, step, steps_an_epoch, loss_weights):
        now = controls(training, seed, step, steps_an_epoch, loss_weights)
        return now._replace(learning_rate=np.float32("nan")) if step == last * (steps_an_epoch - 1) else now

    monkeypatch.setattr(update, "controls", poisoned)
    with pytest.raises(EcpecError, match="unified.* nan in epoch 1"):
        runs.train("unified", tmp_path, {"train.epochs": 1})
    assert not (tmp_path / "results.json").exists()


def test_a_reused_first_step_gives_the_run_that_trains_both(runs, two_step_run, tmp_path):
    with watched_epochs() as started:
        results = runs.train("joint_ecw", tmp_path, {"train.reuse_step1": two_step_run})
    assert {stage for stage, _ in started} == {"joint_ecw"}
    assert_same_model(tmp_path, two_step_run)
    assert results["pair"] == results_of(two_step_run)["pair"]


def test_a_first_step_that_saw_other_splits_is_not_reused(runs, two_step_run, tmp_path):
    swapped = {"data.valid": runs.files["test"], "data.test": runs.files["valid"], "train.reuse_step1": two_step_run}
    with pytest.raises(EcpecError, match="its step 1 saw other data"):
        runs.train("joint_ecw", tmp_path, swapped)


def test_a_bound_run_is_marked_and_needs_labels(runs):
    run = runs.shared("joint_ecw_bound")
    results, model = results_of(run), load(run)
    assert results["bound"] and model.is_bound and "BOUND" in format_results(results)
    assert results["emotion"]["f1"] == results["cause"]["f1"] == 100
    with pytest.raises(EcpecError, match="Bound run"):
        list(model.predict(["we lost it", "furious"]))


def test_a_model_without_a_window_refuses_a_conversation_past_its_limit(runs, two_step_run, tmp_path):
    long = conversation("endless", *["well"] * 500, ("furious", "anger", 500))
    write([long], tmp_path / "long.jsonl")
    message = "'endless' has 501 turns.*at most 500"
    with pytest.raises(EcpecError, match=message):
        runs.train("joint_ecw", tmp_path / "run", {"step2.window": 0, "data.test": tmp_path / "long.jsonl"})
    path = copy_of(two_step_run, tmp_path) / "model" / "model.json"
    path.write_text(path.read_text().replace('"window": 2', '"window": 0'))
    with pytest.raises(EcpecError, match=message):
        list(load(path.parent).predict(long))


def test_a_long_epoch_spreads_the_weight_decay_of_a_short_one(runs, tmp_path):
    def trained(decay, steps):
        keys = {f"model.{key}": value for key, value in tiny_settings("joint_gcn", runs.encoder).items()}
        keys |= {"data.train": runs.files["valid"], "data.valid": runs.files["test"], "step2.name": "none"}
        keys |= {"train.epochs": 1, "train.weight_decay": decay, "train.decay_steps": steps}
        train_and_evaluate(load_config("joint_ecw", keys), tmp_path / f"{decay}-{steps}", quiet=True)
        return np.concatenate([values.ravel() for values in weights(tmp_path / f"{decay}-{steps}").values()])

    unlimited = trained(0.25, 0)  # 8 conversations, one a step
    assert np.array_equal(trained(1.0, 2), unlimited) and np.array_equal(trained(0.25, 120), unlimited)
    assert not np.allclose(trained(0.25, 2), unlimited)
