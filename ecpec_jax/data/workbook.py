"""Excel workbooks with a row a turn."""

import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

from ecpec_jax.data.cells import plain
from ecpec_jax.data.grouping import group_rows
from ecpec_jax.data.record import Conversation
from ecpec_jax.data.source import Source
from ecpec_jax.data.table import HEADER_SEARCH_ROWS, header_rank, name_cells
from ecpec_jax.errors import EcpecError


def read_xlsx(source: Source) -> Iterator[Conversation]:
    """Reads the visible sheets whose headers fit best, so a sheet of notes is passed over."""
    import openpyxl

    with source.path.open("rb") as stream:
        with _reporting_damage(source), warnings.catch_warnings(action="ignore"):  # of styles that it does not know
            source.check_fits_in_memory(sum(member.file_size for member in zipfile.ZipFile(stream).infolist()))
            values = openpyxl.load_workbook(stream, read_only=True, data_only=True)
            formulas = openpyxl.load_workbook(stream, read_only=True)
        titles = [sheet.title for sheet in values.worksheets if sheet.sheet_state == "visible"]

        def rows(title: str) -> Iterator[list[Any]]:
            return _cells(values[title], formulas[title], source)

        ranks = {
            title: [header_rank(cells, source.columns) for cells in islice(rows(title), HEADER_SEARCH_ROWS)]
            for title in titles
        }
        best = max((rank for sheet_ranks in ranks.values() for rank in sheet_ranks), default=None)
        chosen = [title for title in titles if best in ranks[title]]
        for title in chosen:
            records = (
                (f"{source.name}, sheet {title!r}, row {number}", cells) for number, cells in enumerate(rows(title), 1)
            )
            named = name_cells(
                islice(records, ranks[title].index(max(ranks[title])), None), source.columns, ragged=True
            )
            yield from group_rows(named, source.columns, title if len(chosen) > 1 else source.stem)


def _cells(values: Any, formulas: Any, source: Source) -> Iterator[list[Any]]:
    with _reporting_damage(source):
        for sheet in (values, formulas):
            sheet.reset_dimensions()  # some programs record the wrong size
        for computed, typed in zip(values.values, formulas.values, strict=True):
            # Text that starts with = is stored as a formula, with no value or with an error for one.
            yield [
                plain(source_text if value in (None, "#NAME?") else value)
                for value, source_text in zip(computed, typed, strict=True)
            ]


@contextmanager
def _reporting_damage(source: Source) -> Iterator[None]:
    try:
        yield
    except EcpecError:
        raise
    except Exception as error:  # openpyxl lets the errors of zip, XML and its own checks through
        raise EcpecError(f"{source.name} is damaged, or not an xlsx workbook: save it again as xlsx or CSV") from error
