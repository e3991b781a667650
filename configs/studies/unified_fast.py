"""`unified_fast` on each English corpus."""

from ml_collections import ConfigDict

from ecpec_jax import Row, make_study


def get_config() -> ConfigDict:
    rows = [Row(corpus, "unified_fast", {"data.corpus": corpus}) for corpus in ("convecpe", "ecf", "reccon")]
    return make_study("unified_fast on the English corpora", rows, seeds=(0, 1, 2))
