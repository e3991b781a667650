"""`unified` on three folds of the Chinese corpus, shortened to three epochs."""

from ml_collections import ConfigDict

from ecpec_jax import Row, make_study


def get_config() -> ConfigDict:
    rows = [Row("ecpe_zh", "unified", {"data.corpus": "ecpe_zh"})]
    return make_study("unified on ecpe_zh", rows, folds=(1, 5, 8), overrides={"train.epochs": 3, "train.batch_size": 8})
