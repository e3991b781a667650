"""MTNECP+Filter(Encoder): one more relation classifier, with a clause encoder of its own."""

from ml_collections import ConfigDict

from ecpec_jax import make_config


def get_config() -> ConfigDict:
    return make_config("mtnecp", "mtnecp_filter_encoder", corpus="ecpe_zh")
