"""The plots of studies, and the writing of any figure."""

import statistics
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import NullFormatter, StrMethodFormatter

from ecpec_jax.data.writing import atomic_output
from ecpec_jax.errors import EcpecError
from ecpec_jax.reports.study_tables import Record, full_name, values
from ecpec_jax.reports.terminal import HISTOGRAM_TITLES

_SERIES = {"f1": "strict", "as_published": "as published"}


def save(figure: Figure, path: Path, inputs: Sequence[Path] = ()) -> None:
    """An SVG keeps its text as text, so the viewer's fonts show scripts that matplotlib's lack."""
    kind = path.suffix.lower().removeprefix(".")
    if kind not in ("png", "svg", "pdf"):
        raise EcpecError(f"{path}: the figure's name must end in .png, .svg or .pdf")
    for text in figure.findobj(Text):
        text.set_parse_math(False)  # a dollar sign is a dollar sign
    with (
        atomic_output(path, inputs) as file,
        matplotlib.rc_context({"svg.fonttype": "none"}),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(file.buffer, format=kind, dpi=110)


def _means_and_spreads(rows: Sequence[Record], key: str) -> tuple[list[float], list[float]]:
    found = [values(row, key) or [float("nan")] for row in rows]
    return [statistics.mean(v) for v in found], [statistics.stdev(v) if len(v) > 1 else 0 for v in found]


def _series(record: Record) -> dict[str, str]:
    names = _SERIES | ({"f1": "validation"} if record["split"] == "valid" else {})
    return {key: name for key, name in names.items() if any(values(row, key) for row in record["rows"])}


def _curves(record: Record) -> tuple[Figure, Any]:
    names = list(dict.fromkeys(row["name"] for row in record["rows"]))
    figure = Figure(figsize=(min(2 + 3 * len(names), 11), 3.4), layout="constrained")
    panels = figure.subplots(1, len(names), sharey=True, squeeze=False)[0]
    for axes, name in zip(panels, names, strict=True):
        rows = sorted((row for row in record["rows"] if row["name"] == name and row["runs"]), key=lambda row: row["x"])
        for key, series in _series(record).items():
            axes.errorbar(
                [row["x"] for row in rows], *_means_and_spreads(rows, key), marker="o", capsize=3, label=series
            )
        axes.set(title=name, xlabel=record["x_label"])
    panels[0].set_ylabel("F1")
    return figure, panels[0]


def _bars(record: Record) -> tuple[Figure, Any]:
    rows, series = record["rows"], _series(record)
    figure = Figure(figsize=(8, 1.5 + 0.36 * len(rows)), layout="constrained")
    axes, height = figure.subplots(), 0.8 / len(series)
    for number, (key, name) in enumerate(series.items()):
        means, spreads = _means_and_spreads(rows, key)
        places = [place + (number + 0.5) * height - 0.4 for place in range(len(rows))]
        axes.barh(places, means, height, xerr=spreads, label=name, error_kw={"linewidth": 0.8})
    if quoted := [(row["paper"], place) for place, row in enumerate(rows) if row["paper"] is not None]:
        axes.scatter(*zip(*quoted, strict=True), marker="D", color="black", zorder=3, label="paper")
    names = [full_name(row) + (f", {row['column']}" if row["column"] else "") for row in rows]
    axes.set_yticks(range(len(rows)), names)
    axes.set(xlabel="F1", ylim=(len(rows) - 0.4, -0.6))
    return figure, axes


def study_plot(record: Record) -> Figure:
    """A curve for each name of a sweep, or else a bar for each row. The whiskers are one standard deviation."""
    figure, axes = (_curves if all(row["x"] is not None for row in record["rows"]) else _bars)(record)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    figure.suptitle(record["title"])
    return figure


def corpus_plot(record: Record) -> Figure:
    figure = Figure(figsize=(10, 3.4), layout="constrained")
    for axes, name in zip(figure.subplots(1, 2), ("distances", "cause_ranges"), strict=True):
        histogram = record["statistics"]["all"][name]
        axes.bar([int(value) for value in histogram], list(histogram.values()), log=bool(histogram))
        axes.yaxis.set(major_formatter=StrMethodFormatter("{x:,.0f}"), minor_formatter=NullFormatter())
        axes.set_title(HISTOGRAM_TITLES[name], fontsize=9)
    figure.suptitle(record["title"])
    return figure
