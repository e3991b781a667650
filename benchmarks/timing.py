"""The one timer, and the memory of this process."""

import resource
import statistics
import sys
import time
from collections.abc import Callable

_LEAST_REPEATS, _MOST_REPEATS = 3, 15
_LEAST_SECONDS = 2.0  # short work is repeated more, since one interruption weighs more in it


def seconds_of(work: Callable[[], object]) -> float:
    """`work` must wait for its device, as reading a result on the host does."""
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def median_seconds(work: Callable[[], object], quick: bool) -> float:
    """Of work that has been warmed up."""
    times = [seconds_of(work) for _ in range(1 if quick else _LEAST_REPEATS)]
    while not quick and sum(times) < _LEAST_SECONDS and len(times) < _MOST_REPEATS:
        times.append(seconds_of(work))
    return statistics.median(times)


def peak_bytes(usage: resource.struct_rusage | None = None) -> int:
    """The most resident memory so far, of this process unless another's `usage` is given."""
    usage = usage or resource.getrusage(resource.RUSAGE_SELF)
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
