"""ECPEC's first step Indep alone."""

from ml_collections import ConfigDict

from ecpec_jax import make_config


def get_config() -> ConfigDict:
    return make_config("indep", corpus="convecpe")
