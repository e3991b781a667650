"""Each notebook runs from top to bottom, with its `parameters` cell made small."""

import nbformat
import pytest
from nbclient import NotebookClient

from tests.support.processes import ROOT


@pytest.fixture
def execute(tmp_path, monkeypatch):
    """Runs a notebook in an empty folder, and gives its outputs."""
    monkeypatch.setenv("PYTHONPATH", str(ROOT))

    def run(name, **parameters):
        notebook = nbformat.read(ROOT / "notebooks" / f"{name}.ipynb", as_version=4)
        [cell] = [cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", ())]
        cell.source += "".join(f"\n{key} = {value!r}" for key, value in parameters.items())
        NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
        return [output for cell in notebook.cells for output in cell.get("outputs", ())]

    return run


def shown(outputs, kind):
    return [output.data[kind] for output in outputs if kind in output.get("data", {})]


def test_analyse_your_transcript(execute, shipped, tmp_path):
    table, page = shown(execute("analyse_your_transcript"), "text/html")
    assert "anger" in table and "outrageous" in page
    assert "outrageous" in (tmp_path / "predictions.csv").read_text(encoding="utf-8")


def test_reproduce_a_paper(execute, runs):
    outputs = execute("reproduce_a_paper", OVERRIDES={k: str(v) for k, v in runs.overrides("joint_ecw").items()})
    assert "as published" in "".join(output.get("text", "") for output in outputs)
    assert len(shown(outputs, "image/png")) == 2


def test_ablate_and_extend(execute, encoder):
    small = {"data.corpus": "sample", "train.epochs": 1, "model.vectors": str(encoder), "model.hidden": 4}
    first, second = shown(execute("ablate_and_extend", SEEDS=(0,), OVERRIDES=small), "text/markdown")
    assert "| w/o Emotion |" in first and "| Bag of words |" in second
