"""A table as Markdown, LaTeX and CSV. Its cells stay text in each."""

import csv
import re
from pathlib import Path

from ecpec_jax.data.cells import guard
from ecpec_jax.data.writing import atomic_output

Grid = list[list[str]]  # the header, then the rows; the first column names them

_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "±": r"$\pm$"}
_LATEX |= {"<": "$<$", ">": "$>$", "|": "$|$", "λ": r"$\lambda$", "[": "{[}", "]": "{]}"}


def without_empty_columns(grid: Grid) -> Grid:
    columns = [column for column in zip(*grid, strict=True) if any(column[1:])]
    return [list(row) for row in zip(*columns, strict=True)]


def markdown(grid: Grid) -> str:
    header, *rows = ([re.sub(r"[|<\[*`\\]", r"\\\g<0>", " ".join(cell.split())) for cell in row] for row in grid)
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] + ["---:"] * (len(header) - 1), *rows])


def latex(grid: Grid) -> str:
    special = re.compile(f"[{re.escape(''.join(_LATEX))}&%$#_{{}}]")
    header, *rows = (
        " & ".join(special.sub(lambda found: _LATEX.get(found[0], f"\\{found[0]}"), cell) for cell in row) + r" \\"
        for row in grid
    )
    columns = "l" + "r" * (len(grid[0]) - 1)
    return "\n".join(
        [rf"\begin{{tabular}}{{{columns}}}", r"\hline", header, r"\hline", *rows, r"\hline", r"\end{tabular}"]
    )


def write_tables(stem: Path, title: str, grid: Grid) -> None:
    """Writes `stem` with .md, .tex and .csv."""
    for suffix, text in ((".md", f"{title}\n\n{markdown(grid)}"), (".tex", latex(grid))):
        with atomic_output(f"{stem}{suffix}") as file:
            file.write(text + "\n")
    with atomic_output(f"{stem}.csv") as file:
        file.write("\ufeff")
        csv.writer(file).writerows(map(guard, row) for row in grid)
