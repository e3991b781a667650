"""MTNECP's Table 2: the statistics of the Chinese corpus."""

from ml_collections import ConfigDict

from ecpec_jax import make_corpus_study


def get_config() -> ConfigDict:
    paper = {"conversations": 1945, "conversations with 1 pair": 1765, "conversations with 2 pairs": 159}
    paper |= {"conversations with 3 or more pairs": 21, "turns": 28727, "emotional turns": 2085}
    paper |= {"cause turns": 2142, "emotional or cause turns": 3720}
    return make_corpus_study("ecpe_zh", paper)
