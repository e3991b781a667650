"""Why MTNECP w/o Selection falls short of the paper: a mean over all pairs gives each one little weight."""

from ml_collections import ConfigDict

from ecpec_jax import Row, make_study


def get_config() -> ConfigDict:
    all_pairs = {"model.pair_selection": False}
    rows = [
        Row("MTNECP", "mtnecp"),
        Row("w/o Selection", "mtnecp", all_pairs),
        # A document has about 15 times as many pairs as clauses, so here a pair weighs as much as a clause.
        Row("w/o Selection, λr 15", "mtnecp", all_pairs | {"model.lambda_relation": 15}),
    ]
    short = {"seeds": (0,), "folds": (1, 5, 8)}
    return make_study("The selection of pairs", rows, seeds=(0, 1), overrides={"train.as_published": True}, short=short)
