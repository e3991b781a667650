"""BERT-Window: BERT on the pairs within 10 turns."""

from ml_collections import ConfigDict

from ecpec_jax import make_config


def get_config() -> ConfigDict:
    return make_config("bert_window", corpus="convecpe")
