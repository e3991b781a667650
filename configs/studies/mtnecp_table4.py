"""MTNECP's Table 4: the documents that match its three cases, all in the test split of fold 1."""

from ml_collections import ConfigDict

from ecpec_jax import Case, Row, make_study


def get_config() -> ConfigDict:
    rows = [Row("MTNECP", "mtnecp"), Row("Inter-EC", "inter_ec")]
    cases = [Case(document, "table") for document in ("3", "24", "19")]
    return make_study("MTNECP, Table 4", rows, folds=(1,), overrides={"train.as_published": True}, cases=cases)
