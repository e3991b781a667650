"""The ablation EC: Joint-EC without the chunk task."""

from ml_collections import ConfigDict

from ecpec_jax import make_config


def get_config() -> ConfigDict:
    return make_config("joint_gcn", "ec", corpus="convecpe")
