"""What `launch.py` and `ecpec train` do with a config."""

import re
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ecpec_jax import runtime
from ecpec_jax.config import load_config
from ecpec_jax.training.results import format_results
from ecpec_jax.training.run import train_and_evaluate


def default_workdir(config_name: str, overrides: Mapping[str, Any]) -> Path:
    """`runs/<config>`, with the overrides in its name so that variants do not meet."""
    label = "-".join(f"{key.rpartition('.')[2]}={Path(str(value)).name}" for key, value in sorted(overrides.items()))
    checksum = zlib.crc32(repr(sorted(overrides.items())).encode())
    suffix = f"-{re.sub(r'[^A-Za-z0-9=.+_-]', '_', label)[:60]}-{checksum:08x}" if overrides else ""
    return Path("runs") / (Path(config_name).stem + suffix)


def launch(config_name: str, overrides: Mapping[str, Any], workdir: Path | None, worker: str | None) -> None:
    runtime.configure()
    config = load_config(config_name, overrides)
    workdir = workdir or default_workdir(config_name, overrides)
    if "runs" in config:
        from ecpec_jax.training.study import run_study

        summary = run_study(config, workdir, worker)
    else:
        summary = format_results(train_and_evaluate(config, workdir))
    if runtime.is_leader():
        print(f"{summary}\nSaved in {workdir}")
