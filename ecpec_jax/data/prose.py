"""Text without speakers: a document split into clauses, or a turn a line."""

from collections.abc import Iterator

from ecpec_jax.data.assembly import Row, assemble
from ecpec_jax.data.limits import MAX_PARAGRAPH_CHARACTERS
from ecpec_jax.data.record import Conversation
from ecpec_jax.data.source import Source
from ecpec_jax.errors import EcpecError
from ecpec_jax.text.segment import clauses

_SHORTEST_WRAPPED_LINE = 40  # in UTF-8 bytes, so that Chinese characters count for more


def read_prose(source: Source) -> Iterator[Conversation]:
    source.check_fits_in_memory()
    rows = (
        Row(source.place(number), {"text": clause})
        for number, paragraph in _paragraphs(source)
        for clause in clauses(paragraph)
    )
    yield assemble(source.stem, rows)


def read_lines(source: Source) -> Iterator[Conversation]:
    rows = (
        Row(source.place(number), {"text": line}) for number, line in enumerate(source.tidy_lines(), 1) if line.strip()
    )
    yield assemble(source.stem, rows)


def _paragraphs(source: Source) -> Iterator[tuple[int, str]]:
    """(first line's number, text). A short line was ended on purpose, as a title is, so it ends a paragraph."""
    lines: list[str] = []
    start, size = 1, 0
    for number, line in enumerate(map(str.strip, source.tidy_lines()), 1):
        lines.append(line)
        size += len(line)
        if len(line.encode()) < _SHORTEST_WRAPPED_LINE:
            yield start, "\n".join(lines)
            lines, start, size = [], number + 1, 0
        elif size > MAX_PARAGRAPH_CHARACTERS:
            raise EcpecError(
                f"{source.place(start)}: the paragraph is over the limit of {MAX_PARAGRAPH_CHARACTERS:,} characters"
            )
    yield start, "\n".join(lines)
