"""ECPEC's first step Joint-GCN alone."""

from ml_collections import ConfigDict

from ecpec_jax import make_config


def get_config() -> ConfigDict:
    return make_config("joint_gcn", corpus="convecpe")
