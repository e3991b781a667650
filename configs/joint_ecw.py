"""Joint-ECW(Joint-GCN). `--config.model.name` chooses another first step."""

from ml_collections import ConfigDict

from ecpec_jax import make_config


def get_config() -> ConfigDict:
    return make_config("joint_gcn", "joint_ecw", corpus="convecpe")
