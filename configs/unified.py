"""The recommended model: RoBERTa large, frozen, for English; BERT base with adapters for Chinese."""

from ml_collections import ConfigDict

from ecpec_jax import make_config


def get_config() -> ConfigDict:
    config = make_config("unified", corpus="ecf")
    config.model.encoder = "large"
    config.model.mixed_layers = 12
    config.model.dropout = 0.3
    config.train.batch_size = 4
    config.train.epochs = 8
    return config
