"""How prediction's time and memory grow with its input, through the command and through Python."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.commands import TRANSCRIPT, predict_command
from benchmarks.job import Job
from benchmarks.processes import Call, Failed, new_cache, run_python
from benchmarks.rows import PREPARE_MODEL, failure
from ecpec_jax.data.corpora import whole_corpus
from ecpec_jax.data.record import Conversation, Utterance
from ecpec_jax.data.writing import write

_SHORT_TURNS, _SHORT_WORDS = 2, 5  # so that ten thousand conversations take about a minute
_COUNTS, _LENGTHS, _CALLS = (1, 100, 10_000), (50, 500, 5_000), 100
_QUICK_COUNTS, _QUICK_LENGTHS, _QUICK_CALLS = (1, 10), (5, 50), 8
_LONGEST_IN_LOOP = 100


def _drawn(lengths: Iterable[int], most_words: int | None = None) -> Iterator[Conversation]:
    """Conversations of turns drawn at random from the packaged sample, so that hardly any two are the same."""
    texts = [" ".join(turn.text.split()[:most_words]) for each in whole_corpus("sample") for turn in each.utterances]
    rng = np.random.default_rng(0)
    for number, length in enumerate(lengths):
        chosen = enumerate(rng.integers(len(texts), size=length), 1)
        yield Conversation(str(number), tuple(Utterance(turn, texts[index], "AB"[turn % 2]) for turn, index in chosen))


def _series(job: Job, sizes: list[tuple[int, int]], most_words: int | None, cache: str) -> list[dict[str, Any]]:
    """`sizes` are (conversations, turns in each), ascending."""
    source, output = job.scratch / "growth.jsonl", job.scratch / "predictions.jsonl"
    results: dict[str, list[dict[str, Any]]] = {"the command": [], "Python": []}
    for count, turns in sizes:
        write(_drawn([turns] * count, most_words), source)
        command = run_python(predict_command(job, source, "--output", output), cache)
        python = Call("ours.growth:predict_file", (source,)).apart(job, cache)
        for (through, earlier), measured in zip(results.items(), (command, python), strict=True):
            result = {"conversations": count, "turns": turns, "through": through, "measured": asdict(measured)}
            earlier.append(result | {"per_tenfold": _per_tenfold(earlier[-1], result) if earlier else None})
    return [result for each in results.values() for result in each]


def _per_tenfold(smaller: dict[str, Any], larger: dict[str, Any]) -> float:
    """How many times longer it takes for each tenfold of input."""
    factor = larger["conversations"] * larger["turns"] / (smaller["conversations"] * smaller["turns"])
    return (larger["measured"]["seconds"] / smaller["measured"]["seconds"]) ** (1 / math.log10(factor))


def _varied_file(job: Job, calls: int) -> Path:
    lengths = _LONGEST_IN_LOOP ** np.random.default_rng(0).random(calls)
    write(_drawn(lengths.round().astype(int)), path := job.scratch / "varied.jsonl")
    return path


def measure_growth(job: Job) -> dict[str, Any]:
    """Each size runs once. The processes share a cache, which one earlier command has begun to fill."""
    counts, lengths, calls = (_QUICK_COUNTS, _QUICK_LENGTHS, _QUICK_CALLS) if job.quick else (_COUNTS, _LENGTHS, _CALLS)
    cache = new_cache(job)
    try:
        PREPARE_MODEL.apart(job)
        run_python(predict_command(job, TRANSCRIPT), cache)
        sizes = _series(job, [(count, _SHORT_TURNS) for count in counts], _SHORT_WORDS, cache)
        sizes += _series(job, [(1, length) for length in lengths], None, cache)
        return {"sizes": sizes, "loop": Call("ours.growth:predict_in_loop", (_varied_file(job, calls),)).apart(job)}
    except Failed as error:
        return failure("growth", error)
