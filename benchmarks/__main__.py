"""`python -m benchmarks`: runs us and the peers in turn on the same inputs, and prints the ratios."""

import argparse
import json
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benchmarks.growth import measure_growth
from benchmarks.job import Job
from benchmarks.processes import Call, Failed
from benchmarks.rows import ROWS, run_row
from benchmarks.tables import format_results

_DEFAULT = [name for name, row in ROWS.items() if row.by_default]
_ON_REQUEST = [name for name in ROWS if name not in _DEFAULT] + ["growth"]


def _parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description="Times ecpec_jax against its peers.")
    rows = f"by default {', '.join(_DEFAULT)}; on request {', '.join(_ON_REQUEST)}; or all"
    parser.add_argument("rows", nargs="*", metavar="ROW", help=rows)
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--synthetic", action="store_true", help="random text and encoder: needs no corpus or hub")
    parser.add_argument("--quick", action="store_true", help="tiny sizes and one repeat, to see that it runs")
    parser.add_argument("--model", metavar="DIR", help="a unified model's run folder (default: the shipped one)")
    arguments = parser.parse_intermixed_args(argv)
    everything = _DEFAULT + _ON_REQUEST
    if unknown := [name for name in arguments.rows if name not in [*everything, "all"]]:
        parser.error(f"unknown row {unknown[0]}; choose from {', '.join(everything)} or all")
    arguments.rows = everything if "all" in arguments.rows else list(dict.fromkeys(arguments.rows)) or _DEFAULT
    return arguments


def _run(job: Job, names: Sequence[str]) -> dict[str, Any]:
    machine = Call("ours.machine:describe").apart(job)
    if job.synthetic:
        Call("inputs:prepare_encoder").apart(job)
    results: dict[str, Any] = {"machine": machine, "synthetic": job.synthetic, "quick": job.quick, "rows": []}
    for number, name in enumerate(names, 1):
        print(f"[{number}/{len(names)}] {name}", file=sys.stderr)
        if name == "growth":
            results["growth"] = measure_growth(job)
        else:
            results["rows"] += run_row(job, name, machine["peak_flops"])
    return results


def main(argv: Sequence[str] | None = None) -> int:
    """Fails if anything could not be measured. A missed target is only shown."""
    arguments = _parse(argv)
    with tempfile.TemporaryDirectory(prefix="ecpec-benchmark-") as scratch:
        try:
            results = _run(Job(Path(scratch), arguments.synthetic, arguments.quick, arguments.model), arguments.rows)
        except Failed as error:
            print(error, file=sys.stderr)
            return 1
    print(json.dumps(results, indent=2) if arguments.json else format_results(results))
    return any("error" in each for each in [*results["rows"], results.get("growth", {})])


if __name__ == "__main__":
    sys.exit(main())
