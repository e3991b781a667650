"""ECPEC's best system, without its chunk task, and with each other position input."""

from ml_collections import ConfigDict

from ecpec_jax import Row, make_study


def get_config() -> ConfigDict:
    rows = [
        Row("Joint-ECW", "joint_ecw", paper=46.43),
        Row("ECW (no chunk task)", "ecw", paper=33.38),
        Row("Joint-ECW, rank in the conversation", "joint_ecw", {"step2.position": "conversation_rank"}),
        Row("Joint-ECW, signed distance", "joint_ecw", {"step2.position": "distance"}),
    ]
    return make_study(
        "Step 2 after Joint-GCN on convecpe", rows, seeds=(0, 1, 2), overrides={"train.as_published": True}
    )
