"""The machine that we run on: caches, devices, hosts and number formats."""

import ctypes
import functools
import os
import platform
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import jax
import numpy as np
import platformdirs
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from ecpec_jax.errors import EcpecError

_M_TRIM_THRESHOLD, _M_MMAP_MAX, _M_ARENA_MAX = -1, -4, -8


def cache_folder(name: str) -> Path:
    """A folder that only this user can write to, since compiled programs are loaded from it."""
    root = Path(os.environ.get("ECPEC_CACHE_DIR") or platformdirs.user_cache_path("ecpec_jax"))
    folder = root / name
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


@functools.cache
def configure() -> None:
    """Readies the process, once, before its first computation."""
    if platform.libc_ver()[0] == "glibc":
        # XLA asks for its scratch memory anew at every call. By default glibc maps fresh pages for it, and
        # faulting them in takes a quarter of a training step.
        mallopt = ctypes.CDLL(None).mallopt
        for option, value in ((_M_MMAP_MAX, 0), (_M_ARENA_MAX, 1), (_M_TRIM_THRESHOLD, -1)):
            mallopt(option, value)
    if not jax.config.values["jax_compilation_cache_dir"]:
        jax.config.update("jax_compilation_cache_dir", str(cache_folder("compiled")))
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
    if "JAX_COORDINATOR_ADDRESS" in os.environ and not jax.distributed.is_initialized():
        _join_hosts()


def _join_hosts() -> None:
    if "JAX_PROCESS_ID" not in os.environ:
        jax.distributed.initialize()  # SLURM, Open MPI and Cloud TPU say which process this is
        return
    jax.distributed.initialize(
        num_processes=int(os.environ["JAX_NUM_PROCESSES"]),
        process_id=int(os.environ["JAX_PROCESS_ID"]),
        cluster_detection_method="deactivate",
    )


def is_leader() -> bool:
    """Whether this is the one process of a job that writes files."""
    return jax.process_index() == 0


def agree(verdict: bool = True) -> bool:
    """Waits for every host, and gives them all the leader's verdict."""
    if jax.process_count() == 1:
        return verdict
    from jax.experimental import multihost_utils

    return bool(multihost_utils.process_allgather(np.array(verdict))[0])


@functools.cache
def _sharding(*axes: str) -> NamedSharding:
    return NamedSharding(Mesh(np.array(jax.devices()), ("data",)), PartitionSpec(*axes))


def _place(tree: Any, sharding: NamedSharding) -> Any:
    if jax.process_count() == 1:
        return jax.device_put(tree, sharding)
    # Every host builds the same arrays, and hands its own devices their part.
    return jax.tree.map(
        lambda leaf: jax.make_array_from_callback(leaf.shape, sharding, leaf.__getitem__), jax.device_get(tree)
    )


def replicate(tree: Any) -> Any:
    """A whole copy on every device."""
    return _place(tree, _sharding())


def split_rows(tree: Any) -> Any:
    """Each array's first axis, divided among the devices. On a single one, `jit` takes NumPy's arrays faster."""
    return tree if jax.device_count() == 1 else _place(tree, _sharding("data"))


def everywhere(tree: Any) -> Any:
    """Under `jit`: makes a result whole on every device, so that any host can read it."""
    return jax.lax.with_sharding_constraint(tree, _sharding())


def side_by_side(work: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
    """`work` on each item, two at once: a small program leaves cores idle, and the host's part overlaps another's.

    Several devices take one at a time, since they must all meet the programs in one order.
    """
    if len(items) == 1 or jax.device_count() > 1:
        return list(map(work, items))
    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(work, items))


@functools.cache
def _stage_options() -> dict[str, Any]:
    options: dict[str, Any] = {
        # XLA would also hand sums to YNNPACK, which is several times slower on the small ones of a pair band.
        "xla_cpu_experimental_ynn_fusion_type": "LIBRARY_FUSION_TYPE_INDIVIDUAL_DOT",
        "xla_cpu_prefer_vector_width": 512,
        # This pass drops each `optimization_barrier` before fusion, which then repeats what is behind it at every use.
        "xla_disable_hlo_passes": "cse_barrier_expander",
    }
    if jax.default_backend() != "cpu":
        return {}
    try:
        jax.jit(jax.lax.optimization_barrier).lower(0).compile(options)
    except jax.errors.JaxRuntimeError:  # another release may not have these options
        return {}
    return options


class StageProgram:
    """`jax.jit` with the compiler options for stages, which are known only once there is a device to ask."""

    def __init__(self, function: Callable[..., Any], **arguments: Any) -> None:
        self._function, self._arguments = function, arguments

    @functools.cached_property
    def jitted(self) -> Any:
        return jax.jit(self._function, compiler_options=_stage_options(), **self._arguments)

    def __call__(self, *arguments: Any) -> Any:
        return self.jitted(*arguments)


@functools.cache
def resolve_precision(precision: str) -> str:
    """The format of matrix products. `auto` is bfloat16 where the hardware computes in it."""
    if precision in ("float32", "bfloat16"):
        return precision
    if precision != "auto":
        raise EcpecError(f"precision is {precision!r}; choose auto, float32 or bfloat16")
    device = jax.local_devices()[0]
    if device.platform == "cpu":
        cpuinfo = Path("/proc/cpuinfo")
        native = cpuinfo.exists() and "avx512_bf16" in cpuinfo.read_text()
    else:
        native = device.platform == "tpu" or str(getattr(device, "compute_capability", "0"))[:2] not in _OLD_GPUS
    return "bfloat16" if native else "float32"


_OLD_GPUS = ("0", "5.", "6.", "7.")
