"""The recommended model, with its encoder fine-tuned through adapters."""

from ml_collections import ConfigDict

from ecpec_jax import make_config


def get_config() -> ConfigDict:
    return make_config("unified", corpus="ecf")
