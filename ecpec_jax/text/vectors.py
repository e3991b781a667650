"""Static word vectors: read from a GloVe or word2vec text file, or derived from an encoder's input embeddings."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import safetensors.numpy
import tokenizers

from ecpec_jax.errors import EcpecError
from ecpec_jax.text.hub import Pretrained

DEFAULT_SOURCES = {"en": "google-bert/bert-base-uncased", "zh": "google-bert/bert-base-chinese"}


class WordVectors:
    """A word's vector is made from those of its pieces, so a word that training never saw has one too."""

    def __init__(self, source: str, tokenizer: tokenizers.Tokenizer, table: np.ndarray) -> None:
        self.source, self.tokenizer, self.table = source, tokenizer, table.astype(np.float16)
        tokenizer.encode_special_tokens = True

    def __call__(self, words: Sequence[str]) -> np.ndarray:
        """[words, size]. The sum over pieces is divided by the root of their number, which keeps lengths alike."""
        pieces = [encoding.ids for encoding in self.tokenizer.encode_batch_fast(words, add_special_tokens=False)]
        counts = np.array([len(ids) for ids in pieces], int)
        vectors = np.zeros((len(words), self.table.shape[1]), np.float32)
        if counts.any():
            rows = self.table[[piece for ids in pieces for piece in ids]].astype(np.float32)
            known = counts > 0
            sums = np.add.reduceat(rows, (np.cumsum(counts) - counts)[known])
            vectors[known] = sums / np.sqrt(counts[known])[:, None]
        return vectors

    def save(self, path: Path) -> None:
        tokenizer = np.frombuffer(self.tokenizer.to_str().encode(), np.uint8)
        safetensors.numpy.save_file({"table": self.table, "tokenizer": tokenizer}, path, {"source": self.source})

    @classmethod
    def load(cls, path: Path) -> "WordVectors":
        with safetensors.safe_open(path, "numpy") as file:
            tokenizer = tokenizers.Tokenizer.from_buffer(file.get_tensor("tokenizer").tobytes())
            return cls(file.metadata()["source"], tokenizer, file.get_tensor("table"))


def derive_vectors(name: str, size: int, scale: float, cache: Path) -> WordVectors:
    """The principal components of an encoder's piece embeddings, with a standard deviation of `scale`."""
    encoder = Pretrained(name)
    path = cache / f"{encoder.fingerprint[:32]}-{size}.npy"
    if not path.exists():
        embeddings = encoder.embeddings()["words"]
        embeddings = embeddings - embeddings.mean(axis=0)
        embeddings /= np.maximum(np.linalg.norm(embeddings, axis=1, keepdims=True), 1e-9)
        _, axes = np.linalg.eigh((embeddings.T @ embeddings).astype(np.float64))
        table = embeddings @ axes[:, ::-1][:, :size].astype(np.float32)
        partial = path.with_suffix(f".{os.getpid()}.npy")
        np.save(partial, table / table.std())
        partial.replace(path)
    return WordVectors(f"derived from {name}", encoder.tokenizer, scale * np.load(path))


def read_vectors(path: Path) -> WordVectors:
    """A line a word: the word, then its numbers. word2vec's first line, of two counts, is passed over."""
    numbers: dict[str, int] = {}
    rows: list[np.ndarray] = []
    with path.open(encoding="utf-8-sig", errors="replace", newline="\n") as file:
        for line_number, line in enumerate(file, 1):
            fields = line.rstrip("\r\n\t ").replace("\t", " ").split(" ")
            if fields == [""] or (not rows and len(fields) == 2 and all(map(str.isdigit, fields))):
                continue
            size = len(rows[0]) if rows else len(fields) - 1
            try:
                row = np.array(fields[-size:], np.float16)
            except ValueError:
                row = np.array([np.nan])
            if not 0 < size < len(fields) or not np.isfinite(row).all():
                expected = f"{size} numbers" if rows else "its numbers"
                raise EcpecError(f"{path}, line {line_number}: expected a word and {expected}, as GloVe's text has")
            word = " ".join(fields[:-size])
            # Words are looked up in lower case, and a file's own lower-case entry wins over a cased one.
            if word.islower() or word.lower() not in numbers:
                numbers[word.lower()] = len(rows)
            rows.append(row)
    if not rows:
        raise EcpecError(f"{path}: no word vectors in it")
    # An unknown word is spelled with the longest known words in it, or else gets the mean vector.
    vocabulary = {word: index for index, word in enumerate(numbers)}
    table = np.stack([rows[row] for row in numbers.values()])
    model = tokenizers.models.WordPiece({**vocabulary, " ": len(table)}, unk_token=" ", continuing_subword_prefix="")
    return WordVectors(path.name, tokenizers.Tokenizer(model), np.vstack([table, table.mean(0, dtype=np.float32)]))
