"""A study's record as a table."""

import statistics
from collections.abc import Mapping, Sequence
from typing import Any

from ecpec_jax.reports.tables import Grid, without_empty_columns

Record = Mapping[str, Any]

TASKS = ("emotion", "cause", "pair")
MEASURES = {"pair": ("pair",), "cause": ("cause",), "turns": ("emotion", "cause")}  # the tasks whose F1 is averaged


def label(name: str, x: float | None) -> str:
    return name if x is None else f"{name} {x:g}"


def full_name(row: Record) -> str:
    return label(row["name"], row["x"]) + " (bound: gold step 1)" * any(run["bound"] for run in row["runs"])


def values(row: Record, key: str) -> list[float]:
    return [run[key] for run in row["runs"] if run[key] is not None]


def _mean(numbers: Sequence[float], digits: int = 2) -> str:
    return f"{statistics.mean(numbers):.{digits}f}" if numbers else ""


def _mean_and_spread(numbers: Sequence[float]) -> str:
    return _mean(numbers) + (f" ± {statistics.stdev(numbers):.2f}" if len(numbers) > 1 else "")


def _count(row: Record, measure: str) -> str:
    """A run collapsed if it found next to nothing, fell to half of its row's best, or marked every turn."""
    runs = row["runs"]
    if not runs:
        return "not run" if row["planned"] else "quoted"
    best = max(values(row, "f1"))
    collapsed = sum(
        run["f1"] <= max(best / 2, 1) or (measure == "turns" and run["emotion"][1] == run["cause"][1] == 100)
        for run in runs
    )
    count = f"{len(runs)}" + f" of {row['planned']}" * (len(runs) < row["planned"])
    shortcuts = [f"{key}={value}" for key, value in row["short"].items()]
    return ", ".join([count, *[f"{collapsed} collapsed"] * bool(collapsed), *shortcuts])


def _cells(row: Record, record: Record) -> dict[str, str]:
    measured = MEASURES[record["measure"]]

    def mean(task: str, index: int) -> str:
        return _mean([run[task][index] for run in row["runs"] if task in run])

    if len(measured) == 1:
        parts = {"precision": mean(measured[0], 0), "recall": mean(measured[0], 1)}
        parts |= {f"{task} F1": mean(task, 2) for task in ("emotion", "cause") if record["measure"] == "pair"}
    else:
        parts = {f"{task} {name}": mean(task, n) for task in measured for n, name in enumerate(("P", "R", "F1"))}
    return {
        "": full_name(row),
        "paper": "" if row["paper"] is None else f"{row['paper']:.2f}",
        "as published": _mean_and_spread(values(row, "as_published")),
        "strict F1" if record["split"] == "test" else "validation F1": _mean_and_spread(values(row, "f1")),
        **parts,
        "no-text rule": _mean(values(row, "no_text_rule")) if record["measure"] == "pair" else "",
        "runs": _count(row, record["measure"]),
    }


def _in_columns(record: Record) -> Grid:
    """A line for each name. A cell has the F1, and in brackets the runs."""
    rows = record["rows"]
    columns = list(dict.fromkeys(row["column"] for row in rows))
    lines: dict[str, dict[str, str]] = {}
    for row in rows:
        count, f1 = _count(row, record["measure"]), _mean_and_spread(values(row, "f1"))
        lines.setdefault(row["name"], {})[row["column"]] = f"{f1} ({count})" if f1 else count
    for row in sorted(rows, key=lambda row: len(row["runs"])):  # the row with the most folds has the last word
        if record["measure"] == "pair" and (rule := values(row, "no_text_rule")):
            lines.setdefault("no-text rule", {})[row["column"]] = _mean(rule)
    return [["", *columns], *([name, *(line.get(column, "") for column in columns)] for name, line in lines.items())]


def grid(record: Record) -> Grid:
    if all(row["column"] for row in record["rows"]):
        return _in_columns(record)
    rows = [_cells(row, record) for row in record["rows"]]
    return without_empty_columns([list(rows[0]), *(list(row.values()) for row in rows)])


def details_grid(record: Record) -> Grid:
    """The finer scores of models that name emotions, as means: a column for each row of the study."""
    details = {row["name"]: [run["details"] for run in row["runs"] if "details" in run] for row in record["rows"]}
    names = dict.fromkeys(name for runs in details.values() for run in runs for name in run)
    body = [
        [name.replace("_", " "), *(_mean([run[name] for run in runs if name in run], 1) for runs in details.values())]
        for name in names
    ]
    return without_empty_columns([["", *details], *body])
