"""ECPEC's Figures 7 and 8: the arrows of its case study, and the pair maps of two conversations."""

from ml_collections import ConfigDict

from ecpec_jax import Case, Row, make_study


def get_config() -> ConfigDict:
    rows = [Row("Joint-ECW", "joint_ecw"), Row("Joint-EC", "joint_ec")]
    cases = [
        Case("Ses05F_impro01", "arrows", turns=(22, 26)),  # the paper counts these turns from 0
        Case("Ses05F_impro02", "map"),
        Case("Ses05F_impro07", "map"),
    ]
    return make_study("ECPEC, Figures 7 and 8", rows, overrides={"train.as_published": True}, cases=cases)
