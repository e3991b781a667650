"""ECPEC's Figure 6: the teacher forcing rate."""

from ml_collections import ConfigDict

from ecpec_jax import Row, make_study


def get_config() -> ConfigDict:
    rows = [
        Row(name, config, {"step2.teacher_forcing": rate}, x=rate)
        for name, config in (("Joint-EC", "joint_ec"), ("Joint-ECW", "joint_ecw"))
        for rate in (tenths / 10 for tenths in range(11))
    ]
    return make_study(
        "ECPEC, Figure 6", rows, seeds=(0, 1, 2), overrides={"train.as_published": True}, x_label="teacher forcing rate"
    )
