"""The hardware, the versions, and the limit that XLA's matrix product sets."""

import os
import platform
from importlib import metadata
from pathlib import Path
from typing import Any

import jax
import numpy as np

from benchmarks.job import Job
from benchmarks.timing import seconds_of
from ecpec_jax import runtime

_LIBRARIES = ("jax", "flax", "torch", "transformers", "onnxruntime", "onnxruntime-gpu")
_CPU_SHAPES = ((1024, 768, 3072), (2048, 2048, 2048))
_ACCELERATOR_SHAPES = ((8192, 8192, 8192),)
_TRIES = 8


def _processor() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return f"{names[0] if names else platform.machine()}, cores: {cores}"


def _flops_a_second(shape: tuple[int, int, int], precision: str) -> float:
    rows, inner, columns = shape
    rng = np.random.default_rng(0)
    left, right = (
        jax.device_put(rng.random(size, np.float32).astype(precision)) for size in ((rows, inner), (inner, columns))
    )
    product = jax.jit(lambda left, right: jax.lax.dot(left, right, preferred_element_type=np.float32))
    best = min(seconds_of(lambda: product(left, right).block_until_ready()) for _ in range(_TRIES))
    return 2 * rows * inner * columns / best


def describe(job: Job) -> dict[str, Any]:
    runtime.configure()
    device = jax.local_devices()[0]
    on_cpu = device.platform == "cpu"
    shapes = [(256, 256, 256)] if job.quick else _CPU_SHAPES if on_cpu else _ACCELERATOR_SHAPES
    versions = {name: each.version for name in _LIBRARIES for each in metadata.distributions(name=name)}
    return {
        "hardware": _processor() + ("" if on_cpu else f"; {jax.device_count()} x {device.device_kind}"),
        "platform": device.platform,
        "versions": {"python": platform.python_version(), **versions},
        "peak_flops": {
            precision: jax.device_count() * max(_flops_a_second(shape, precision) for shape in shapes)
            for precision in ("float32", "bfloat16")
        },
    }
