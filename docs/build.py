"""Rebuilds the tables and plots of results.md from the study records in results/: python docs/build.py"""

import json
import re
from pathlib import Path
from typing import Any

from ecpec_jax.reports import corpus_tables, plots, study_tables, tables

DOCS = Path(__file__).parent
PAGE = DOCS / "results.md"
_TABLE = re.compile(r"(<!-- (table|details|corpus): (\w+) -->\n\n)(?:\|.*\n)*")
_GRIDS = {"table": study_tables.grid, "details": study_tables.details_grid, "corpus": corpus_tables.grid}


def _record(name: str) -> dict[str, Any]:
    return json.loads((DOCS / "results" / f"{name}.json").read_bytes())


def rebuilt_page() -> str:
    def rebuilt(found: re.Match[str]) -> str:
        return found[1] + tables.markdown(_GRIDS[found[2]](_record(found[3]))) + "\n"

    return _TABLE.sub(rebuilt, PAGE.read_text(encoding="utf-8"))


if __name__ == "__main__":
    page = rebuilt_page()
    PAGE.write_text(page, encoding="utf-8")
    for name in re.findall(r"\(results/(\w+)\.png\)", page):
        record = _record(name)
        plot = plots.study_plot if "rows" in record else plots.corpus_plot
        plots.save(plot(record), DOCS / "results" / f"{name}.png")
