"""The published corpora and the packaged sample: their credit, files and splits."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ecpec_jax.data.checksums import CHECKSUMS
from ecpec_jax.data.download import fetch, sha256_of
from ecpec_jax.data.reading import read
from ecpec_jax.data.record import Conversation
from ecpec_jax.errors import EcpecError

FOLDS = range(1, 11)  # of ecpe_zh; the other corpora have one fixed split
_SPLITS = ("train", "valid", "test")
_SAMPLE = Path(__file__).with_name("sample.jsonl")
_GITHUB = "https://raw.githubusercontent.com"
_RESEARCH_ONLY = "for research only"


@dataclass(frozen=True)
class Corpus:
    credit: str
    terms: str
    language: str
    url: str = ""  # of the folder, at a pinned commit
    files: tuple[str, ...] = ()  # train, valid, test


@dataclass(frozen=True)
class Splits:
    train: list[Conversation]
    valid: list[Conversation]
    test: list[Conversation]
    checksums: dict[str, str]  # file -> SHA-256
    credit: str  # one line, with the terms


CORPORA = {
    "ecpe_zh": Corpus(
        "Xia and Ding 2019, on Gui et al. 2016",
        _RESEARCH_ONLY,
        "zh",
        f"{_GITHUB}/NUSTM/ECPE/c4cf99359c5b5f0726d712e5843f47c96683c020/data_combine",
    ),
    "convecpe": Corpus(
        "Li, Li, Pandelea, Ge, Zhu and Cambria 2022, on IEMOCAP (Busso et al. 2008)",
        _RESEARCH_ONLY,
        "en",
        f"{_GITHUB}/JaehyeokLee-119/Lightning_PRG-MoE/d69b625cf306bbf9123fd4fa9e918462d83cc9a1/data/data_ConvECPE",
        tuple(f"ConvECPE_fold_0_{split}.json" for split in _SPLITS),
    ),
    "ecf": Corpus(
        "Wang, Ding, Xia, Li and Yu 2023, on MELD",
        _RESEARCH_ONLY,
        "en",
        f"{_GITHUB}/NUSTM/MECPE/359c97c74416aecd6b9e62738db10a37b4aa0104/data",
        ("train.txt", "dev.txt", "test.txt"),
    ),
    "reccon": Corpus(
        "Poria et al. 2021, on DailyDialog",
        _RESEARCH_ONLY,
        "en",
        f"{_GITHUB}/declare-lab/RECCON/579ea8a726f6705f7a3a02f7535b8f5595ec35aa/data/original_annotation",
        tuple(f"dailydialog_{split}.json" for split in _SPLITS),
    ),
    "sample": Corpus(
        "model-written and model-labelled for this package",
        "MIT licence, for trying the tool and never a source of reported scores",
        "en",
    ),
}


def load_corpus(name: str, fold: int = 1, seed: int = 0) -> Splits:
    """A corpus's splits. `fold` and `seed` matter only for ecpe_zh, which has folds and no validation split."""
    corpus = _corpus(name)
    if name == "sample":
        whole = whole_corpus(name)
        train, valid, test = ([item for item in whole if item.extra["split"] == split] for split in _SPLITS)
        checksums = {_SAMPLE.name: sha256_of(_SAMPLE)}
    elif name == "ecpe_zh":
        if fold not in FOLDS:
            raise EcpecError(f"data.fold is {fold}, but ecpe_zh has folds {FOLDS[0]} to {FOLDS[-1]}")
        parts, checksums = _read_files(name, [f"fold{number}_test.txt" for number in FOLDS])
        test = parts.pop(fold - 1)
        train, valid = hold_out([document for part in parts for document in part], seed)
    else:
        (train, valid, test), checksums = _read_files(name, corpus.files)
    return Splits(train, valid, test, checksums, f"{name}: {corpus.credit}; {corpus.terms}")


def whole_corpus(name: str) -> list[Conversation]:
    corpus = _corpus(name)
    if name == "sample":
        return list(read(_SAMPLE, encoding="utf-8"))
    parts, _ = _read_files(name, ["all_data_pair.txt"] if name == "ecpe_zh" else corpus.files)
    return [conversation for part in parts for conversation in part]


def hold_out(conversations: Sequence[Conversation], seed: int) -> tuple[list[Conversation], list[Conversation]]:
    """(train, valid), with a seeded tenth, and at least one, in valid. Both keep their order."""
    if len(conversations) < 2:
        raise EcpecError("training needs at least two conversations, to hold one out: add more, or give data.valid")
    held = set(random.Random(seed).sample(range(len(conversations)), max(1, len(conversations) // 10)))
    train = [conversation for index, conversation in enumerate(conversations) if index not in held]
    return train, [conversations[index] for index in sorted(held)]


def _corpus(name: str) -> Corpus:
    if name not in CORPORA:
        raise EcpecError(f"unknown corpus {name!r}: choose from {', '.join(CORPORA)}")
    return CORPORA[name]


def _read_files(name: str, files: Sequence[str]) -> tuple[list[list[Conversation]], dict[str, str]]:
    parts, checksums = [], {}
    for file in files:
        relative_path = f"{name}/{file}"
        checksums[relative_path] = CHECKSUMS[relative_path]
        path = fetch(relative_path, f"{CORPORA[name].url}/{file}", checksums[relative_path])
        parts.append(list(read(path, encoding="utf-8")))
    return parts, checksums
