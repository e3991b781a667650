"""The `ecpec` command. Each subcommand imports what it needs, so only `train` and `predict` wait for JAX."""

import argparse
import collections
import itertools
import json
import logging
import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NoReturn

from ecpec_jax.data.corpora import CORPORA, whole_corpus
from ecpec_jax.data.reading import COLUMN_ROLES, FORMATS, read
from ecpec_jax.data.record import Conversation
from ecpec_jax.errors import EcpecError
from ecpec_jax.evaluation import metrics
from ecpec_jax.evaluation.statistics import describe
from ecpec_jax.reports import output, terminal

log = logging.getLogger("ecpec_jax")

_COMPARISON = "Pair F1 {f1_a:.2f} against {f1_b:.2f}: {difference:+.2f} ({low:+.2f} to {high:+.2f}), p = {p_value:.4f}"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see --help)\n")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="ecpec", description="Finds which turns show an emotion, and which turns caused it.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    reader = _Parser(add_help=False)
    reading = reader.add_argument_group("reading, where a file's name and content do not tell")
    reading.add_argument("--format", choices=FORMATS)
    reading.add_argument("--encoding", help="such as cp1252 or gb18030")
    for role in COLUMN_ROLES:
        reading.add_argument(f"--{role}-column", metavar="NAME")

    def command(name: str, summary: str, reads: bool = True) -> argparse.ArgumentParser:
        parents = [reader] if reads else []
        return commands.add_parser(name, help=summary, description=summary, parents=parents, allow_abbrev=False)

    predict = command("predict", "find the emotions and their causes in transcripts")
    predict.add_argument("files", nargs="+", type=Path, metavar="FILE", help="- is standard input")
    predict.add_argument("--model", metavar="DIR", help="a run folder (default: the shipped English model)")
    predict.add_argument("--output", "-o", type=Path, metavar="OUT", help="a .jsonl, .csv or .html file")
    predict.add_argument("--given-emotions", action="store_true", help="keep the input's emotions; find their causes")
    predict.add_argument("--threshold", type=float, help="the probability that a pair must pass")
    predict.add_argument("--encoder", metavar="DIR", help="a local copy of the model's pretrained encoder")
    predict.add_argument("--precision", choices=("float32", "bfloat16"), help="of the matrix products")

    train = command("train", "train a model and score it, or run a study", reads=False)
    train.epilog = "--config.KEY=VALUE overrides a key of the config, as in --config.train.epochs=3"
    train.add_argument("--config", required=True, help="a config file, or a packaged config's name such as unified")
    train.add_argument("--workdir", type=Path, metavar="DIR", help="the run folder (default: under runs/)")
    train.add_argument("--worker", metavar="K/N", help="do only the K-th of N shares of a study, from 1")
    train.add_argument("--report", action="store_true", help="train nothing: a study's tables from its finished runs")

    score = command("score", "precision, recall and F1 of predictions")
    score.add_argument("gold", type=Path, metavar="GOLD")
    score.add_argument("predicted", type=Path, metavar="PREDICTED")
    score.add_argument("--details", action="store_true", help="also by emotion category and by distance")
    score.add_argument("--interval", action="store_true", help="a 95%% bootstrap interval for pair F1")
    score.add_argument("--compare", type=Path, metavar="OTHER", help="a paired test against other predictions")

    stats = command("stats", "count the conversations, turns and pairs of a file or corpus")
    stats.add_argument("source", metavar="FILE_OR_CORPUS", help=f"the corpora are {', '.join(CORPORA)}")
    for each in (score, stats):
        each.add_argument("--json", action="store_true")

    draw = command("draw", "draw one conversation's pairs, as each of some runs predicts them", reads=False)
    draw.add_argument("sources", nargs="+", type=Path, metavar="RUN", help="a run folder, or a file of predictions")
    draw.add_argument("--output", "-o", type=Path, required=True, metavar="OUT", help="a .png, .svg or .pdf file")
    draw.add_argument("--conversation", metavar="ID", help="default: the first")
    draw.add_argument("--turns", type=int, nargs=2, metavar=("FIRST", "LAST"))
    draw.add_argument("--map", action="store_true", help="a grid of emotion against cause, in place of arrows")

    convert = command("convert", "write a file or corpus as JSONL, CSV or an HTML page")
    convert.add_argument("source", metavar="FILE")
    convert.add_argument("output", type=Path, metavar="OUT")
    return parser


def _read(paths: Sequence[Path], arguments: argparse.Namespace) -> Iterator[Conversation]:
    columns = {role: getattr(arguments, f"{role}_column") for role in COLUMN_ROLES}
    return read(list(paths), columns=columns, format=arguments.format, encoding=arguments.encoding)


def _file_or_corpus(arguments: argparse.Namespace) -> Iterator[Conversation]:
    if arguments.source not in CORPORA or Path(arguments.source).is_file():
        return _read([Path(arguments.source)], arguments)
    corpus = CORPORA[arguments.source]
    log.info("Data: %s; %s", corpus.credit, corpus.terms)
    return iter(whole_corpus(arguments.source))


def _predict(arguments: argparse.Namespace) -> None:
    if arguments.output:
        output.check_suffix(arguments.output)
    conversations = _read(arguments.files, arguments)
    first = next(conversations)  # a bad file is refused before the model loads

    from tqdm import tqdm

    from ecpec_jax import runtime
    from ecpec_jax.predictor import load

    model = load(arguments.model, encoder=arguments.encoder, precision=arguments.precision)
    if model.is_bound:
        log.warning("BOUND: this run reads the input's gold emotions and causes")
    predictions = model.predict(
        itertools.chain([first], conversations), given_emotions=arguments.given_emotions, threshold=arguments.threshold
    )
    if not runtime.is_leader():
        collections.deque(predictions, maxlen=0)  # every host computes, and one writes
    elif arguments.output:
        threshold = arguments.threshold or model.decision(arguments.given_emotions).threshold
        with tqdm(predictions, unit=" conversations", delay=2, smoothing=0) as counted:
            output.write(counted, arguments.output, inputs=arguments.files, threshold=threshold)
        log.info("Wrote %s", arguments.output)
    else:
        for number, conversation in enumerate(predictions):
            print("\n" * bool(number) + terminal.format_conversation(conversation))


def _train(arguments: argparse.Namespace) -> None:
    from ecpec_jax.launcher import launch

    launch(arguments.config, arguments.overrides, arguments.workdir, arguments.worker, arguments.report)


def _score(arguments: argparse.Namespace) -> None:
    # The flags describe the gold file. Predictions are in one of our own forms.
    gold, predicted = list(_read([arguments.gold], arguments)), list(read(arguments.predicted))
    scores = metrics.score(gold, predicted) | (metrics.details(gold, predicted) if arguments.details else {})
    tests, lines = {}, [terminal.format_scores(scores)]
    if arguments.interval or arguments.compare:
        from ecpec_jax.evaluation import significance

        if arguments.interval:
            tests["interval"] = significance.bootstrap_interval(gold, predicted)
            lines.append("Pair F1 {f1:.2f}, 95% interval {low:.2f} to {high:.2f}".format(**tests["interval"]))
        if arguments.compare:
            tests["comparison"] = significance.paired_comparison(gold, predicted, read(arguments.compare))
            lines.append(_COMPARISON.format(**tests["comparison"]))
    print(json.dumps(scores | tests, indent=2) if arguments.json else "\n".join(lines))


def _stats(arguments: argparse.Namespace) -> None:
    statistics = describe(_file_or_corpus(arguments))
    print(json.dumps(statistics, indent=2) if arguments.json else terminal.format_statistics(statistics))


def _draw(arguments: argparse.Namespace) -> None:
    from ecpec_jax.reports import cases, plots

    sources = arguments.sources
    wanted = arguments.conversation or cases.find_conversation(sources[:1], None).id
    systems = {str(source): cases.find_conversation([source], wanted) for source in sources}
    figure = cases.draw("map" if arguments.map else "arrows", systems, arguments.turns)
    plots.save(figure, arguments.output, inputs=list(map(cases.predictions_of, sources)))
    log.info("Wrote %s", arguments.output)


def _convert(arguments: argparse.Namespace) -> None:
    output.write(_file_or_corpus(arguments), arguments.output, inputs=[Path(arguments.source)])
    log.info("Wrote %s", arguments.output)


def _parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = _parser()
    arguments, unknown = parser.parse_known_args(argv)
    arguments.overrides = {}
    while unknown:
        flag, has_value, value = unknown.pop(0).partition("=")
        if arguments.command != "train" or not flag.startswith("--config."):
            parser.error(f"unknown argument {flag}")
        if not has_value:
            value = unknown.pop(0) if unknown and not unknown[0].startswith("--") else "true"
        arguments.overrides[flag.removeprefix("--config.")] = value
    return arguments


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parse(argv)
    log.handlers, log.propagate = [logging.StreamHandler()], False
    log.setLevel(logging.INFO)
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace")  # a console may not have every character
    commands = {run.__name__[1:]: run for run in (_predict, _train, _score, _stats, _draw, _convert)}
    try:
        commands[arguments.command](arguments)
        sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (EcpecError, OSError) as error:
        print(f"ecpec: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print(
            "ecpec: stopped" + "; the same command goes on from here" * (arguments.command == "train"), file=sys.stderr
        )
        return 130
    return 0
