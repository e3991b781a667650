"""Config files, overrides, and the data that they name."""

import pytest

from ecpec_jax import EcpecError, load_config
from ecpec_jax.config import check_config
from ecpec_jax.launcher import run_name
from ecpec_jax.training.splits import load_data
from tests.support.processes import ROOT


@pytest.mark.parametrize("path", sorted((ROOT / "configs").glob("*.py")), ids=lambda path: path.stem)
def test_a_packaged_config_is_sound_and_takes_the_common_keys(path):
    common = {"seed": "7", "train.epochs": "2", "data.corpus": "sample", "data.fold": "3", "data.train": "mine.csv"}
    config = load_config(path.stem, common)
    check_config(config)
    assert config.to_dict() == load_config(path, common).to_dict()
    assert (config.seed, config.train.epochs, config.data.fold, config.data.train) == (7, 2, 3, "mine.csv")


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("train.epoch", "3", "unknown config key 'train.epoch'; the nearest is 'train.epochs'"),
        ("learning_rate", "0.1", "the nearest is '(train|step2).learning_rate'"),
        ("train.epochs", "many", "train.epochs must be a whole number"),
        ("train.epochs", "0", "train.epochs is 0, and must be at least 1"),
        ("train.learning_rate", "nan", "train.learning_rate is nan"),
        ("model.dropout", "1", "model.dropout is 1.0"),
        ("model.lambda_emotion", "7", "model.lambda_emotion is 7.0"),  # the causes would weigh -6
        ("step2.chunk_task", "perhaps", "must be true or false"),
        ("step2.position", "absolute", "choose from rank, conversation_rank, distance"),
        ("model.name", "joint_ec", "model.name is 'joint_ec'; choose from"),
    ],
)
def test_a_wrong_key_or_value_is_named(key, value, message):
    with pytest.raises(EcpecError, match=message):
        check_config(load_config("joint_ecw", {key: value}))


def test_a_key_mistyped_in_a_config_file_is_named():
    config = load_config("mtnecp")
    config.model.hiden = 50
    with pytest.raises(EcpecError, match="'model.hiden'; the nearest is 'model.hidden'"):
        check_config(config)


def test_a_new_stage_name_brings_its_defaults_and_leaves_the_other_step():
    config = load_config("joint_ecw", {"model.hidden": "7", "model.name": "inter_ec", "step2.chunk_task": "false"})
    check_config(config)
    assert (config.model.informs, config.model.hidden, config.train.batch_size) == ("emotion", 7, 32)
    assert (config.step2.name, config.step2.chunk_task, config.step2.batch_size) == ("joint_ecw", False, 1)


def test_train_epochs_shortens_the_second_step_too_unless_it_is_set():
    assert load_config("joint_ecw", {"train.epochs": 2}).step2.epochs == 2
    assert load_config("joint_ecw", {"train.epochs": 2, "step2.epochs": 9}).step2.epochs == 9
    assert load_config("joint_ecw", {"train.epochs": 2, "model.name": "indep"}).step2.epochs == 2


def test_variants_get_folders_of_their_own():
    variants = [{}, {"seed": "1"}, {"seed": "2"}, {"data.train": "a/x.csv"}, {"data.train": "b/x.csv"}]
    names = {run_name("configs/mtnecp.py", overrides) for overrides in variants}
    assert len(names) == len(variants) and all(name.startswith("mtnecp") and "/" not in name for name in names)


def test_without_a_validation_file_a_seeded_tenth_is_held_out(runs):
    first, again, other = (
        load_data(load_config("unified", {"data.train": runs.files["train"], "seed": seed})) for seed in (0, 0, 1)
    )
    assert (len(first.train), len(first.valid), first.test) == (144, 16, [])
    assert not {each.id for each in first.train} & {each.id for each in first.valid}
    assert first.valid == again.valid != other.valid
