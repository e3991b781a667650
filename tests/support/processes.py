"""Python subprocesses that run side by side."""

import contextlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[2]


def run_together(jobs):
    """Runs each (arguments of `python`, added environment), and gives each one's (exit status, output)."""
    with contextlib.ExitStack() as stack:
        running = []
        for arguments, environment in jobs:
            output = stack.enter_context(tempfile.TemporaryFile("w+", encoding="utf-8"))
            process = subprocess.Popen(
                [sys.executable, *map(str, arguments)],
                cwd=ROOT,
                env={**os.environ, **environment},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
            )
            stack.callback(process.wait)
            stack.callback(process.kill)
            running.append((process, output))
        for process, output in running:
            process.wait(timeout=900)  # only so that a hang ends
            output.seek(0)
        return [(process.returncode, output.read()) for process, output in running]
