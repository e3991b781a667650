"""A first try: a small model on the packaged, model-labelled sample corpus. Its scores mean nothing."""

from ml_collections import ConfigDict

from ecpec_jax import make_config


def get_config() -> ConfigDict:
    config = make_config("unified", corpus="sample")
    config.model.encoder = "sentence-transformers/all-MiniLM-L6-v2"
    config.model.tuned_layers = 0
    config.train.epochs = 20
    return config
