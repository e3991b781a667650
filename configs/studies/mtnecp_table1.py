"""MTNECP's Table 1: the baselines and the ablations, on ten folds repeated twice."""

from ml_collections import ConfigDict

from ecpec_jax import Row, make_study


def get_config() -> ConfigDict:
    rows = [
        Row("Indep", "xia_indep", paper=58.18),
        Row("Inter-CE", "inter_ce", paper=59.01),
        Row("Inter-EC", "inter_ec", paper=61.28),
        Row("MTNECP w/o Emotion", "mtnecp", {"model.emotion_features": False}, paper=60.51),
        Row("MTNECP w/o Relation", "mtnecp", {"model.lambda_relation": 0}, paper=60.71),
        Row("MTNECP w/o Filter", "mtnecp", unfiltered=True, paper=62.45),
        Row("MTNECP", "mtnecp", paper=63.21),
    ]
    return make_study(
        "MTNECP, Table 1", rows, seeds=(0, 1), overrides={"train.as_published": True}, short={"seeds": (0,)}
    )
