"""Times our work, with its compilation apart."""

from collections.abc import Callable
from typing import Any

import jax

from benchmarks.job import Job, Measurement
from benchmarks.timing import median_seconds, peak_bytes


class Compilations:
    """What JAX traces, lowers and compiles inside a `with` block."""

    def __init__(self) -> None:
        self.count = 0  # programs
        self._spans: list[tuple[float, float]] = []

    def __enter__(self) -> "Compilations":
        jax.monitoring.register_event_time_span_listener(self._record)
        return self

    def __exit__(self, *_: object) -> None:
        jax.monitoring.unregister_event_time_span_listener(self._record)

    def _record(self, event: str, start_time: float, end_time: float, **_: Any) -> None:
        if event.startswith("/jax/core/compile/"):
            self._spans.append((start_time, end_time))
            self.count += event.endswith("backend_compile_duration")

    @property
    def seconds(self) -> float:
        """Traces nest and threads overlap, so each moment is counted once."""
        total = reached = 0.0
        for start, end in sorted(self._spans):
            total += max(end - max(start, reached), 0)
            reached = max(reached, end)
        return total


def device_peak_bytes() -> int | None:
    return (jax.local_devices()[0].memory_stats() or {}).get("peak_bytes_in_use")


def measure(job: Job, work: Callable[[], object], **facts: Any) -> Measurement:
    """`facts` are further fields of the measurement."""
    with Compilations() as compilations:
        work()
        seconds = median_seconds(work, job.quick)
    return Measurement(seconds, peak_bytes(), device_peak_bytes(), compilations.seconds, **facts)
