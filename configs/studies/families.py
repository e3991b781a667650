"""Each family of models on each corpus, with its default settings."""

from ml_collections import ConfigDict

from ecpec_jax import Row, make_study

FAMILIES = {
    "Inter-EC": "inter_ec",
    "MTNECP": "mtnecp",
    "Joint-ECW": "joint_ecw",
    "BERT-Window": "bert_window",
    "unified_fast": "unified_fast",
    "unified": "unified",
}


def get_config() -> ConfigDict:
    rows = []
    for name, config in FAMILIES.items():
        for corpus in ("convecpe", "ecf", "reccon", "ecpe_zh"):
            is_ours = config.startswith("unified")
            # The papers' studies score as published too, so with the same key this one shares their runs.
            overrides = {"data.corpus": corpus, "train.as_published": not is_ours}
            short: dict = {"seeds": (0,)} if corpus == "ecpe_zh" else {}
            if config == "bert_window":
                short = {"seeds": (0,), "folds": (1,), "train.epochs": 1}
            elif (config, corpus) == ("joint_ecw", "ecpe_zh"):
                short["train.decay_steps"] = 0
            elif (config, corpus) == ("unified", "ecpe_zh"):
                short |= {"folds": (1, 5, 8), "train.epochs": 3, "train.batch_size": 8}
            rows.append(Row(name, config, overrides, column=corpus, short=short))
    return make_study("Every family on every corpus", rows, seeds=(0, 1, 2))
