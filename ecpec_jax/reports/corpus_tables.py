"""A corpus study's record as a table."""

from collections.abc import Mapping
from typing import Any

from ecpec_jax.reports.tables import Grid, without_empty_columns


def _counts(statistics: Mapping[str, Any]) -> dict[str, int]:
    def having(histogram: str, fewest: int, most: float) -> int:
        return sum(count for value, count in statistics[histogram].items() if fewest <= int(value) <= most)

    sizes = {"1 {}": (1, 1), "2 {}s": (2, 2), "3 or more {}s": (3, float("inf"))}
    return {
        "conversations": statistics["conversations"],
        **{f"conversations with {n.format('pair')}": having("conversations_by_pairs", *sizes[n]) for n in sizes},
        "turns": statistics["utterances"],
        "neutral turns": statistics["utterances"] - statistics["emotional_turns"],
        "emotional turns": statistics["emotional_turns"],
        **{f"emotional turns with {n.format('cause')}": having("emotions_by_causes", *sizes[n]) for n in sizes},
        "cause turns": statistics["cause_turns"],
        "emotional or cause turns": statistics["emotional_or_cause_turns"],
        "pairs": statistics["pairs"],
        "self-caused pairs": statistics["self_caused"],
    }


def grid(record: Mapping[str, Any]) -> Grid:
    columns = {"paper": record["paper"]} | {part: _counts(each) for part, each in record["statistics"].items()}
    rows = [
        [name, *(f"{each[name]:,}" if name in each else "" for each in columns.values())] for name in columns["all"]
    ]
    return without_empty_columns([["", *columns], *rows])
