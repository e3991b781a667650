"""MTNECP's Figure 4: the weights of the three losses, and the radius of the emotion features."""

from ml_collections import ConfigDict

from ecpec_jax import Row, make_study


def get_config() -> ConfigDict:
    sweeps = {
        "λe": ("model.lambda_emotion", (0.2, 1, 2)),
        "λc": ("model.lambda_cause", (0.2, 1, 2)),
        "λr": ("model.lambda_relation", (0, 0.6, 1, 2)),
        "l_w": ("model.emotion_radius", (0, 2, 3, 5)),
    }
    rows = [Row(name, "mtnecp", {key: value}, x=value) for name, (key, values) in sweeps.items() for value in values]
    short = {"seeds": (0,), "folds": (1, 5, 8)}
    return make_study("MTNECP, Figure 4", rows, seeds=(0, 1), overrides={"train.as_published": True}, short=short)
