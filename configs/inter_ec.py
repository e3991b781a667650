"""Xia and Ding's Inter-EC and their filter. `--config.step2.name=none` leaves the filter out."""

from ml_collections import ConfigDict

from ecpec_jax import make_config


def get_config() -> ConfigDict:
    return make_config("inter_ec", "filter", corpus="ecpe_zh")
