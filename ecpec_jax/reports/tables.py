"""A study's record as Markdown, CSV and LaTeX tables, and as a plot."""

import csv
import re
import statistics
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ecpec_jax.data.cells import guard
from ecpec_jax.data.writing import atomic_output

Record = Mapping[str, Any]

TASKS = ("emotion", "cause", "pair")
_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "±": r"$\pm$"}


def mean_and_spread(values: Sequence[float]) -> str:
    spread = f" ± {statistics.stdev(values):.2f}" if len(values) > 1 else ""
    return f"{statistics.mean(values):.2f}{spread}" if values else ""


def _collapsed(runs: Sequence[Record], measure: str) -> int:
    """How many runs found next to nothing, fell to half of their row's best, or marked every turn."""
    best = max(run["f1"] for run in runs)
    return sum(
        run["f1"] <= max(best / 2, 1) or (measure == "turns" and run["emotion"][1] == run["cause"][1] == 100)
        for run in runs
    )


def _cells(row: Record, measure: str) -> dict[str, str]:
    runs = row["runs"]

    def mean(task: str, index: int) -> str:
        return f"{statistics.mean(run[task][index] for run in runs):.2f}" if task in runs[0] else ""

    collapsed = _collapsed(runs, measure)
    name = row["name"] + ("" if row["x"] is None else f" {row['x']:g}")
    return {
        "": name + " (bound: gold step 1)" * runs[0]["bound"],
        "paper": "" if row["paper"] is None else f"{row['paper']:.2f}",
        "as published": mean_and_spread([run["as_published"] for run in runs if run["as_published"] is not None]),
        "strict F1": mean_and_spread([run["f1"] for run in runs]),
        **({"precision": mean("pair", 0), "recall": mean("pair", 1)} if measure == "pair" else {}),
        "emotion F1": mean("emotion", 2),
        "cause F1": mean("cause", 2),
        "no-text rule": mean_and_spread([run["no_text_rule"] for run in runs if run["no_text_rule"]]).split(" ")[0],
        "runs": f"{len(runs)}" + f", {collapsed} collapsed" * bool(collapsed),
    }


def grid(record: Record) -> list[list[str]]:
    """The header and the rows, without the columns that are empty throughout."""
    rows = [_cells(row, record["measure"]) for row in record["rows"]]
    columns = [column for column in rows[0] if any(row[column] for row in rows)]
    header = ["validation F1" if column == "strict F1" and record["split"] == "valid" else column for column in columns]
    return [header, *([row[column] for column in columns] for row in rows)]


def details_grid(record: Record) -> list[list[str]]:
    """The finer scores of models that name emotions, as means: a column for each row of the study."""
    rows = [row for row in record["rows"] if "details" in row["runs"][0]]
    names = dict.fromkeys(name for row in rows for name in row["runs"][0]["details"])

    def mean(row: Record, name: str) -> str:
        values = [run["details"][name] for run in row["runs"] if name in run["details"]]
        return f"{statistics.mean(values):.1f}" if values else ""

    body = [[name.replace("_", " "), *(mean(row, name) for row in rows)] for name in names]
    return [["", *(row["name"] for row in rows)], *body]


def markdown(record: Record, cells: Callable[[Record], list[list[str]]] = grid) -> str:
    header, *rows = ([re.sub(r"[|<]", r"\\\g<0>", cell) for cell in row] for row in cells(record))
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] + ["---:"] * (len(header) - 1), *rows])


def latex(record: Record) -> str:
    header, *rows = (
        " & ".join(re.sub(r"[\\~^±&%$#_{}]", lambda m: _LATEX.get(m[0], f"\\{m[0]}"), cell) for cell in row) + r" \\"
        for row in grid(record)
    )
    columns = "l" + "r" * (len(grid(record)[0]) - 1)
    return "\n".join(
        [rf"\begin{{tabular}}{{{columns}}}", r"\hline", header, r"\hline", *rows, r"\hline", r"\end{tabular}"]
    )


def plot(record: Record) -> Any:
    """A matplotlib figure: a line for each name of a sweep, or else a bar for each row."""
    from matplotlib.figure import Figure

    rows = record["rows"]
    is_sweep = all(row["x"] is not None for row in rows)
    figure = Figure(figsize=(7, 4 if is_sweep else 1.2 + 0.35 * len(rows)), layout="constrained")
    axes = figure.subplots()

    def means_and_spreads(chosen: Sequence[Record]) -> tuple[list[float], list[float]]:
        values = [[run["f1"] for run in row["runs"]] for row in chosen]
        return [statistics.mean(v) for v in values], [statistics.stdev(v) if len(v) > 1 else 0 for v in values]

    label = f"{'pair' if record['measure'] == 'pair' else 'mean emotion and cause'} F1 on the {record['split']} split"
    if is_sweep:
        for name in dict.fromkeys(row["name"] for row in rows):
            line = [row for row in rows if row["name"] == name]
            axes.errorbar([row["x"] for row in line], *means_and_spreads(line), marker="o", capsize=3, label=name)
        axes.set_ylabel(label)
        axes.legend()
    else:
        means, spreads = means_and_spreads(rows)
        axes.barh(range(len(rows)), means, xerr=spreads, tick_label=[row[0] for row in grid(record)[1:]])
        axes.invert_yaxis()
        axes.set_xlabel(label)
    figure.suptitle(record["title"])
    return figure


def write_tables(record: Record, stem: Path) -> None:
    """Writes `stem` with .md, .tex, .csv and .png."""
    for suffix, text in ((".md", f"{record['title']}\n\n{markdown(record)}"), (".tex", latex(record))):
        with atomic_output(f"{stem}{suffix}") as file:
            file.write(text + "\n")
    with atomic_output(f"{stem}.csv") as file:
        file.write("\ufeff")
        csv.writer(file).writerows(map(guard, row) for row in grid(record))
    plot(record).savefig(f"{stem}.png", dpi=120)
