"""What a twin has, and the loops that train it and predict with it."""

import itertools
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from benchmarks.job import Job, Measurement, Reference
from benchmarks.peers import device, parity
from benchmarks.peers.weights import load_weights
from benchmarks.timing import seconds_of
from ecpec_jax.batching.batch import split_scores
from ecpec_jax.batching.examples import Example, Scores
from ecpec_jax.batching.packing import Layout, deal, fill
from ecpec_jax.feeds.base import Dataset


class Twin(nn.Module):
    """A PyTorch copy of one of our stages, in its default variant."""

    finds_pairs = True

    def __init__(self, settings: dict[str, Any]) -> None:
        super().__init__()
        self.settings = settings
        self.table: Tensor | None = None
        self.precision = "float32"

    def autocast(self) -> torch.autocast:
        return torch.autocast(device.DEVICE.type, torch.bfloat16, enabled=self.precision == "bfloat16")

    def use(self, dataset: Dataset) -> None:
        """Each dataset has its own table of word vectors."""
        self.table = None if dataset.table is None else device.on_device(dataset.table)

    def collate(self, examples: Sequence[Example]) -> Any:
        raise NotImplementedError

    def loss(self, batch: Any) -> Tensor:
        raise NotImplementedError

    def scores(self, batch: Any) -> Scores:
        """Tensors [conversations, turns], and pairs [conversations, turns, band]."""
        raise NotImplementedError


@torch.inference_mode()
def predict(twin: Twin, dataset: Dataset, batch_tokens: int) -> list[Scores]:
    """In batches of conversations of similar length."""
    twin.eval().use(dataset)
    found: dict[int, Scores] = {}
    for indices in fill(dataset.examples, batch_tokens, batch_tokens):
        examples = [dataset.examples[index] for index in indices]
        with twin.autocast():
            tensors = twin.scores(twin.collate(examples))
        scores = Scores(*(None if each is None else device.to_host(each) for each in tensors))
        places = np.array([(row, 0) for row in range(len(examples))])
        found.update(zip(indices, split_scores(scores, Layout(examples, places, None, None)), strict=True))
    return [found[index] for index in range(len(found))]


class Trainer:
    """Fused Adam, with whichever of our clipping, schedule and moving average the settings turn on."""

    def __init__(self, twin: Twin, dataset: Dataset) -> None:
        self.twin, self.dataset, self.settings = twin, dataset, twin.settings
        self.parameters = [weight for weight in twin.parameters() if weight.requires_grad]
        rate, decay = self.settings["learning_rate"], self.settings["weight_decay"]
        self.optimiser = torch.optim.Adam(self.parameters, rate, weight_decay=decay, fused=True)
        self.average = [weight.detach().clone() for weight in self.parameters] if self.settings["average"] else None
        self.steps_an_epoch = -(-len(dataset.examples) // self.settings["batch_size"])
        self._steps = 0

    def batches(self, epoch: int) -> list[Any]:
        """The same conversations together, in the same order, as in our epoch of that number."""
        rng = np.random.default_rng([self.settings["seed"], epoch])
        return [self.twin.collate(each) for each in deal(self.dataset.visit(rng), self.settings["batch_size"], rng)]

    def run_epoch(self, batches: Iterable[Any]) -> float:
        """The mean loss, which is read from the device only at the end."""
        self.twin.train().use(self.dataset)
        return torch.stack([self._step(batch) for batch in batches]).mean().item()

    def choose_precision(self, precisions: Sequence[str], batches: Sequence[Any]) -> None:
        """By timing a sixth of the batches twice in each, which also warms it up."""

        def seconds(precision: str) -> float:
            self.twin.precision = precision
            return min(seconds_of(lambda: self.run_epoch(batches[::6])) for _ in range(2))

        self.twin.precision = min(precisions, key=seconds)

    def _step(self, batch: Any) -> Tensor:
        settings, step = self.settings, self._steps
        self._steps += 1
        if warmup := settings["warmup"]:
            done = (step + 0.5) / (self.steps_an_epoch * settings["epochs"]) % 1
            share = min(done / warmup, (1 - done) / (1 - warmup))
            self.optimiser.param_groups[0]["lr"] = settings["learning_rate"] * share
        self.optimiser.zero_grad()
        with self.twin.autocast():
            loss = self.twin.loss(batch)
        loss.backward()
        if settings["clip_norm"]:
            nn.utils.clip_grad_norm_(self.parameters, settings["clip_norm"], foreach=True)
        self.optimiser.step()
        if self.average:
            span = min(max(settings["average"] * self.steps_an_epoch, 1), 1 + step / 4)
            with torch.no_grad():
                torch._foreach_lerp_(self.average, self.parameters, 1 / span)
        return loss.detach()

    def swap_average(self) -> None:
        """Exchanges the weights with their moving average, if there is one. A second call undoes it."""
        for weight, average in zip(self.parameters, self.average or (), strict=False):
            held = weight.detach().clone()
            weight.detach().copy_(average)
            average.copy_(held)


def measure_epochs(job: Job, twin: Twin, reference: Reference, precisions: Sequence[str]) -> Measurement:
    """In the fastest of `precisions`. Its batches are built and on the device before the clock starts."""
    load_weights(twin, reference.weights)
    trainer = Trainer(twin.to(device.DEVICE), reference.dataset)
    planned = [trainer.batches(epoch) for epoch in range(min(twin.settings["epochs"], 4))]
    twin.eval().use(reference.dataset)
    twin.precision = precisions[0]
    with torch.no_grad(), twin.autocast():
        loss = twin.loss(planned[0][0]).item()
    parity.check_close("loss", loss, reference.expected, parity.tolerance_of(twin.precision, device.ON_GPU))
    trainer.choose_precision(precisions, planned[0])
    epochs = itertools.islice(itertools.cycle(planned), 1, None)
    return device.measure(job, lambda: trainer.run_epoch(next(epochs)), precision=twin.precision)
