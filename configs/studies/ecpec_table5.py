"""ECPEC's Table 5: the chunk task and the window, ablated."""

from ml_collections import ConfigDict

from ecpec_jax import Row, make_study


def get_config() -> ConfigDict:
    rows = [
        Row("EC", "ec", paper=32.54),
        Row("ECW", "ecw", paper=33.38),
        Row("Joint-EC", "joint_ec", paper=38.72),
        Row("Joint-ECW", "joint_ecw", paper=46.43),
    ]
    return make_study("ECPEC, Table 5: ablation", rows, seeds=(0, 1, 2), overrides={"train.as_published": True})
