"""The Python side of the growth table."""

import collections
from pathlib import Path

import ecpec_jax
from benchmarks import inputs
from benchmarks.job import Job, Measurement
from benchmarks.ours.measuring import Compilations, device_peak_bytes
from benchmarks.timing import seconds_of


def predict_file(job: Job, path: Path) -> Measurement:
    """Reading and predicting, with a model that is loaded and has made one prediction."""
    model = ecpec_jax.load(inputs.model_folder(job))
    list(model.predict(["The encoder's weights are read at the first call."]))
    with Compilations() as compilations:
        seconds = seconds_of(lambda: collections.deque(model.predict(ecpec_jax.read(path)), maxlen=0))
    return Measurement(seconds, device_peak_bytes=device_peak_bytes(), compile_seconds=compilations.seconds)


def predict_in_loop(job: Job, path: Path) -> list[dict[str, int]]:
    """The programs compiled so far, after the first call and after each quarter of the calls."""
    model, counts = ecpec_jax.load(inputs.model_folder(job)), []
    with Compilations() as compilations:
        for conversation in ecpec_jax.read(path):
            list(model.predict(conversation))
            counts.append(compilations.count)
    marks = [1, *(len(counts) * quarter // 4 for quarter in range(1, 5))]
    return [{"calls": calls, "programs": counts[calls - 1]} for calls in marks]
