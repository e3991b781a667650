"""A study's record: the few numbers of each run that its tables and plots need."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ml_collections import ConfigDict

from ecpec_jax.errors import EcpecError
from ecpec_jax.reports.study_tables import MEASURES, TASKS
from ecpec_jax.studies.definition import Row, Run, shortcuts
from ecpec_jax.training.folder import read_json


def make_record(study: ConfigDict, planned: Sequence[Run], finished: Sequence[tuple[Run, Path]]) -> dict[str, Any]:
    """`finished` has each such run with its folder."""

    def of_row(row: Row) -> dict[str, Any]:
        return {
            "name": row.name,
            "paper": row.paper,
            "x": row.x,
            "column": row.column,
            "short": shortcuts(study, row),
            "planned": sum(run.row is row for run in planned),
            "runs": [
                _summary(run, read_json(path / "results.json"), study) for run, path in finished if run.row is row
            ],
        }

    return {key: study[key] for key in ("title", "measure", "split", "x_label")} | {"rows": [*map(of_row, study.rows)]}


def _shown(row: Row, results: dict[str, Any], on_test: bool) -> tuple[dict[str, Any], dict[str, Any]]:
    """The strict scores that the row asks for, and any as-published ones."""
    scores, published = (results, results["as_published"] or {}) if on_test else (results["steps"][-1]["valid"], {})
    if on_test and row.corpus:
        if row.corpus not in results.get("corpora", {}):
            raise EcpecError(f"the row {row.name!r} shows {row.corpus}, which is not one of several it trains on")
        scores, published = results["corpora"][row.corpus], {}
        scores = scores | {"pair": scores.get("pair_own_threshold", scores["pair"])}
    if not row.unfiltered:
        return scores, published
    if "unfiltered" not in scores:
        raise EcpecError(f"the row {row.name!r} is unfiltered, but its model finds no causes apart from its pairs")
    return scores | {"pair": scores["unfiltered"]}, published | {"pair": published.get("unfiltered")}


def _summary(run: Run, results: dict[str, Any], study: ConfigDict) -> dict[str, Any]:
    tasks, on_test = MEASURES[study.measure], study.split == "test"
    scores, published = _shown(run.row, results, on_test)

    def f1(of: Mapping[str, Any]) -> float | None:
        return round(sum(of[task]["f1"] for task in tasks) / len(tasks), 2) if all(map(of.get, tasks)) else None

    if f1(scores) is None:
        raise EcpecError(f"the row {run.row.name!r} has no pairs on validation data: use measure='turns'")
    summary = {
        "seed": run.config.seed,
        "fold": run.config.data.fold,
        "f1": f1(scores),
        "as_published": f1(published),
        **{task: [round(each, 2) for each in scores[task].values()] for task in TASKS if task in scores},
        "no_text_rule": round(scores["no_text_rule"]["f1"], 2) if on_test else None,
        "bound": results["bound"],
    }
    if "calibration_error" not in scores:
        return summary
    details = {name: round(each["f1"], 2) for name, each in scores["details"].items()}
    return summary | {"details": details | {"calibration_error": round(scores["calibration_error"], 2)}}
