"""A run folder: who may write to it, and whether it is the same run as before."""

import contextlib
import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import filelock

from ecpec_jax import runtime
from ecpec_jax.config import flatten
from ecpec_jax.data.writing import atomic_output
from ecpec_jax.errors import EcpecError

_LOCK = ".lock"
# A reused first step may move. `data.json` holds its checksum.
_FREE_TO_CHANGE = ("train.checkpoint_seconds", "train.reuse_step1")


def write_text(path: Path, text: str) -> None:
    if runtime.is_leader():
        with atomic_output(path) as file:
            file.write(text)


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False) + "\n")


def read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError) as error:
        raise EcpecError(f"{path} is damaged: {error}") from error


def refuse_changes(
    path: Path,
    now: Mapping[str, Any],
    advice: str = "choose another --workdir",
    ignored: Sequence[str] = _FREE_TO_CHANGE,
) -> None:
    """Names the first key in which `now` differs from the JSON file at `path`."""
    old, new = dict(flatten(read_json(path))), dict(flatten(now))
    differing = [key for key in old | new if old.get(key) != new.get(key) and key not in ignored]
    if differing:
        key = min(differing, key=lambda key: not key.endswith(".name"))
        raise EcpecError(f"{path.parent} holds a run whose {key} is {old.get(key)!r}, not {new.get(key)!r}: {advice}")


@contextlib.contextmanager
def claim(folder: Path, config: Mapping[str, Any]) -> Iterator[None]:
    """Holds a folder that is new, empty, or of a run with this config."""
    if (folder / "config.json").exists():
        refuse_changes(folder / "config.json", config)
    elif folder.is_file() or any(not each.name.startswith(".") for each in folder.glob("*")):
        raise EcpecError(f"{folder} is in use and is not a run folder: choose another --workdir")
    with contextlib.ExitStack() as stack:
        if runtime.is_leader() and not (folder / "results.json").exists():
            folder.mkdir(parents=True, exist_ok=True)
            try:
                stack.enter_context(filelock.FileLock(folder / _LOCK, blocking=False))
            except filelock.Timeout:
                raise EcpecError(f"{folder} is being trained by another process") from None
        runtime.agree()
        yield
