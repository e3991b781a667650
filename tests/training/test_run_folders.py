"""Loading a run folder that was moved, damaged or written by a later version, or whose encoder changed."""

import json
import shutil

import pytest

from ecpec_jax import EcpecError, load
from tests.support.runs import assert_same_predictions, copy_of
from tests.support.tiny import write_encoder


def edit_description(run, change):
    path = run / "model" / "model.json"
    description = json.loads(path.read_text())
    change(description)
    path.write_text(json.dumps(description))


def test_a_moved_word_model_needs_only_its_model_folder(runs, two_step_run, tmp_path):
    moved = shutil.copytree(two_step_run / "model", tmp_path / "a folder, 移动" / "model").parent
    edit_description(moved, lambda d: [step["settings"].update(vectors=str(tmp_path / "gone")) for step in d["steps"]])
    assert {path.suffix for path in (moved / "model").iterdir()} == {".json", ".safetensors"}
    assert_same_predictions(load(moved).predict(runs.files["test"]), two_step_run / "predictions.jsonl")


def test_a_moved_encoder_is_accepted_and_another_is_not(runs, unified_run, tmp_path):
    model = load(copy_of(unified_run, tmp_path), encoder=str(write_encoder(tmp_path / "same")))
    assert_same_predictions(model.predict(runs.files["test"]), unified_run / "predictions.jsonl")
    with pytest.raises(EcpecError, match="other' is not the one that .* was trained on"):
        load(unified_run, encoder=str(write_encoder(tmp_path / "other", seed=1)))


@pytest.mark.parametrize("file", ["model.json", "step1.safetensors", "step2-feed.safetensors"])
@pytest.mark.parametrize("damage", ["missing", "one byte changed"])
def test_a_damaged_file_is_named(two_step_run, tmp_path, file, damage):
    path = copy_of(two_step_run, tmp_path) / "model" / file
    path.unlink() if damage == "missing" else path.write_bytes(path.read_bytes()[:-2] + b"\xff\n")
    with pytest.raises(EcpecError, match=f"{file}.* (missing|damaged)"):
        load(path.parents[1])


EDITS = {
    "newer format": (lambda d: d.update(format=d["format"] + 1), "of format .* upgrade"),
    "unknown model": (lambda d: d["steps"][0]["settings"].update(name="os.system"), "unknown model 'os.system'"),
    "no steps": (lambda d: d.update(steps=[]), "damaged"),
    "no language": (lambda d: d.pop("language"), "damaged"),
    "no threshold": (lambda d: d["steps"][1]["decision"].pop("threshold"), "damaged"),
    "another size": (lambda d: d["steps"][0]["settings"].update(hidden=14), "damaged"),
}


@pytest.mark.parametrize(("change", "message"), EDITS.values(), ids=EDITS)
def test_a_wrong_description_gets_a_message(two_step_run, tmp_path, change, message):
    run = copy_of(two_step_run, tmp_path)
    edit_description(run, change)
    with pytest.raises(EcpecError, match=message):
        list(load(run).predict(["we lost it", "furious"]))


def test_a_folder_that_is_no_run(tmp_path):
    with pytest.raises(EcpecError, match="is not a run folder"):
        load(tmp_path)
    with pytest.raises(EcpecError, match="does not exist"):
        load(tmp_path / "nowhere")
