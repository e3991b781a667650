"""The unified model on a frozen encoder, whose outputs are computed once: a few minutes of CPU."""

from ml_collections import ConfigDict

from ecpec_jax import make_config


def get_config() -> ConfigDict:
    config = make_config("unified", corpus="ecf")
    config.model.tuned_layers = 0
    config.model.dropout = 0.3
    config.train.batch_size = 4
    config.train.epochs = 8
    return config
