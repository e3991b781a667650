"""Whole commands, timed from the start of Python to its exit."""

from pathlib import Path

from benchmarks import inputs
from benchmarks.job import Job, Measurement
from benchmarks.processes import ROOT, new_cache, run_python
from benchmarks.timing import median_seconds

TRANSCRIPT = ROOT / "examples" / "support_call.txt"


def predict_command(job: Job, *arguments: str | Path) -> list[str]:
    """Python's arguments for `ecpec predict`."""
    model = inputs.model_folder(job)
    return ["-m", "ecpec_jax", "predict", *map(str, arguments), *(["--model", str(model)] if model else [])]


def _later_calls(job: Job, arguments: list[str]) -> Measurement:
    cache = new_cache(job)
    first, later = run_python(arguments, cache), []
    seconds = median_seconds(lambda: later.append(run_python(arguments, cache)), job.quick)
    return Measurement(seconds, max(each.peak_bytes for each in later), note=f"the first took {first.seconds:.1f} s")


def ours(job: Job) -> Measurement:
    return _later_calls(job, predict_command(job, TRANSCRIPT))


def peer(job: Job) -> Measurement:
    return _later_calls(job, ["-m", "benchmarks.peers.encode_file", job.take("encoder"), str(TRANSCRIPT)])
