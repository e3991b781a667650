"""What the processes of a benchmark are given, leave for each other, and give back."""

import pickle
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple


@dataclass(frozen=True)
class Job:
    scratch: Path  # a private folder that lasts as long as the command
    synthetic: bool = False
    quick: bool = False
    model: str | None = None  # the run folder of a unified model; None for the shipped one

    def leave(self, name: str, value: Any) -> None:
        """Keeps a value for a later process."""
        (self.scratch / f"{name}.pickle").write_bytes(pickle.dumps(value))

    def take(self, name: str) -> Any:
        return pickle.loads((self.scratch / f"{name}.pickle").read_bytes())


class Reference(NamedTuple):
    """Our side's work and its result in float32, which a twin must reproduce before it is timed."""

    settings: dict[str, Any]  # the stage's and its training's, with the seed
    weights: dict[str, Any]
    dataset: Any
    expected: Any


@dataclass
class Measurement:
    seconds: float | None = None  # None: the process's whole life
    peak_bytes: int | None = None  # resident memory; None: over the process's whole life
    device_peak_bytes: int | None = None
    compile_seconds: float | None = None
    flops: float | None = None  # useful ones, in `seconds`
    precision: str = "float32"
    note: str = ""  # the size of the work, or a result that shows it was done
