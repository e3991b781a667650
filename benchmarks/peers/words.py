"""The twins of MTNECP, Joint-GCN and Joint-ECW: an epoch and a prediction."""

import dataclasses
import functools
import itertools
from typing import Any

from benchmarks.job import Job, Measurement
from benchmarks.peers import device, parity, twin
from benchmarks.peers.joint_ecw import JointEcw
from benchmarks.peers.joint_gcn import JointGcn
from benchmarks.peers.mtnecp import Mtnecp
from benchmarks.peers.weights import load_weights
from benchmarks.timing import seconds_of
from ecpec_jax.batching.examples import Scores
from ecpec_jax.feeds.base import Dataset

# Of each, the fastest is used.
PRECISIONS = ("float32", "bfloat16")
BATCH_TOKENS = (4096, 16384, 65536)  # for prediction
_TWINS = {"mtnecp": Mtnecp, "joint_gcn": JointGcn, "joint_ecw": JointEcw}


def make_twin(settings: dict[str, Any], dataset: Dataset) -> twin.Twin:
    device.configure()
    return _TWINS[settings["name"]](settings, dataset.table.shape[1]).to(device.DEVICE)


def epoch(job: Job) -> Measurement:
    reference = job.take("reference")
    measured = twin.measure_epochs(job, make_twin(reference.settings, reference.dataset), reference, PRECISIONS)
    return dataclasses.replace(measured, note=measured.precision)


def predict(job: Job) -> Measurement:
    settings, weights, dataset, expected = job.take("reference")
    model = make_twin(settings, dataset)
    load_weights(model, weights)

    def run(precision: str, tokens: int) -> list[Scores]:
        model.precision = precision
        return twin.predict(model, dataset, tokens)

    ways = [functools.partial(run, *way) for way in itertools.product(PRECISIONS, BATCH_TOKENS)]
    parity.check_scores(ways[0](), expected, parity.tolerance_of("float32", device.ON_GPU))
    fastest = min(ways, key=lambda way: min(seconds_of(way), seconds_of(way)))
    return device.measure(job, fastest, precision=fastest.args[0], note=fastest.args[0])
