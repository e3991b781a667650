"""What ECPEC's second step is told about where a cause is."""

from ml_collections import ConfigDict

from ecpec_jax import Row, make_study


def get_config() -> ConfigDict:
    rows = [
        Row("Joint-EC", "joint_ec", paper=38.72),
        Row("Joint-EC, signed distance", "joint_ec", {"step2.position": "distance"}),
        Row("Joint-ECW", "joint_ecw", paper=46.43),
        Row("Joint-ECW, rank in the conversation", "joint_ecw", {"step2.position": "conversation_rank"}),
        Row("Joint-ECW, signed distance", "joint_ecw", {"step2.position": "distance"}),
    ]
    return make_study("The position input", rows, seeds=(0, 1, 2), overrides={"train.as_published": True})
