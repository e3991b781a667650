"""What each part of the unified model is worth, on validation data."""

from ml_collections import ConfigDict

from ecpec_jax import Row, make_study


def get_config() -> ConfigDict:
    rows = [
        Row("unified_fast", "unified_fast"),
        Row("without the cause task", "unified_fast", {"model.cause_weight": 0}),
        Row("last layer only", "unified_fast", {"model.mixed_layers": 1}),
        Row("rows that do not overlap", "unified_fast", {"model.context_tokens": 0}),
        Row("without speakers", "unified_fast", {"model.speakers": False}),
        Row("unified (RoBERTa large)", "unified"),
    ]
    return make_study("Ablations on ecf", rows, seeds=(0, 1, 2), split="valid")
