"""ECPEC's best first step."""

from ml_collections import ConfigDict

from ecpec_jax import Row, make_study


def get_config() -> ConfigDict:
    rows = [Row("Joint-GCN", "joint_gcn", paper=83.49)]
    overrides = {"train.as_published": True}
    return make_study("Step 1 on convecpe", rows, seeds=(0, 1, 2), measure="turns", overrides=overrides)
