"""The rows of the table, and the running of one."""

import sys
from dataclasses import asdict
from typing import Any, NamedTuple

from benchmarks.job import Job, Measurement
from benchmarks.processes import Call, Failed


class Peer(NamedTuple):
    name: str
    call: Call
    target: float  # its time over ours
    prepare: tuple[Call, ...] = ()  # untimed


class Row(NamedTuple):
    work: str
    ours: Call
    peers: tuple[Peer, ...]
    prepare: tuple[Call, ...] = ()  # before ours, untimed
    by_default: bool = True


def _word_rows(name: str, title: str, config: str, stage_index: int) -> dict[str, Row]:
    return {
        f"{name}_{part}": Row(
            f"{title}, {work}",
            Call(f"ours.words:{part}", (config, stage_index)),
            (Peer("PyTorch twin", Call(f"peers.words:{part}"), 2),),
        )
        for part, work in (("epoch", "training epoch"), ("predict", "prediction"))
    }


def _whole_run(title: str, config: str) -> Row:
    return Row(
        f"{title}, whole run with a cold cache",
        Call("ours.words:whole_run", (config,)),
        (Peer("PyTorch twin", Call("peers.whole_run:run"), 1.5),),
        prepare=(Call("ours.words:prepare_run", (config,)),),
        by_default=False,
    )


PREPARE_MODEL = Call("ours.unified:prepare_model")

ROWS = {
    **_word_rows("mtnecp", "MTNECP", "mtnecp", 0),
    **_word_rows("joint_gcn", "Joint-GCN", "joint_ecw", 0),
    **_word_rows("joint_ecw", "Joint-ECW", "joint_ecw", 1),
    "unified_predict": Row(
        "Unified, prediction from raw text",
        Call("ours.unified:predict"),
        (
            Peer("transformers, float32", Call("peers.encoder:predict", ("float32",)), 3),
            Peer("transformers, bfloat16", Call("peers.encoder:predict", ("bfloat16",)), 1.2),
            Peer(
                "ONNX Runtime, float32", Call("peers.exported:predict"), 1.2, prepare=(Call("peers.exported:export"),)
            ),
        ),
        prepare=(PREPARE_MODEL,),
    ),
    "unified_step": Row(
        "Unified, fine-tuning step",
        Call("ours.unified:fine_tune"),
        (
            Peer("PyTorch twin, float32", Call("peers.unified:fine_tune", ("float32",)), 2),
            Peer("PyTorch twin, bfloat16 autocast", Call("peers.unified:fine_tune", ("bfloat16",)), 1),
        ),
    ),
    "command": Row(
        "`ecpec predict` on 20 turns, after the first call",
        Call("commands:ours"),
        (Peer("a transformers script", Call("commands:peer"), 1),),
        prepare=(PREPARE_MODEL,),
    ),
    "mtnecp_run": _whole_run("MTNECP", "mtnecp"),
    "joint_ecw_run": _whole_run("Joint-ECW(Joint-GCN)", "joint_ecw"),
}


def failure(what: str, error: Failed) -> dict[str, str]:
    """Shows the whole of an error now, and keeps its last line for the results. The other rows still run."""
    print(f"{what} failed:\n{error}", file=sys.stderr)
    return {"error": str(error).splitlines()[-1]}


def _measure(job: Job, prepare: tuple[Call, ...], call: Call) -> Measurement:
    for each in prepare:
        each.apart(job)
    return call.apart(job)


def run_row(job: Job, name: str, peak_flops: dict[str, float]) -> list[dict[str, Any]]:
    """A result for each of the row's peers."""
    row = ROWS[name]
    result: dict[str, Any] = {"row": name, "work": row.work}
    try:
        ours = _measure(job, row.prepare, row.ours)
    except Failed as error:
        return [result | failure(name, error)]
    share = ours.flops / ours.seconds / peak_flops[ours.precision] if ours.flops else None
    result |= {"ours": asdict(ours), "share_of_peak": share}
    results = []
    for peer in row.peers:
        try:
            theirs = _measure(job, peer.prepare, peer.call)
            outcome = {"theirs": asdict(theirs), "ratio": theirs.seconds / ours.seconds}
        except Failed as error:
            outcome = failure(f"{name}, {peer.name},", error)
        results.append(result | {"peer": peer.name, "target": peer.target} | outcome)
    return results
