"""ECPEC's Table 2 and Figure 2: the statistics of ConvECPE."""

from ml_collections import ConfigDict

from ecpec_jax import make_corpus_study


def get_config() -> ConfigDict:
    paper = {"conversations": 151, "turns": 7433, "neutral turns": 1708, "emotional turns": 5725}
    paper |= {"emotional turns with 1 cause": 2797, "emotional turns with 2 causes": 2108}
    paper |= {"emotional turns with 3 or more causes": 820, "pairs": 9473, "self-caused pairs": 2784}
    return make_corpus_study("convecpe", paper)
