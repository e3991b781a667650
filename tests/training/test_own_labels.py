"""Predict to CSV, correct it with labels of one's own, and train on it."""

import csv

import numpy as np
import pytest

from ecpec_jax import EcpecError, load, read, write
from tests.support.runs import weights

OWN = {"neutral": "neutral", "anger": "upset", "joy": "happy"}  # one new label, and one synonym of an old one


@pytest.fixture(scope="module")
def corrected(runs, unified_run, tmp_path_factory):
    """The config keys that train on the model's CSV output, once its two columns are put right."""
    folder, model, keys = tmp_path_factory.mktemp("corrected"), load(unified_run), {}
    for split, source in runs.files.items():
        keys[f"data.{split}"] = path = folder / f"{split}.csv"
        gold = {each.id: each.utterances for each in read(source)}
        unlabelled = [{"id": key, "utterances": [(t.speaker, t.text) for t in turns]} for key, turns in gold.items()]
        write(model.predict(unlabelled, threshold=0.001), path)  # so low that there is much to correct
        with path.open(encoding="utf-8-sig", newline="") as file:
            rows = list(csv.DictReader(file))
        for row in rows:
            truth = gold[row["conversation"]][int(row["turn"]) - 1]
            row.update(emotion=OWN[truth.emotion], causes=" ".join(map(str, truth.causes)))
        with path.open("w", encoding="utf-8-sig", newline="") as file:
            writer = csv.DictWriter(file, rows[0])
            writer.writeheader()
            writer.writerows(rows)
    return keys


@pytest.mark.parametrize("warm", [False, True], ids=["from scratch", "from the model"])
def test_the_new_model_speaks_in_the_users_labels(runs, unified_run, corrected, tmp_path, warm):
    results = runs.train("unified", tmp_path, corrected | {"train.start_from": unified_run if warm else ""})
    assert results["details"]["pair_with_category"]["f1"] > 80
    model = load(tmp_path)
    assert model.labels == ("happy", "upset")
    assert {pair.label for each in model.predict(runs.files["test"]) for pair in each.pairs} == {"happy", "upset"}


def test_a_warm_start_keeps_all_but_the_outputs_of_new_labels(runs, unified_run, corrected, tmp_path):
    still = {"train.start_from": unified_run, "train.learning_rate": 0, "train.epochs": 1, "model.hidden": 99}
    runs.train("unified", tmp_path, corrected | still)  # the sizes are the old model's, whatever the config says
    old, new = weights(unified_run), weights(tmp_path)
    assert old.keys() == new.keys() and any("category" in name for name in old)
    for name in old:
        if "category" not in name:
            np.testing.assert_allclose(new[name], old[name], atol=1e-5, err_msg=name)
            continue
        (neutral, anger, joy), (calm, happy, upset) = (each[name].T for each in (old, new))
        np.testing.assert_allclose([calm, happy], [neutral, joy], atol=1e-5, err_msg=name)
        assert not np.allclose(upset, anger) and not np.allclose(upset, joy)


def test_a_warm_start_from_another_kind_of_model_is_refused(runs, two_step_run, tmp_path):
    with pytest.raises(EcpecError, match="start_from is a joint_gcn model, but model.name is unified"):
        runs.train("unified", tmp_path, {"train.start_from": two_step_run})


def test_a_file_that_was_not_labelled_is_refused(runs, tmp_path):
    write(read(["we lost it", "furious"]), tmp_path / "bare.csv")
    with pytest.raises(EcpecError, match=r"bare\.csv has no emotion-cause pairs"):
        runs.train("unified", tmp_path / "run", {"data.train": tmp_path / "bare.csv"})
