"""`unified` on each corpus."""

from ml_collections import ConfigDict

from ecpec_jax import Row, make_study


def get_config() -> ConfigDict:
    rows = [Row(corpus, "unified", {"data.corpus": corpus}) for corpus in ("convecpe", "ecf", "reccon")]
    short = {"seeds": (0,), "folds": (1, 5, 8), "train.epochs": 3, "train.batch_size": 8}
    rows.append(Row("ecpe_zh", "unified", {"data.corpus": "ecpe_zh"}, short=short))
    return make_study("unified on each corpus", rows, seeds=(0, 1, 2))
