"""MTNECP's Table 5: finding the causes alone. The rows of models that we lack are quoted from it."""

from ml_collections import ConfigDict

from ecpec_jax import Row, make_study

GIVEN_THE_EMOTION = {"RB": 52.43, "CB": 38.87, "RB + CB + ML": 55.97, "Multi-kernel": 67.52, "CNN": 60.76}
GIVEN_THE_EMOTION |= {"ConvMS-MemNet": 69.55, "CANN": 72.66, "PAE-DGL": 72.42, "RTHN": 76.77}


def get_config() -> ConfigDict:
    rows = [Row(f"{name}, given the emotion", None, paper=f1) for name, f1 in GIVEN_THE_EMOTION.items()]
    rows += [
        Row("RTHN-APE", None, paper=56.94),
        Row("CANN-E", None, paper=37.97),
        Row("Inter-EC", "inter_ec", {"step2.name": "none"}, paper=65.07),
        Row("MTNECP", "mtnecp", paper=68.44),
    ]
    return make_study(
        "MTNECP, Table 5: causes",
        rows,
        measure="cause",
        seeds=(0, 1),
        overrides={"train.as_published": True},
        short={"seeds": (0,)},
    )
