"""BERT on every pair of turns."""

from ml_collections import ConfigDict

from ecpec_jax import make_config


def get_config() -> ConfigDict:
    return make_config("bert_pairs", corpus="convecpe")
