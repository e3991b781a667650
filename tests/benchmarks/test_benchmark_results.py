"""The benchmark's own bookkeeping, which needs no peer."""

import jax
import numpy as np
import pytest

from benchmarks import rows
from benchmarks.__main__ import main
from benchmarks.job import Job, Measurement
from benchmarks.ours.measuring import Compilations
from benchmarks.peers.parity import Mismatch, check_close, check_scores
from benchmarks.processes import Call, Failed, run_python
from benchmarks.tables import format_results
from ecpec_jax.batching.examples import Scores

MACHINE = {"hardware": "a CPU", "versions": {"jax": "1"}, "peak_flops": {"float32": 1e11}}


def test_a_row_gives_ratios_and_goes_on_after_a_peer_fails(monkeypatch, tmp_path):
    def apart(call, job):
        if call.arguments == ("bfloat16",):
            raise Failed("Traceback\nno bfloat16 here")
        return Measurement(2.0, 10**9, flops=5e10) if call.target.startswith("ours") else Measurement(5.0, 10**9)

    monkeypatch.setattr(Call, "apart", apart)
    results = rows.run_row(Job(tmp_path), "unified_predict", MACHINE["peak_flops"])
    assert [each.get("ratio") for each in results] == [2.5, None, 2.5]
    table = format_results({"machine": MACHINE, "synthetic": False, "quick": False, "rows": results})
    for text in ("3x, missed", "1.2x, met", "failed: no bfloat16 here", "25% of float32"):
        assert text in table


def test_a_failing_process_gives_its_error(tmp_path):
    with pytest.raises(Failed, match="gone wrong"):
        run_python(["-c", "raise SystemExit('gone wrong')"], str(tmp_path))


def test_an_unknown_row_is_refused(capsys):
    with pytest.raises(SystemExit):
        main(["mtnecp"])
    assert "mtnecp_epoch" in capsys.readouterr().err


def test_each_new_shape_counts_as_one_compilation():
    function = jax.jit(lambda values: values + 1)
    with Compilations() as compilations:
        for size in (2, 3, 2):
            function(np.zeros(size, np.float32))
    assert compilations.count == 2


def test_a_result_that_is_not_a_number_is_a_mismatch():
    with pytest.raises(Mismatch):
        check_close("loss", float("nan"), 1.0, 1e-4)
    with pytest.raises(Mismatch):
        check_scores([Scores(np.full(3, np.nan))], [Scores(np.ones(3))], 1e-4)
