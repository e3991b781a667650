"""`unified_fast` on each corpus."""

from ml_collections import ConfigDict

from ecpec_jax import Row, make_study


def get_config() -> ConfigDict:
    rows = [Row(corpus, "unified_fast", {"data.corpus": corpus}) for corpus in ("convecpe", "ecf", "reccon")]
    short = {"seeds": (0,)}
    rows.append(Row("ecpe_zh", "unified_fast", {"data.corpus": "ecpe_zh"}, short=short))
    return make_study("unified_fast on each corpus", rows, seeds=(0, 1, 2))
