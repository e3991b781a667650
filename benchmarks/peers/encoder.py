"""`transformers` on the sequences that our unified model reads, as far as each turn's mean token.

The peer is spared our head and our decoding.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
import transformers
from torch import Tensor, nn

from benchmarks.job import Job, Measurement, Reference
from benchmarks.peers import device, parity
from benchmarks.peers.layers import sum_by
from ecpec_jax.data.record import Conversation
from ecpec_jax.text.hub import Pretrained
from ecpec_jax.text.windows import Windows

# With padding. A CPU's kernels are full at this size, and larger batches only add padding.
_BATCH_TOKENS = 16384 if device.ON_GPU else 1024
_FEATURE_ROUNDING = 1e-3  # ours are stored in float16
_ADAPTED = {
    "query_key_value": ("attention.self.query", "attention.self.key", "attention.self.value"),
    "attention_output": ("attention.output.dense",),
    "expand": ("intermediate.dense",),
    "contract": ("output.dense",),
}

Encode = Callable[[np.ndarray, np.ndarray], Sequence[Tensor]]  # ids and mask [sequences, tokens] -> the last layers


class LastLayers(nn.Module):
    """The pretrained encoder with our adapters merged in."""

    def __init__(self, settings: dict[str, Any], adapters: dict[str, Any], attention: str) -> None:
        super().__init__()
        self.kept = settings["mixed_layers"]
        self.model = transformers.AutoModel.from_pretrained(
            settings["encoder"], local_files_only=True, add_pooling_layer=False, attn_implementation=attention
        ).float()
        self.requires_grad_(False).eval()
        for layer_name, layer_adapters in adapters.items():
            layer = self.model.encoder.layer[int(layer_name.removeprefix("layer_"))]
            for name, adapter in layer_adapters.items():
                change = torch.tensor(adapter["up"].T) @ torch.tensor(adapter["down"].T)
                for path, part in zip(_ADAPTED[name], change.chunk(len(_ADAPTED[name])), strict=True):
                    layer.get_submodule(path).weight.add_(part)

    def forward(self, ids: Tensor, mask: Tensor) -> tuple[Tensor, ...]:
        """Both [sequences, tokens] -> each kept layer's [sequences, tokens, size]."""
        # A ready-made mask passes through `transformers` untouched, so an exported graph fits every shape.
        apart = torch.where(mask[:, None, None], 0.0, -1e9).to(self.model.dtype)
        ids = torch.where(mask, ids, self.model.config.pad_token_id)
        states = self.model(ids, apart, token_type_ids=torch.zeros_like(ids), output_hidden_states=True).hidden_states
        return states[-self.kept :]


def _sorted_batches(lengths: np.ndarray) -> Iterator[np.ndarray]:
    waiting = np.argsort(-lengths, kind="stable")
    while len(waiting):
        batch, waiting = np.split(waiting, [max(_BATCH_TOKENS // lengths[waiting[0]], 1)])
        yield batch


@torch.inference_mode()
def _turn_features(encode: Encode, windows: Windows, conversations: Sequence[Conversation]) -> np.ndarray:
    """[turns, kept layers, size]."""
    texts = windows(conversations)
    turns = np.array([len(each) for each in conversations])
    lengths, ids = (np.concatenate([getattr(text, name) for text in texts]) for name in ("lengths", "values"))
    owners = np.concatenate(
        [
            np.where(text.owner, text.owner + before, 0)
            for text, before in zip(texts, turns.cumsum() - turns, strict=True)
        ]
    )
    starts, sums = lengths.cumsum() - lengths, 0
    for batch in _sorted_batches(lengths):
        columns = np.arange(lengths[batch[0]])
        mask = columns < lengths[batch, None]
        index = (starts[batch, None] + columns) * mask
        layers, slots = encode(ids[index].astype(np.int64), mask), torch.from_numpy((owners[index] * mask).ravel())
        slots = slots.to(layers[0].device)
        sums += torch.stack([sum_by(each.flatten(0, 1).float(), slots, turns.sum() + 1) for each in layers], 1)
    return (sums.cpu().numpy() / np.bincount(owners, minlength=len(sums)).clip(1)[:, None, None].astype("f"))[1:]


def measure_encoder(job: Job, reference: Reference, encode: Encode, precision: str) -> Measurement:
    settings, _, conversations, expected = reference
    windows = Windows(Pretrained(settings["encoder"]).tokenizer, settings["row_tokens"], settings["context_tokens"])
    ours, warm_up = np.concatenate(expected).astype(np.float32), _turn_features(encode, windows, conversations)
    tolerance = parity.tolerance_of(precision, device.ON_GPU) + _FEATURE_ROUNDING
    parity.check_close("turn features", warm_up[: len(ours)], ours, tolerance)
    return device.measure(job, lambda: _turn_features(encode, windows, conversations), precision=precision)


def predict(job: Job, precision: str) -> Measurement:
    device.configure()
    reference = job.take("reference")
    encoder = LastLayers(reference.settings, reference.weights, "sdpa").to(device.DEVICE, getattr(torch, precision))
    return measure_encoder(job, reference, lambda *arrays: encoder(*map(device.on_device, arrays)), precision)
