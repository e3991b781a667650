"""Studies: what they train, what they share, and the tables that they write."""

import csv
import json
import shutil
import statistics

import pytest

from ecpec_jax import EcpecError, Row, load_config, make_study, run_study
from ecpec_jax.reports import tables
from ecpec_jax.training.study import expand
from tests.support.processes import ROOT
from tests.support.runs import assert_same_model, watched_epochs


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


def test_collapsed_and_bound_runs_are_marked():
    runs = [{"f1": f1, "as_published": None, "no_text_rule": 40, "bound": True} for f1 in (50, 3)]
    record = {"measure": "pair", "split": "test", "rows": [{"name": "a|b", "x": None, "paper": None, "runs": runs}]}
    assert tables.markdown(record).splitlines()[2] == (
        r"| a\|b (bound: gold step 1) | 26.50 ± 33.23 | 40.00 | 2, 1 collapsed |"
    )


@pytest.mark.parametrize("worker", ["0/2", "3/2", "two"])
def test_a_wrong_worker_is_refused(study, tmp_path, worker):
    with pytest.raises(EcpecError, match="--worker"):
        run_study(study, "rates", tmp_path, worker)


@pytest.mark.parametrize("path", sorted((ROOT / "configs" / "studies").glob("*.py")), ids=lambda path: path.stem)
def test_a_packaged_study_expands_and_takes_overrides(path):
    study = load_config(path, {"seeds": "7", "folds": "2", "train.epochs": "1"})
    configs = [run.config for run in expand(study)]
    assert len(configs) == len(study.rows)
    assert {(config.seed, config.train.epochs) for config in configs} == {(7, 1)}
