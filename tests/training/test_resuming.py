"""A run that is killed goes on from its checkpoint, to the very weights of an unbroken one."""

import shutil
import signal
import sys

import pytest

from ecpec_jax.errors import EcpecError
from ecpec_jax.predictor import load
from tests.support.processes import run_together
from tests.support.runs import EPOCHS, assert_same_model, copy_of, history, watched_epochs

EVERY_EPOCH = {"train.checkpoint_seconds": 0}
ALL_EPOCHS = [(stage, epoch) for stage in ("joint_gcn", "joint_ecw") for epoch in range(1, EPOCHS + 1)]
# The file operation to die at, which occurrence of it, and how many epochs may then be safe on disk.
# Saves run in the background, so the one before the last may or may not have ended.
MOMENTS = {
    "in mid-save": (r"os\.rename .*step1.2\..*tmp", 1, {1}),
    "in step 2": (r"os\.rename .*metrics\.jsonl", EPOCHS + 3, {EPOCHS + 1, EPOCHS + 2}),
    "while writing the model": (r"open .*model\.json", 1, {2 * EPOCHS}),
}


@pytest.fixture(scope="module")
def killed(runs, two_step_run, tmp_path_factory):
    if sys.platform == "win32":
        pytest.skip("there is no SIGKILL")
    folders = {moment: tmp_path_factory.mktemp("killed") for moment in MOMENTS}
    jobs = [
        (["-m", "tests.support.killed", pattern, count, *runs.command("joint_ecw", folders[moment], EVERY_EPOCH)], {})
        for moment, (pattern, count, _) in MOMENTS.items()
    ]
    return {moment: (folders[moment], *result) for moment, result in zip(MOMENTS, run_together(jobs), strict=True)}


@pytest.mark.parametrize("moment", MOMENTS)
def test_a_killed_run_resumes_to_the_same_weights(runs, two_step_run, killed, moment):
    run, status, output = killed[moment]
    assert status == -signal.SIGKILL, output
    with pytest.raises(EcpecError, match="run the same command"):
        load(run)
    with watched_epochs() as started:
        runs.train("joint_ecw", run)
    assert started in [ALL_EPOCHS[safe:] for safe in MOMENTS[moment][2]]
    assert_same_model(run, two_step_run)
    assert history(run) == history(two_step_run)
    assert (run / "predictions.jsonl").read_bytes() == (two_step_run / "predictions.jsonl").read_bytes()


def test_a_stopped_run_keeps_its_schedule_average_and_thresholds_even_if_moved(runs, unified_run, tmp_path):
    with watched_epochs(stop_at=3), pytest.raises(KeyboardInterrupt):
        runs.train("unified", tmp_path / "before", EVERY_EPOCH)
    run = (tmp_path / "before").rename(tmp_path / "after")
    with watched_epochs() as started:
        runs.train("unified", run)
    assert started == [("unified", 3), ("unified", 4)]
    assert_same_model(run, unified_run)
    assert history(run) == history(unified_run)


def test_a_damaged_checkpoint_is_named(runs, unified_run, tmp_path):
    run = copy_of(unified_run, tmp_path)
    (run / "results.json").unlink()
    shutil.rmtree(run / "checkpoints" / "step1" / str(EPOCHS) / "arrays")
    with pytest.raises(EcpecError, match="step1 is damaged"):
        runs.train("unified", run)
