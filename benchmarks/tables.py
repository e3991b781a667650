"""Results as Markdown."""

from collections.abc import Sequence
from typing import Any

_COMPARISON_COLUMNS = ("work", "peer", "our time", "its time", "ratio", "target", "our compile time")
_GROWTH_COLUMNS = (
    "conversations",
    "turns in each",
    "through",
    "time",
    "of which compiling",
    "for ten times the input (at most 12x)",
    "memory",
)
_COST_COLUMNS = ("our memory", "its memory", "our share of the limit")


def _table(columns: Sequence[str], lines: Sequence[Sequence[str]]) -> str:
    filled = [[*line, *[""] * (len(columns) - len(line))] for line in [columns, ["---"] * len(columns), *lines]]
    return "\n".join(f"| {' | '.join(line)} |" for line in filled)


def _time(seconds: float | None) -> str:
    if seconds is None:
        return ""
    return f"{1000 * seconds:.0f} ms" if seconds < 1 else f"{seconds:.{2 if seconds < 10 else 1}f} s"


def _memory(measured: dict[str, Any]) -> str:
    on_device = measured["device_peak_bytes"]
    return f"{measured['peak_bytes'] / 1e9:.2f} GB" + (f" + {on_device / 1e9:.2f} on the GPU" if on_device else "")


def _noted(text: str, measured: dict[str, Any]) -> str:
    return f"{text} ({measured['note']})" if measured["note"] else text


def _comparison(result: dict[str, Any]) -> list[str]:
    if "error" in result:
        return [result["work"], result.get("peer", ""), f"failed: {result['error']}"]
    ours, theirs, share = result["ours"], result["theirs"], result["share_of_peak"]
    return [
        _noted(result["work"], ours),
        _noted(result["peer"], theirs),
        _time(ours["seconds"]),
        _time(theirs["seconds"]),
        f"{result['ratio']:.2f}x",
        f"{result['target']:g}x, {'met' if result['ratio'] >= result['target'] else 'missed'}",
        _time(ours["compile_seconds"]),
        _memory(ours),
        _memory(theirs),
        f"{share:.0%} of {ours['precision']}" if share else "",
    ]


def _growth(growth: dict[str, Any]) -> list[str]:
    if "error" in growth:
        return [f"Growth failed: {growth['error']}"]
    lines = [
        [
            f"{each['conversations']:,}",
            f"{each['turns']:,}",
            each["through"],
            _time(each["measured"]["seconds"]),
            _time(each["measured"]["compile_seconds"]),
            f"{each['per_tenfold']:.1f}x" if each["per_tenfold"] else "",
            _memory(each["measured"]),
        ]
        for each in growth["sizes"]
    ]
    counts = ", ".join(f"{each['programs']} after call {each['calls']}" for each in growth["loop"])
    return [_table(_GROWTH_COLUMNS, lines), f"Programs compiled by `predict` in a loop over varied lengths: {counts}."]


def _setting(results: dict[str, Any]) -> str:
    machine = results["machine"]
    limits = " and ".join(f"{flops / 1e9:,.0f} GFLOP/s in {name}" for name, flops in machine["peak_flops"].items())
    lines = [
        f"Hardware: {machine['hardware']}.",
        f"Versions: {', '.join(f'{name} {version}' for name, version in machine['versions'].items())}.",
        f"The limit is XLA's matrix product here: {limits}.",
    ]
    lines += ["The text and the encoder are random."] * results["synthetic"]
    lines += ["These are --quick sizes: the times show only that it runs."] * results["quick"]
    return "\n".join(lines)


def format_results(results: dict[str, Any]) -> str:
    parts = []
    if results["rows"]:
        parts.append(_table(_COMPARISON_COLUMNS + _COST_COLUMNS, [_comparison(each) for each in results["rows"]]))
    if "growth" in results:
        parts += _growth(results["growth"])
    return "\n\n".join([*parts, _setting(results)])
