"""The model that ships in the package: RoBERTa base with adapters, on the three English corpora together."""

from ml_collections import ConfigDict

from ecpec_jax import make_config


def get_config() -> ConfigDict:
    return make_config("unified", corpus="convecpe+ecf+reccon")
