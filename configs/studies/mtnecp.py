"""MTNECP over the ten folds of the Chinese corpus."""

from ml_collections import ConfigDict

from ecpec_jax import Row, make_study


def get_config() -> ConfigDict:
    rows = [Row("MTNECP", "mtnecp", paper=63.21)]
    return make_study("MTNECP on ecpe_zh", rows, overrides={"train.as_published": True})
