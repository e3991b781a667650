"""MTNECP on the Chinese ECPE corpus."""

from ml_collections import ConfigDict

from ecpec_jax import make_config


def get_config() -> ConfigDict:
    return make_config("mtnecp", corpus="ecpe_zh")
