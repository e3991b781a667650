"""A study's record as tables and plots."""

import pytest

from ecpec_jax.reports import plots, study_tables, tables


def row(name, *scores, **fields):
    runs = [{"f1": f1, "as_published": None, "no_text_rule": 40, "bound": False} for f1 in scores]
    return {
        "name": name,
        "paper": None,
        "x": None,
        "column": None,
        "short": {},
        "planned": len(runs),
        "runs": runs,
    } | fields


def record(*rows):
    return {"title": "From $1 to $2", "measure": "pair", "split": "test", "x_label": "size", "rows": list(rows)}


def test_collapsed_bound_shortened_and_missing_runs_are_marked():
    rows = [row("a|b", 50, 3), row("c", 45, planned=3, short={"train.epochs": 1}), row("d", planned=1)]
    rows[0]["runs"][0]["bound"] = True
    assert tables.markdown(study_tables.grid(record(*rows))).splitlines()[2:] == [
        r"| a\|b (bound: gold step 1) | 26.50 ± 33.23 | 40.00 | 2, 1 collapsed |",
        "| c | 45.00 | 40.00 | 1 of 3, train.epochs=1 |",
        "| d |  |  | not run |",
    ]


def test_rows_with_columns_make_one_line_for_each_name():
    rows = [row("a", 50, 52, column="x"), row("a", 30, column="y"), row("b", 20, column="y")]
    assert study_tables.grid(record(*rows)) == [
        ["", "x", "y"],
        ["a", "51.00 ± 1.41 (2)", "30.00 (1)"],
        ["b", "", "20.00 (1)"],
        ["no-text rule", "40.00", "40.00"],
    ]


def test_latex_keeps_text_as_text():
    line = tables.latex([["", "F1"], [r"[a] 5% \input{x} & l_w", "1"]]).splitlines()[4]
    assert line == r"{[}a{]} 5\% \textbackslash{}input\{x\} \& l\_w & 1 \\"


def test_a_sweep_is_a_curve_through_its_means_in_order_of_x():
    figure = plots.study_plot(record(row("a", 10, 20, x=4), row("a", 30, x=1), row("b", 5, x=2), row("b", x=3)))
    assert [axes.lines[0].get_xydata().tolist() for axes in figure.axes] == [[[1, 30], [4, 15]], [[2, 5]]]


def test_bars_have_the_means_and_the_title_stays_text(tmp_path):
    figure = plots.study_plot(record(row("a", 10, 20, paper=12), row("b", 30), row("quoted", paper=50)))
    assert [bar.get_width() for bar in figure.axes[0].patches][:2] == pytest.approx([15, 30])
    plots.save(figure, tmp_path / "plot.svg")
    assert ">From $1 to $2<" in (tmp_path / "plot.svg").read_text(encoding="utf-8")
