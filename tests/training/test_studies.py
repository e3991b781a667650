"""Studies: what they train, what they share, and the tables that they write."""

import csv
import json
import re
import shutil
import statistics

import pytest

from ecpec_jax import Case, EcpecError, Row, load_config, make_corpus_study, make_study, read, run_study
from ecpec_jax.config import override
from ecpec_jax.data.corpora import whole_corpus
from ecpec_jax.studies.corpus import run_corpus_study
from ecpec_jax.studies.definition import expand
from ecpec_jax.training import update
from tests.support.processes import ROOT
from tests.support.runs import assert_same_model, history, watched_epochs


@pytest.fixture(scope="module")
def study(runs):
    rows = [Row("usual", "joint_ecw", paper=46.43), Row("=faster", "joint_ecw", {"step2.learning_rate": 0.03})]
    return make_study("Rates", rows, seeds=(0, 1), overrides=runs.overrides("joint_ecw"))


@pytest.fixture(scope="module")
def merged(study, tmp_path_factory):
    """Two workers' folders copied into one, and the epochs that were trained in all."""
    folder = tmp_path_factory.mktemp("study")
    with watched_epochs() as trained:
        for worker in ("1", "2"):
            assert "2 of 4 runs are other workers'" in run_study(study, "rates", folder / worker, f"{worker}/2")
            shutil.copytree(folder / worker, folder / "all", dirs_exist_ok=True)
        run_study(study, "rates", folder / "all")
    return folder / "all", trained


def test_each_first_step_is_trained_once_and_merging_trains_nothing(merged):
    started = [name for name, epoch in merged[1] if epoch == 1]
    assert sorted(started) == ["joint_ecw"] * 4 + ["joint_gcn"] * 2


def test_a_run_of_a_study_is_the_run_made_alone(merged, two_step_run):
    [same] = [
        path.parent
        for path in merged[0].glob("runs/joint_gcn-joint_ecw-seed0-*/config.json")
        if json.loads(path.read_text())["step2"]["learning_rate"] != 0.03
    ]
    assert_same_model(same, two_step_run)


def test_the_table_holds_the_mean_and_spread_of_the_runs(merged):
    folder = merged[0]
    scores = [
        json.loads((path.parent / "results.json").read_text())["pair"]["f1"]
        for path in folder.glob("runs/joint_gcn-joint_ecw-*/config.json")
        if json.loads(path.read_text())["step2"]["learning_rate"] != 0.03
    ]
    usual, faster = csv.DictReader((folder / "rates.csv").read_text(encoding="utf-8-sig").splitlines())
    mean, spread = map(float, usual["strict F1"].split("±"))
    assert (mean, spread) == pytest.approx((statistics.mean(scores), statistics.stdev(scores)), abs=0.02)
    assert (usual["paper"], usual["runs"][0], faster[""]) == ("46.43", "2", "'=faster")
    assert (folder / "rates.png").read_bytes().startswith(b"\x89PNG")
    assert r"$\pm$" in (folder / "rates.tex").read_text() and "| usual |" in (folder / "rates.md").read_text("utf-8")


def test_a_report_trains_nothing_and_counts_the_missing_runs(study, merged, tmp_path):
    with watched_epochs() as trained:
        table = run_study(study, "half", merged[0].parent / "1", train=False)
        with pytest.raises(EcpecError, match="no finished run"):
            run_study(study, "none", tmp_path, train=False)
    assert trained == [] and table.count("1 of 2") == 2


def test_unfiltered_and_quoted_rows_and_cases_come_from_the_same_runs(runs, merged, two_step_run):
    [first, *_] = predictions = list(read(two_step_run / "predictions.jsonl"))
    rows = [Row("all", "joint_ecw", unfiltered=True), Row("theirs", None, paper=12.5)]
    cases = [Case(first.id, kind) for kind in ("arrows", "map", "table")]
    with watched_epochs() as trained:
        text = run_study(make_study("T", rows, overrides=runs.overrides("joint_ecw"), cases=cases), "more", merged[0])
    gold, proposed = set(), set()
    for each in predictions:
        gold |= {(each.id, turn.turn, cause) for turn in each.utterances for cause in turn.gold_causes}
        causes = [turn.turn for turn in each.utterances if turn.is_cause]
        proposed |= {(each.id, turn.turn, cause) for turn in each.utterances if turn.is_emotional for cause in causes}
    [run] = json.loads((merged[0] / "more.json").read_text())["rows"][0]["runs"]
    assert trained == [] and run["f1"] == pytest.approx(
        200 * len(gold & proposed) / (len(gold) + len(proposed)), abs=0.01
    )
    assert re.search(r"\| theirs \| 12.50 .* quoted \|", text) and "caused by" in text
    assert len(list(merged[0].glob("more-*.png"))) == 2 and (merged[0] / "more-cases.tex").exists()


def test_the_short_protocol_applies_on_request_and_yields_to_the_user():
    rows = [Row("a", "mtnecp"), Row("b", "mtnecp", short={"folds": (5,), "train.epochs": 2})]

    def planned(**overrides):
        study = override(make_study("T", rows, seeds=(0, 1), folds=(1, 5), short={"seeds": (0,)}), overrides)
        return [(run.row.name, run.config.seed, run.config.data.fold, run.config.train.epochs) for run in expand(study)]

    assert len(planned()) == 8 and {each[3] for each in planned()} == {20}
    assert planned(short="true") == [("a", 0, 1, 20), ("a", 0, 5, 20), ("b", 0, 5, 2)]
    assert planned(short="true", seeds="7", folds="1", **{"train.epochs": 3}) == [("a", 7, 1, 3), ("b", 7, 1, 3)]


def test_a_sweep_of_a_loss_weight_compiles_once_and_trains_differently(runs, two_step_run, tmp_path):
    before = update.update.jitted._cache_size()
    runs.train("joint_ecw", tmp_path / "run", {"model.lambda_emotion": 0.2})
    assert update.update.jitted._cache_size() == before
    assert history(tmp_path / "run")[0]["loss"] != history(two_step_run)[0]["loss"]


def test_a_corpus_study_counts_each_split(tmp_path):
    table = run_corpus_study(make_corpus_study("sample", {"conversations": 61}), "sample", tmp_path)
    paper, whole, train, test = map(int, re.findall(r"\d+", table.splitlines()[2]))
    assert paper == 61 and whole == train + test == len(whole_corpus("sample"))
    assert {path.suffix for path in tmp_path.iterdir()} == {".json", ".md", ".csv", ".tex", ".png"}


@pytest.mark.parametrize("worker", ["0/2", "3/2", "two"])
def test_a_wrong_worker_is_refused(study, tmp_path, worker):
    with pytest.raises(EcpecError, match="--worker"):
        run_study(study, "rates", tmp_path, worker)


PACKAGED = [
    path for path in sorted((ROOT / "configs" / "studies").glob("*.py")) if "make_study" in path.read_text("utf-8")
]


@pytest.mark.parametrize("path", PACKAGED, ids=lambda path: path.stem)
def test_a_packaged_study_expands_and_takes_overrides(path):
    study = load_config(path, {"seeds": "7", "folds": "2", "train.epochs": "1"})
    configs = [run.config for run in expand(study)]
    assert len(configs) == sum(bool(row.config) for row in study.rows)
    assert {(config.seed, config.train.epochs) for config in configs} == {(7, 1)}
