"""ECPEC's Table 3: the first steps."""

from ml_collections import ConfigDict

from ecpec_jax import Row, make_study


def get_config() -> ConfigDict:
    rows = [
        Row("Joint-GCN", "joint_gcn", paper=83.49),
        Row("Joint-Xatt", "joint_xatt", paper=83.41),
        Row("Indep", "indep", paper=82.12),
        Row("Inter-CE", "indep", {"model.name": "inter_ce", "model.max_words": 128}, paper=81.38),
        Row("Inter-EC", "indep", {"model.name": "inter_ec", "model.max_words": 128}, paper=81.35),
        Row("BERT", "bert", paper=76.25, short={"seeds": (0,), "train.epochs": 2}),
    ]
    title = "ECPEC, Table 3: the mean F1 of emotions and causes"
    return make_study(title, rows, seeds=(0, 1, 2), measure="turns", overrides={"train.as_published": True})
