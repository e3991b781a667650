"""The peers' device and timer."""

import os
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from benchmarks.job import Job, Measurement
from benchmarks.timing import median_seconds, peak_bytes

ON_GPU = torch.cuda.is_available()
DEVICE = torch.device("cuda" if ON_GPU else "cpu")


def configure() -> None:
    """What XLA does by default: every core, denormals flushed, and TensorFloat-32 products on a GPU."""
    torch.set_flush_denormal(True)
    if hasattr(os, "sched_getaffinity"):
        torch.set_num_threads(len(os.sched_getaffinity(0)))
    if ON_GPU:
        torch.set_float32_matmul_precision("high")
    torch.manual_seed(0)


def on_device(values: np.ndarray) -> torch.Tensor:
    return torch.from_numpy(np.ascontiguousarray(values)).to(DEVICE, non_blocking=True)


def to_host(values: torch.Tensor) -> np.ndarray:
    return (values.float() if values.is_floating_point() else values).cpu().numpy()


def device_peak_bytes() -> int | None:
    return torch.cuda.max_memory_allocated() if ON_GPU else None


def measure(job: Job, work: Callable[[], object], **facts: Any) -> Measurement:
    """Of work that has been warmed up. `facts` are further fields of the measurement."""

    def finished() -> None:
        work()
        if ON_GPU:
            torch.cuda.synchronize()

    return Measurement(median_seconds(finished, job.quick), peak_bytes(), device_peak_bytes(), **facts)
