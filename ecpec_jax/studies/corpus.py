"""A study that trains nothing: a corpus's statistics."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ml_collections import ConfigDict

from ecpec_jax.data.corpora import load_corpus, whole_corpus
from ecpec_jax.evaluation.statistics import describe
from ecpec_jax.reports import corpus_tables, plots, tables
from ecpec_jax.training.folder import write_json


def make_corpus_study(corpus: str, paper: Mapping[str, int] | None = None) -> ConfigDict:
    """`paper` has published counts for the whole corpus, by their names in the table."""
    return ConfigDict({"corpus": corpus, "paper": tuple((corpus, *each) for each in (paper or {}).items())})


def run_corpus_study(study: ConfigDict, name: str, workdir: Path) -> str:
    parts = {"all": whole_corpus(study.corpus)}
    if study.corpus != "ecpe_zh":  # which has folds in place of one split
        splits = load_corpus(study.corpus)
        parts |= {"train and valid": splits.train + splits.valid, "test": splits.test}
    record: dict[str, Any] = {
        "title": f"Statistics of {study.corpus}",
        "paper": {count: value for corpus, count, value in study.paper if corpus == study.corpus},
        "statistics": {part: describe(conversations) for part, conversations in parts.items()},
    }
    workdir.mkdir(parents=True, exist_ok=True)
    write_json(workdir / f"{name}.json", record)
    tables.write_tables(workdir / name, record["title"], corpus_tables.grid(record))
    plots.save(plots.corpus_plot(record), workdir / f"{name}.png")
    return tables.markdown(corpus_tables.grid(record))
