"""What a study's config says, and the runs that it stands for."""

import dataclasses
import hashlib
import json
from collections.abc import Iterable, Mapping
from typing import Any, Literal, NamedTuple

from ml_collections import ConfigDict

from ecpec_jax.config import check_config, flatten, load_config, override, to_json
from ecpec_jax.errors import EcpecError
from ecpec_jax.reports.study_tables import MEASURES


@dataclasses.dataclass(frozen=True)
class Row:
    name: str
    config: str | None  # a config file, or a packaged config's name; None: the row only quotes `paper`
    overrides: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    paper: float | None = None  # the published figure, to show beside ours
    x: float | None = None  # in a sweep, the value that is varied; rows of one name make one curve
    corpus: str | None = None  # of a run on several corpora, the one to show, with its own validation threshold
    column: str | None = None  # rows of one name make one line of the table, each in its column
    unfiltered: bool = False  # score the pairs of every emotion with every cause, before any filter
    short: Mapping[str, Any] = dataclasses.field(default_factory=dict)  # as in `make_study`, for this row


class Case(NamedTuple):
    """A test conversation, to be shown as each row predicts it."""

    conversation: str  # its id
    kind: Literal["arrows", "map", "table"] = "arrows"
    turns: tuple[int, int] | None = None  # the first and last to show


def make_study(
    title: str,
    rows: Iterable[Row],
    *,
    seeds: Iterable[int] = (0,),
    folds: Iterable[int] = range(1, 11),
    measure: str = "pair",
    split: str = "test",
    overrides: Mapping[str, Any] | None = None,
    short: Mapping[str, Any] | None = None,
    x_label: str = "",
    cases: Iterable[Case] = (),
) -> ConfigDict:
    """A config that `launch.py` and `run_study` take.

    Args:
        folds: apply to ecpe_zh alone.
        measure: the F1 of "pair" or "cause", or "turns" for the mean F1 of emotions and causes.
        split: "valid" for a study that chooses settings.
        overrides: go to every row.
        short: a cheaper protocol, for `--config.short=true`: further overrides, and fewer "seeds" or "folds".
        x_label: what a sweep varies.
    """
    study = {"title": title, "seeds": tuple(seeds), "folds": tuple(folds), "measure": measure, "split": split}
    study |= {"x_label": x_label, "cases": tuple(cases), "overrides": tuple((overrides or {}).items())}
    rows = (dataclasses.replace(row, short={**(short or {}), **row.short}) for row in rows)
    return ConfigDict({**study, "short": False, "rows": tuple(rows)})


class Run(NamedTuple):
    row: Row
    config: ConfigDict
    first_step: ConfigDict  # the same without step 2: the runs that share it train it once


def folder_name(config: ConfigDict) -> str:
    """It stands for the whole config, so that studies in one folder share the runs they have alike."""
    settings = {key: value for key, value in flatten(to_json(config)) if key != "train.checkpoint_seconds"}
    digest = hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:10]
    return f"{config.model.name}-{config.step2.name}-seed{config.seed}-fold{config.data.fold}-{digest}"


def shortcuts(study: ConfigDict, row: Row) -> dict[str, Any]:
    """The row's overrides under the short protocol, but for those that the user has set."""
    taken = {"seeds", "folds", *dict(study.overrides)}
    return {key: value for key, value in row.short.items() if study.short and key not in taken}


def expand(study: ConfigDict) -> list[Run]:
    if study.measure not in MEASURES or study.split not in ("valid", "test"):
        raise EcpecError(f"a study's measure is one of {', '.join(MEASURES)}, and its split is valid or test")
    for key, own in (("seed", "seeds"), ("data.fold", "folds")):
        if key in dict(study.overrides):
            raise EcpecError(f"a study sets {key} itself: use --config.{own}={dict(study.overrides)[key]}")
    return [run for row in study.rows if row.config for run in _runs_of(study, row, row.config)]


def _runs_of(study: ConfigDict, row: Row, name: str) -> Iterable[Run]:
    def chosen(key: str) -> list[int]:
        fewer = [each for each in study[key] if study.short and each in row.short.get(key, ())]
        return fewer or study[key]

    overrides = {**dict(study.overrides), **row.overrides, **shortcuts(study, row)}
    data = load_config(name, overrides).data
    for seed in chosen("seeds"):
        for fold in chosen("folds") if data.corpus == "ecpe_zh" and not data.train else (data.fold,):
            config, first = (load_config(name, {**overrides, "seed": seed, "data.fold": fold}) for _ in range(2))
            check_config(config)
            yield Run(row, config, override(first, {"step2.name": "none"}))
