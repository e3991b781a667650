"""Joint-ECW's window, which the paper fixes at 8 turns."""

from ml_collections import ConfigDict

from ecpec_jax import Row, make_study


def get_config() -> ConfigDict:
    rows = [Row("Joint-ECW", "joint_ecw", {"step2.window": turns}, x=turns) for turns in (1, 2, 4, 8, 16)]
    return make_study(
        "The window", rows, seeds=(0, 1, 2), overrides={"train.as_published": True}, x_label="window, in turns"
    )
