"""MTNECP+Filter: one more relation classifier, on MTNECP's clause features."""

from ml_collections import ConfigDict

from ecpec_jax import make_config


def get_config() -> ConfigDict:
    return make_config("mtnecp", "mtnecp_filter", corpus="ecpe_zh")
