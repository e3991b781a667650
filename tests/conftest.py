"""A private cache, a tiny encoder and two trained runs, so that no test needs a corpus, the hub or a GPU.

To keep compiled programs between runs of the suite, set JAX_COMPILATION_CACHE_DIR.
"""

import logging
import os
from importlib import metadata

import pytest

from tests.support import tiny

# Read when JAX is imported, here and in subprocesses. Compiling takes far longer than running at these sizes.
os.environ.setdefault("JAX_DISABLE_MOST_OPTIMIZATIONS", "1")
os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")
os.environ.setdefault("JAX_DEFAULT_MATMUL_PRECISION", "highest")  # a GPU would round float32 products
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # subprocesses share a GPU
if metadata.version("jaxlib").startswith("0.10."):  # a flag that a release does not know ends the process
    os.environ.setdefault("XLA_FLAGS", "--xla_cpu_use_fusion_emitters=false")  # halves the time to compile


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ECPEC_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True)
def restored_logger():
    """The command takes over the package's logger, which would hide later tests' messages from `caplog`."""
    log = logging.getLogger("ecpec_jax")
    before = log.handlers[:], log.propagate, log.level
    yield
    log.handlers, log.propagate = before[:2]
    log.setLevel(before[2])


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    """A folder for `model.encoder`, `model.vectors` and `step2.vectors`."""
    return tiny.write_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="session")
def runs(tmp_path_factory, encoder, private_cache):
    from tests.support.runs import Runs

    return Runs(tmp_path_factory.mktemp("runs"), encoder)


@pytest.fixture(scope="session")
def unified_run(runs):
    """A finished run of the unified model with adapters. Copy it before changing it."""
    return runs.shared("unified")


@pytest.fixture(scope="session")
def two_step_run(runs):
    """A finished run of Joint-GCN and Joint-ECW. Copy it before changing it."""
    return runs.shared("joint_ecw")


@pytest.fixture(scope="session")
def shipped(private_cache):
    """The packaged model. Its encoder comes from the hub, so its tests skip where that is out of reach."""
    from ecpec_jax import EcpecError, load

    try:
        return load()
    except EcpecError as error:
        if "huggingface.co" not in str(error):
            raise
        pytest.skip(str(error))
