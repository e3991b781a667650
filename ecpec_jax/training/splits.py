"""The data that a config names: one corpus, several together, or the user's own files."""

from dataclasses import dataclass, replace
from pathlib import Path

from ml_collections import ConfigDict

from ecpec_jax.data.corpora import CORPORA, hold_out, load_corpus
from ecpec_jax.data.download import sha256_of
from ecpec_jax.data.reading import read
from ecpec_jax.data.record import EMOTIONAL, Conversation
from ecpec_jax.errors import EcpecError
from ecpec_jax.evaluation.labels import canonical_label
from ecpec_jax.text.scripts import common_scripts

MAX_LABELS = 100  # more are a wrong column, not a label set


@dataclass(frozen=True)
class Data:
    train: list[Conversation]
    valid: list[Conversation]
    test: list[Conversation]  # empty when the user gives none
    checksums: dict[str, str]
    credits: list[str]
    corpora: list[str]  # with several, each conversation's id starts with "<corpus>/"

    @property
    def labels(self) -> list[str]:
        found = {turn.emotion or EMOTIONAL for each in self.train for turn in each.utterances if turn.is_emotional}
        return sorted(found)

    @property
    def scripts(self) -> list[str]:
        return common_scripts(turn.text for each in self.train for turn in each.utterances)


def load_data(config: ConfigDict) -> Data:
    data = _own_files(config) if config.data.train else _corpora(config)
    if 0 < config.data.valid_limit < len(data.valid):  # evenly spaced, so that each of several corpora has its share
        limit = config.data.valid_limit
        return replace(data, valid=[data.valid[number * len(data.valid) // limit] for number in range(limit)])
    return data


def _corpora(config: ConfigDict) -> Data:
    if config.data.valid or config.data.test:
        raise EcpecError("data.valid and data.test go with data.train; to try a model on a file, use ecpec predict")
    names = list(dict.fromkeys(config.data.corpus.lower().replace(",", "+").replace(" ", "").split("+")))
    corpora = [load_corpus(name, config.data.fold, config.seed) for name in names]
    if len({CORPORA[name].language for name in names}) > 1:
        raise EcpecError(f"data.corpus is {config.data.corpus}: corpora that train together need one language")

    def joined(split: str) -> list[Conversation]:
        if len(names) == 1:
            return getattr(corpora[0], split)
        return [
            _merged(each, name) for name, corpus in zip(names, corpora, strict=True) for each in getattr(corpus, split)
        ]

    checksums = {file: checksum for corpus in corpora for file, checksum in corpus.checksums.items()}
    return Data(joined("train"), joined("valid"), joined("test"), checksums, [each.credit for each in corpora], names)


def _merged(conversation: Conversation, corpus: str) -> Conversation:
    """With an id and labels that can stand beside those of other corpora."""
    turns = tuple(
        replace(turn, emotion=turn.emotion and canonical_label(turn.emotion)) for turn in conversation.utterances
    )
    return replace(conversation, id=f"{corpus}/{conversation.id}", utterances=turns)


def _own_files(config: ConfigDict) -> Data:
    paths = {split: config.data[split] for split in ("train", "valid", "test") if config.data[split]}
    parts = {split: _labelled(path) for split, path in paths.items()}
    if "valid" not in parts:
        # The tenth comes from the conversations with pairs: one without any could not choose an epoch.
        held = {each.id for each in hold_out([each for each in parts["train"] if each.links], config.seed)[1]}
        parts["valid"] = [each for each in parts["train"] if each.id in held]
        parts["train"] = [each for each in parts["train"] if each.id not in held]
    checksums = {f"{split}/{Path(path).name}": sha256_of(Path(path).expanduser()) for split, path in paths.items()}
    data = Data(parts["train"], parts["valid"], parts.get("test", []), checksums, [], [])
    if len(data.labels) > MAX_LABELS:
        raise EcpecError(f"{paths['train']} has {len(data.labels):,} emotion labels; the limit is {MAX_LABELS}")
    return data


def _labelled(path: str) -> list[Conversation]:
    if path == "-":
        raise EcpecError("training reads files, not standard input, so that a stopped run can go on")
    conversations = [each for each in read(Path(path)) if len(each)]
    if not any(each.links for each in conversations):
        raise EcpecError(f"{path} has no emotion-cause pairs: training needs its emotion and causes columns filled in")
    return conversations
