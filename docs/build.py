"""Rebuilds the tables of results.md from the study records in results/: python docs/build.py"""

import json
import re
from pathlib import Path

from ecpec_jax.reports import tables

DOCS = Path(__file__).parent
_TABLE = re.compile(r"(<!-- (table|details): ([\w ]+) -->\n\n)(?:\|.*\n)*")


def _rebuilt(found: re.Match[str]) -> str:
    records = [json.loads((DOCS / "results" / f"{name}.json").read_bytes()) for name in found[3].split()]
    joined = records[0] | {"rows": [row for record in records for row in record["rows"]]}
    return found[1] + tables.markdown(joined, tables.grid if found[2] == "table" else tables.details_grid) + "\n"


def rebuilt_page() -> str:
    return _TABLE.sub(_rebuilt, (DOCS / "results.md").read_text(encoding="utf-8"))


if __name__ == "__main__":
    (DOCS / "results.md").write_text(rebuilt_page(), encoding="utf-8")
