"""Several CPU devices, and two processes on loopback, give the results of one device and trade checkpoints with it."""

import json
import os
import socket

import numpy as np
import pytest

from tests.support.processes import run_together
from tests.support.runs import assert_same_predictions, history, watched_epochs

EVERY_EPOCH = {"train.checkpoint_seconds": 0}
# Sums are taken in another order, and Adam magnifies the last bits of a gradient that is nearly zero.
TOLERANCE = 0.01


def cpu_devices(count):
    flags = f"{os.environ.get('XLA_FLAGS', '')} --xla_force_host_platform_device_count={count}"
    return {"JAX_PLATFORMS": "cpu", "XLA_FLAGS": flags}


def loopback_processes(count):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    job = {"JAX_COORDINATOR_ADDRESS": address, "JAX_COORDINATOR_BIND_ADDRESS": address, "JAX_NUM_PROCESSES": str(count)}
    return [{**cpu_devices(1), **job, "JAX_PROCESS_ID": str(number)} for number in range(count)]


def run_commands(commands, environments):
    arguments = ["-m", "tests.support.several_commands", json.dumps(commands)]
    results = run_together([(arguments, environment) for environment in environments])
    for status, output in results:
        assert status == 0, output
    return [output for _, output in results]


def assert_same_run(run, expected):
    losses = [[line["loss"] for line in history(each)] for each in (run, expected)]
    np.testing.assert_allclose(*losses, rtol=TOLERANCE)
    assert_same_predictions(run / "predictions.jsonl", expected / "predictions.jsonl", TOLERANCE)


@pytest.fixture(scope="module", params=["3 devices", "2 processes"])
def spread(request, runs, unified_run, tmp_path_factory):
    """The folder in which several devices finished one device's run, began another, and predicted; and their output."""
    folder = tmp_path_factory.mktemp("spread")
    with watched_epochs(stop_at=4), pytest.raises(KeyboardInterrupt):
        runs.train("unified", folder / "taken_over", EVERY_EPOCH)
    commands = [
        (None, runs.command("unified", folder / "taken_over")),
        (2, runs.command("unified", folder / "handed_over", EVERY_EPOCH)),
        (None, ["predict", str(runs.files["test"]), f"--model={unified_run}", f"--output={folder / 'bulk.jsonl'}"]),
    ]
    environments = [cpu_devices(3)] if request.param == "3 devices" else loopback_processes(2)
    return folder, int(request.param[0]), run_commands(commands, environments)


def test_they_finish_a_run_that_one_device_began(spread, unified_run):
    folder, devices, outputs = spread
    assert all("epochs run: [4]" in output for output in outputs)
    assert sum(output.count("Saved in") for output in outputs) == 1
    assert json.loads((folder / "taken_over" / "results.json").read_text())["devices"] == f"{devices} x cpu"
    assert_same_run(folder / "taken_over", unified_run)


def test_one_device_finishes_a_run_that_they_began(spread, runs, unified_run):
    run = spread[0] / "handed_over"
    with watched_epochs() as started:
        runs.train("unified", run)
    assert started == [("unified", 2), ("unified", 3), ("unified", 4)]
    assert_same_run(run, unified_run)


def test_they_predict_as_one_device_does(spread, unified_run):
    assert_same_predictions(spread[0] / "bulk.jsonl", unified_run / "predictions.jsonl", 2e-3)


def test_a_two_step_system_trains_alike_on_several_devices(runs, two_step_run, tmp_path):
    run_commands([(None, runs.command("joint_ecw", tmp_path))], [cpu_devices(2)])
    assert_same_run(tmp_path, two_step_run)
