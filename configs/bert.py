"""BERT as a first step: one encoder for emotions and one for causes."""

from ml_collections import ConfigDict

from ecpec_jax import make_config


def get_config() -> ConfigDict:
    return make_config("bert", corpus="convecpe")
