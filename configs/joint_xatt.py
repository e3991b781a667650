"""ECPEC's first step Joint-Xatt alone."""

from ml_collections import ConfigDict

from ecpec_jax import make_config


def get_config() -> ConfigDict:
    return make_config("joint_xatt", corpus="convecpe")
