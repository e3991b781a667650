"""Joint-EC-Bound: an upper bound, on the gold emotions and causes."""

from ml_collections import ConfigDict

from ecpec_jax import make_config


def get_config() -> ConfigDict:
    return make_config("gold", "joint_ec", corpus="convecpe")
