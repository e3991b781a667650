"""Each side runs in a process of its own, so that threads, compiled programs and peak memory are never shared.

A child's peak memory starts from its parent's, so whatever starts one must not import JAX or PyTorch.
"""

import importlib
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.job import Job, Measurement
from benchmarks.timing import peak_bytes

ROOT = Path(__file__).parent.parent


class Failed(Exception):
    """A child process ended with an error."""


class Call(NamedTuple):
    target: str  # such as "ours.words:epoch": a function under `benchmarks` that takes the job first
    arguments: tuple[Any, ...] = ()

    def here(self, job: Job) -> Any:
        module, function = self.target.split(":")
        return getattr(importlib.import_module(f"benchmarks.{module}"), function)(job, *self.arguments)

    def apart(self, job: Job, cache: str | None = None) -> Any:
        """In a new process, with an empty cache of compiled programs unless one is given."""
        job.leave("call", (self, job))
        process = run_python(["-m", "benchmarks.worker", str(job.scratch)], cache or new_cache(job))
        result = job.take("result")
        if isinstance(result, Measurement):
            result.seconds = result.seconds or process.seconds
            result.peak_bytes = result.peak_bytes or process.peak_bytes
        return result


def new_cache(job: Job) -> str:
    return tempfile.mkdtemp(prefix="cache-", dir=job.scratch)


def run_python(arguments: Sequence[str], cache: str) -> Measurement:
    """The wall time and peak memory of one Python process, whose output is shown only if it fails."""
    environment = {name: value for name, value in os.environ.items() if name != "JAX_COMPILATION_CACHE_DIR"}
    environment["ECPEC_CACHE_DIR"] = cache
    environment["PYTHONPATH"] = os.pathsep.join(filter(None, [str(ROOT), environment.get("PYTHONPATH")]))
    with tempfile.TemporaryFile() as errors:
        started = time.perf_counter()
        command = [sys.executable, *arguments]
        with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=errors) as process:
            _, status, usage = os.wait4(process.pid, 0)  # unlike `wait`, it tells this child's memory
            process.returncode = os.waitstatus_to_exitcode(status)
        seconds = time.perf_counter() - started
        if process.returncode:
            errors.seek(0)
            raise Failed(errors.read().decode(errors="replace").strip() or f"exit status {process.returncode}")
    return Measurement(seconds, peak_bytes(usage))
