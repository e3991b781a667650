"""What ECPEC's second step is told about where a cause is."""

from ml_collections import ConfigDict

from ecpec_jax import Row, make_study


def get_config() -> ConfigDict:
    released = {"step2.position": "conversation_rank", "step2.position_scale": 0.1}
    # The release trains its chunk filter on the chunks outside the window too, which makes it accept few. A higher
    # chunk_rate has that effect.
    rows = [
        Row("Joint-ECW", "joint_ecw", paper=46.43),
        Row("ECW", "ecw", paper=33.38),
        Row("Joint-ECW, like the release", "joint_ecw", released | {"step2.chunk_rate": 0.6}, paper=46.43),
        Row("ECW, like the release", "ecw", released, paper=33.38),
        Row("Joint-ECW, no position", "joint_ecw", {"step2.position_scale": 0, "step2.chunk_rate": 0.6}),
        Row("ECW, no position", "ecw", {"step2.position_scale": 0}),
        Row("Joint-ECW, signed distance", "joint_ecw", {"step2.position": "distance"}),
    ]
    return make_study("The position input", rows, seeds=(0, 1, 2), overrides={"train.as_published": True})
