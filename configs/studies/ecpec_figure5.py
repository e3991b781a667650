"""ECPEC's Figure 5: the chunk size."""

from ml_collections import ConfigDict

from ecpec_jax import Row, make_study


def get_config() -> ConfigDict:
    rows = [
        Row(name, config, {"step2.chunk_size": size}, x=size)
        for name, config in (("Joint-EC", "joint_ec"), ("Joint-ECW", "joint_ecw"))
        for size in range(1, 11)
    ]
    return make_study(
        "ECPEC, Figure 5", rows, seeds=(0, 1, 2), overrides={"train.as_published": True}, x_label="chunk size"
    )
