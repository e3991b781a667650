"""The child process of `Call.apart`."""

import sys
from pathlib import Path

from benchmarks.job import Job

if __name__ == "__main__":
    call, job = Job(Path(sys.argv[1])).take("call")
    job.leave("result", call.here(job))
