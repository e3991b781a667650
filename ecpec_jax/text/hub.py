"""Pretrained BERT- and RoBERTa-family encoders, from the Hugging Face hub or a local folder."""

import functools
import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import tokenizers

from ecpec_jax.errors import EcpecError

DEFAULT_ENCODERS = {
    "base": {"en": "FacebookAI/roberta-base", "zh": "google-bert/bert-base-chinese"},
    "large": {"en": "FacebookAI/roberta-large", "zh": "google-bert/bert-base-chinese"},
}
_FAMILIES = ("bert", "roberta", "xlm-roberta")
_OLD_NAMES = {"gamma": "weight", "beta": "bias"}
_DENSE = {"attention_output": "attention.output.dense", "expand": "intermediate.dense", "contract": "output.dense"}


def _fetch(name: str, file: str) -> Path:
    if Path(name).is_dir():
        if not (Path(name) / file).is_file():
            raise EcpecError(f"{name}: the encoder's folder has no {file}")
        return Path(name) / file
    import huggingface_hub

    try:
        cached = huggingface_hub.try_to_load_from_cache(name, file)  # never asks the network
        return Path(cached if isinstance(cached, str) else huggingface_hub.hf_hub_download(name, file))
    except Exception as error:  # the client raises its HTTP library's errors as well as its own
        reason = str(error).strip().partition("\n")[0]
        raise EcpecError(
            f"cannot get {file} of the encoder {name!r}, which is no local folder, from huggingface.co: {reason}"
        ) from error


class Pretrained:
    """An encoder's files. Weights are read as they are asked for, under the names of `layers.transformer`."""

    def __init__(self, name: str) -> None:
        self.name = str(Path(name).resolve()) if Path(name).is_dir() else name
        try:
            self.config = json.loads(_fetch(name, "config.json").read_bytes())
        except ValueError as error:
            raise EcpecError(f"{name}: config.json is not JSON: {error}") from error
        supported = {"model_type": _FAMILIES, "hidden_act": ("gelu",), "position_embedding_type": ("absolute", None)}
        for key, values in supported.items():
            if self.config.get(key) not in values:
                raise EcpecError(
                    f"{name}: {key} {self.config.get(key)!r} is not supported; use a BERT or RoBERTa encoder"
                )

    @property
    def architecture(self) -> dict[str, Any]:
        """The arguments of `layers.transformer.Architecture`."""
        config = self.config
        return {
            "vocabulary": config["vocab_size"],
            "size": config["hidden_size"],
            "layers": config["num_hidden_layers"],
            "heads": config["num_attention_heads"],
            "feed_forward": config["intermediate_size"],
            "positions": config["max_position_embeddings"],
            "first_position": 0 if config["model_type"] == "bert" else config.get("pad_token_id", 1) + 1,
            "token_kinds": config["type_vocab_size"],
            "epsilon": config.get("layer_norm_eps", 1e-12),
        }

    @functools.cached_property
    def tokenizer(self) -> tokenizers.Tokenizer:
        path = _fetch(self.name, "tokenizer.json")
        try:
            tokenizer = tokenizers.Tokenizer.from_buffer(path.read_bytes())
        except ValueError as error:
            raise EcpecError(f"{path} is damaged ({error}); delete it to fetch it again") from error
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True  # "</s>" in a user's text is text
        return tokenizer

    @functools.cached_property
    def _file(self) -> tuple[Any, dict[str, str]]:
        path = _fetch(self.name, "model.safetensors")
        try:
            file = safetensors.safe_open(path, "numpy")
        except safetensors.SafetensorError as error:
            raise EcpecError(f"{path} is damaged ({error}); delete it to fetch it again") from error
        names = {}
        for key in file.keys():  # noqa: SIM118 (it is no mapping)
            stem, _, last = key.removeprefix("bert.").removeprefix("roberta.").rpartition(".")
            names[f"{stem}.{_OLD_NAMES.get(last, last)}"] = key
        return file, names

    def _key(self, name: str) -> str:
        if name not in self._file[1]:
            raise EcpecError(f"{self.name}: model.safetensors has no weight {name}")
        return self._file[1][name]

    def _tensor(self, name: str) -> np.ndarray:
        return self._file[0].get_tensor(self._key(name)).astype(np.float32, copy=False)

    def _norm(self, name: str) -> dict[str, np.ndarray]:
        return {"scale": self._tensor(f"{name}.LayerNorm.weight"), "bias": self._tensor(f"{name}.LayerNorm.bias")}

    def _dense(self, *names: str) -> dict[str, np.ndarray]:
        def joined(part: str) -> np.ndarray:
            tensors = [self._tensor(f"{name}.{part}") for name in names]
            return np.concatenate(tensors) if len(tensors) > 1 else tensors[0]

        return {"kernel": joined("weight").T, "bias": joined("bias")}

    def embeddings(self) -> dict[str, Any]:
        tables = {"words": "word", "positions": "position", "kinds": "token_type"}
        weights = {ours: self._tensor(f"embeddings.{theirs}_embeddings.weight") for ours, theirs in tables.items()}
        return {**weights, "norm": self._norm("embeddings")}

    def layer(self, number: int) -> dict[str, Any]:
        stem = f"encoder.layer.{number}"
        return {
            "query_key_value": self._dense(*(f"{stem}.attention.self.{part}" for part in ("query", "key", "value"))),
            **{ours: self._dense(f"{stem}.{theirs}") for ours, theirs in _DENSE.items()},
            "attention_norm": self._norm(f"{stem}.attention.output"),
            "output_norm": self._norm(f"{stem}.output"),
        }

    def weights(self) -> dict[str, Any]:
        layers = {f"layer_{number}": self.layer(number) for number in range(self.architecture["layers"])}
        weights = {"embeddings": self.embeddings(), **layers}
        del self._file  # its mapped pages would stay in memory beside the copies
        return weights

    @functools.cached_property
    def fingerprint(self) -> str:
        """A SHA-256 over the start of every weight and a tokenised probe: any training would change it."""
        file, names = self._file
        digest = hashlib.sha256(repr(self.tokenizer.encode("Why can't I go? 我很高兴。").ids).encode())
        for name in sorted(name for name in names if name.startswith(("embeddings.", "encoder."))):
            tensor = file.get_slice(names[name])
            if not name.endswith("_ids"):
                digest.update(tensor[: min(tensor.get_shape()[0], 8)].astype(np.float32).tobytes())
        return digest.hexdigest()
