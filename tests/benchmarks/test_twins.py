"""Each peer gives our outputs from our weights, at a tiny size. A peer raises `Mismatch` if it does not."""

import pytest

from benchmarks.job import Job
from benchmarks.processes import Call
from benchmarks.rows import ROWS
from ecpec_jax import runtime

torch = pytest.importorskip("torch")
pytest.importorskip("transformers")


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    job = Job(tmp_path_factory.mktemp("benchmark"), synthetic=True, quick=True)
    runtime.configure()
    Call("inputs:prepare_encoder").here(job)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ECPEC_CACHE_DIR", str(job.scratch))
        yield job
    torch.set_flush_denormal(False)


@pytest.mark.parametrize("name", [name for name in ROWS if name.endswith(("_epoch", "_predict", "_step"))])
def test_peers_give_our_result_and_are_refused_with_other_weights(job, name):
    from benchmarks.peers.parity import Mismatch

    row = ROWS[name]
    if name == "unified_predict":
        pytest.importorskip("onnx")
        pytest.importorskip("onnxruntime")
    for call in (*row.prepare, row.ours):
        call.here(job)
    for peer in row.peers:
        for call in (*peer.prepare, peer.call):
            call.here(job)

    reference = job.take("reference")
    job.leave("reference", reference._replace(weights=doubled(reference.weights)))
    with pytest.raises(Mismatch):
        row.peers[0].call.here(job)


def doubled(weights):
    return {name: doubled(each) if isinstance(each, dict) else 2 * each for name, each in weights.items()}


def test_a_twin_trains_both_steps_and_predicts_the_test_split(job):
    row = ROWS["joint_ecw_run"]
    row.prepare[0].here(job)
    assert row.peers[0].call.here(job).note.startswith("pair F1")
