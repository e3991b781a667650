"""Writes conversations in the form that a file's name asks for."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from ecpec_jax.data import writing
from ecpec_jax.data.record import Conversation
from ecpec_jax.errors import EcpecError
from ecpec_jax.reports.page import write_page


def check_suffix(path: str | Path) -> str:
    suffix = Path(path).suffix.lower()
    if suffix not in (".jsonl", ".csv", ".html"):
        raise EcpecError(f"{path}: the output's name must end in .jsonl, .csv or .html")
    return suffix


def write(
    conversations: Iterable[Conversation],
    path: str | Path,
    *,
    inputs: Sequence[Path] = (),
    threshold: float | None = None,
) -> None:
    """Streams to a .jsonl, .csv or .html file, which appears whole or not at all and may not be one of `inputs`.

    `threshold` is where the page's slider starts.
    """
    if check_suffix(path) != ".html":
        writing.write(conversations, path, inputs=inputs)
        return
    with writing.atomic_output(path, inputs) as file:
        write_page(conversations, file, threshold=threshold)
