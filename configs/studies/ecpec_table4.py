"""ECPEC's Table 4: each first step with each second step, BERT on pairs, and the bounds."""

from ml_collections import ConfigDict

from ecpec_jax import Row, make_study

FIRST_STEPS = {  # the overrides, and the paper's F1 without and with the window
    "Inter-EC": ({"model.name": "inter_ec", "model.max_words": 128}, 33.82, 39.99),
    "Inter-CE": ({"model.name": "inter_ce", "model.max_words": 128}, 33.46, 40.62),
    "Indep": ({"model.name": "indep"}, 34.03, 41.99),
    "Joint-Xatt": ({"model.name": "joint_xatt"}, 37.65, 44.67),
    "Joint-GCN": ({}, 38.72, 46.43),
}


def get_config() -> ConfigDict:
    one_epoch = {"seeds": (0,), "train.epochs": 1}
    two_epochs = {"seeds": (0,), "train.epochs": 2, "step2.epochs": 30}
    rows = [
        Row("BERT", "bert_pairs", paper=16.89, short=one_epoch),
        Row("BERT-Window", "bert_window", paper=22.98, short=one_epoch),
        Row("Joint-EC(BERT_Indep)", "joint_ec", {"model.name": "bert"}, 28.97, short=two_epochs),
        Row("Joint-ECW(BERT_Indep)", "joint_ecw", {"model.name": "bert", "step2.window": 12}, 36.61, short=two_epochs),
    ]
    for name, (first_step, *papers) in FIRST_STEPS.items():
        rows += [
            Row(f"{second}({name})", config, first_step, paper)
            for second, config, paper in zip(("Joint-EC", "Joint-ECW"), ("joint_ec", "joint_ecw"), papers, strict=True)
        ]
    rows += [
        Row("Joint-EC-Bound", "joint_ec_bound", paper=45.23),
        Row("Joint-ECW-Bound", "joint_ecw_bound", paper=53.97),
    ]
    return make_study("ECPEC, Table 4: pairs", rows, seeds=(0, 1, 2), overrides={"train.as_published": True})
