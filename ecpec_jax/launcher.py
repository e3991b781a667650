"""What `launch.py` and `ecpec train` do with a config."""

import re
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ecpec_jax import runtime
from ecpec_jax.config import load_config
from ecpec_jax.errors import EcpecError
from ecpec_jax.studies.corpus import run_corpus_study
from ecpec_jax.studies.running import run_study
from ecpec_jax.training.results import format_results
from ecpec_jax.training.run import train_and_evaluate

_STUDIES = Path("runs/studies")  # one folder for all, so that they share the runs they have alike


def run_name(config_name: str, overrides: Mapping[str, Any]) -> str:
    """The config's name, with the overrides so that variants do not meet."""
    if overrides == {"short": "true"}:
        return f"{Path(config_name).stem}-short"
    label = "-".join(f"{key.rpartition('.')[2]}={Path(str(value)).name}" for key, value in sorted(overrides.items()))
    checksum = zlib.crc32(repr(sorted(overrides.items())).encode())
    suffix = f"-{re.sub(r'[^A-Za-z0-9=.+_-]', '_', label)[:60]}-{checksum:08x}" if overrides else ""
    return Path(config_name).stem + suffix


def launch(
    config_name: str, overrides: Mapping[str, Any], workdir: Path | None, worker: str | None, report: bool
) -> None:
    runtime.configure()
    config = load_config(config_name, overrides)
    name = run_name(config_name, overrides)
    if "rows" in config:
        workdir = workdir or _STUDIES
        summary = run_study(config, name, workdir, worker, train=not report)
    elif "corpus" in config:
        workdir = workdir or _STUDIES
        summary = run_corpus_study(config, name, workdir.expanduser())
    elif worker or report:
        raise EcpecError(f"--worker and --report are for a study, and {config_name} is a single run")
    else:
        workdir = workdir or Path("runs") / name
        summary = format_results(train_and_evaluate(config, workdir))
    if runtime.is_leader():
        print(f"{summary}\nSaved in {workdir}")
