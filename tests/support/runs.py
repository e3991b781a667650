"""Tiny training runs. Those of one system have the same sizes and texts, so that they share compiled programs."""

import contextlib
import json
import shutil
from unittest import mock

import numpy as np
import safetensors.numpy

from ecpec_jax import load_config, read, train_and_evaluate, write
from ecpec_jax.training.loop import Trainer
from tests.support.stages import tiny_settings
from tests.support.tiny import learnable

EPOCHS = 4
_STAGES = {
    "unified": {"model": "unified"},
    "joint_ecw": {"model": "joint_gcn", "step2": "joint_ecw"},
    "joint_ecw_bound": {"model": "gold", "step2": "joint_ecw"},
}


class Runs:
    def __init__(self, folder, encoder):
        self.folder, self.encoder = folder, encoder
        self.files = {split: folder / f"{split}.jsonl" for split in ("train", "valid", "test")}
        for seed, (path, count) in enumerate(zip(self.files.values(), (160, 8, 8), strict=True)):
            write(learnable(count, seed), path)

    def overrides(self, name, changes=None):
        """What makes the packaged config `name` tiny. Dropout and teacher forcing stay on."""
        keys = {f"data.{split}": path for split, path in self.files.items()}
        for section, stage in _STAGES[name].items():
            keys |= {f"{section}.{key}": value for key, value in tiny_settings(stage, self.encoder).items()}
            training = "train" if section == "model" else section
            keys |= {f"{training}.epochs": EPOCHS, f"{training}.batch_size": 5, f"{training}.learning_rate": 0.015}
        if name == "unified":
            keys |= {"model.tuned_layers": 1, "model.dropout": 0.1, "train.average": 0.5}
        return keys | (changes or {})

    def train(self, name, workdir, changes=None):
        return train_and_evaluate(load_config(name, self.overrides(name, changes)), workdir, quiet=True)

    def command(self, name, workdir, changes=None):
        """The arguments of `ecpec` for the same run."""
        flags = [f"--config.{key}={value}" for key, value in self.overrides(name, changes).items()]
        return ["train", f"--config={name}", f"--workdir={workdir}", *flags]

    def shared(self, name):
        self.train(name, self.folder / name)
        return self.folder / name


@contextlib.contextmanager
def watched_epochs(stop_at=None):
    """Lists each (stage, epoch) as it starts. At epoch `stop_at`, from 1, the run is stopped as by Ctrl-C."""
    started, run_epoch = [], Trainer.run_epoch

    def watched(trainer, epoch):
        if epoch + 1 == stop_at:
            raise KeyboardInterrupt
        started.append((trainer.step.name, epoch + 1))
        return run_epoch(trainer, epoch)

    with mock.patch.object(Trainer, "run_epoch", watched):
        yield started


def copy_of(run, tmp_path):
    return shutil.copytree(run, tmp_path / "copy")


def weights(run):
    files = sorted((run / "model").glob("step?.safetensors"))
    assert files
    return {f"{file.stem}/{k}": v for file in files for k, v in safetensors.numpy.load_file(file).items()}


def history(run):
    """The lines of metrics.jsonl, without their timings."""
    lines = map(json.loads, (run / "metrics.jsonl").read_text().splitlines())
    return [{key: value for key, value in line.items() if key != "seconds"} for line in lines]


def assert_same_model(run, other):
    """Bit for bit: weights, calibration and thresholds."""
    np.testing.assert_equal(weights(run), weights(other))
    descriptions = [json.loads((each / "model" / "model.json").read_text())["steps"] for each in (run, other)]
    np.testing.assert_equal(*descriptions)


def assert_same_predictions(found, expected, tolerance=0.0):
    """Each is conversations, or a file of them."""
    found, expected = list(read(found)), list(read(expected))
    assert any(each.links for each in expected), "there are no pairs to compare"
    assert [each.links for each in found] == [each.links for each in expected]
    scores = [
        [value for each in side for turn in each.utterances for value in (turn.emotion_score, *turn.cause_scores)]
        for side in (found, expected)
    ]
    np.testing.assert_allclose(*scores, atol=tolerance, rtol=0)
