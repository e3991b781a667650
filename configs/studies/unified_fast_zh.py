"""`unified_fast` on the ten folds of the Chinese corpus."""

from ml_collections import ConfigDict

from ecpec_jax import Row, make_study


def get_config() -> ConfigDict:
    rows = [Row("ecpe_zh", "unified_fast", {"data.corpus": "ecpe_zh"})]
    return make_study("unified_fast on ecpe_zh", rows)
