"""The ablation ECW: Joint-ECW without the chunk task."""

from ml_collections import ConfigDict

from ecpec_jax import make_config


def get_config() -> ConfigDict:
    return make_config("joint_gcn", "ecw", corpus="convecpe")
