"""Trains a study's runs, then writes its record, tables and figures."""

import re
from collections.abc import Sequence
from pathlib import Path

from ml_collections import ConfigDict
from tqdm.auto import tqdm

from ecpec_jax import runtime
from ecpec_jax.errors import EcpecError
from ecpec_jax.reports import cases, plots, study_tables, tables
from ecpec_jax.studies.definition import Run, expand, folder_name
from ecpec_jax.studies.record import make_record
from ecpec_jax.training import folder
from ecpec_jax.training.run import train_and_evaluate


def _share(runs: list[Run], worker: str | None) -> list[Run]:
    """A worker's runs. Those with one first step go to one worker."""
    match = re.fullmatch(r"(\d+)/(\d+)", worker or "1/1")
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise EcpecError(f"--worker is {worker!r}; write K/N with K from 1 to N, such as 2/8")
    groups = list(dict.fromkeys(folder_name(run.first_step) for run in runs))
    mine = set(groups[int(match[1]) - 1 :: int(match[2])])
    return [run for run in runs if folder_name(run.first_step) in mine]


def _train(run: Run, pool: Path) -> None:
    config = ConfigDict(run.config.to_dict())
    if config.step2.name != "none" and not (config.train.reuse_step1 or config.train.start_from):
        first = pool / folder_name(run.first_step)
        train_and_evaluate(run.first_step, first, quiet=True)
        config.train.reuse_step1 = str(first)
    train_and_evaluate(config, pool / folder_name(run.config), quiet=True)


def run_study(study: ConfigDict, name: str, workdir: str | Path, worker: str | None = None, train: bool = True) -> str:
    """Trains what is not yet in `workdir`. Once every run is there, writes `<name>.json`, its tables and figures.

    Without `train`, it writes them from the runs that are finished.
    """
    runs, workdir = expand(study), Path(workdir).expanduser()
    pool = workdir / "runs"
    with tqdm(_share(runs, worker) * train, desc=name, unit="run", disable=not (train and runtime.is_leader())) as bar:
        for run in bar:
            bar.set_postfix_str(run.row.name)
            _train(run, pool)
    folders = [pool / folder_name(run.config) for run in runs]
    finished = [(run, path) for run, path in zip(runs, folders, strict=True) if (path / "results.json").exists()]
    if train and (missing := len(runs) - len(finished)):
        return (
            f"{missing} of {len(runs)} runs are other workers'. Once they are here, the same command writes the tables."
        )
    if not finished:
        raise EcpecError(f"{pool} holds no finished run of {name}")
    record = make_record(study, runs, finished)
    text = tables.markdown(study_tables.grid(record))
    if runtime.is_leader():
        folder.write_json(workdir / f"{name}.json", record)
        tables.write_tables(workdir / name, study.title, study_tables.grid(record))
        plots.save(plots.study_plot(record), workdir / f"{name}.png")
        text += _write_cases(study, finished, workdir / name)
    return text


def _write_cases(study: ConfigDict, finished: Sequence[tuple[Run, Path]], stem: Path) -> str:
    """Each case as the first run of each row that has it in its test split predicts it. Gives any table of them."""
    tabled = []
    for case in study.cases:
        systems = {}
        for row in filter(lambda row: any(run.row is row for run, _ in finished), study.rows):
            paths = [path for run, path in finished if run.row is row]
            systems[study_tables.label(row.name, row.x)] = cases.find_conversation(paths, case.conversation)
        if case.kind == "table":
            tabled.append(systems)
        else:
            name = re.sub(r"[^\w.-]", "_", case.conversation)
            plots.save(cases.draw(case.kind, systems, case.turns), Path(f"{stem}-{case.kind}-{name}.png"))
    if not tabled:
        return ""
    tables.write_tables(Path(f"{stem}-cases"), study.title, cases.grid(tabled))
    return "\n\n" + tables.markdown(cases.grid(tabled))
