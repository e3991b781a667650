"""The same encoder in ONNX Runtime, with all its graph optimisations."""

import warnings

import numpy as np
import onnxruntime
import torch

from benchmarks.job import Job, Measurement
from benchmarks.peers import device
from benchmarks.peers.encoder import LastLayers, measure_encoder

_INPUTS = ("ids", "mask")


def _path(job: Job) -> str:
    return str(job.scratch / "encoder.onnx")


def export(job: Job) -> None:
    """In a process of its own, so that exporting does not count in the peer's memory."""
    reference = job.take("reference")
    encoder = LastLayers(reference.settings, reference.weights, "eager")
    outputs = [f"layer_{number}" for number in range(encoder.kept)]
    with warnings.catch_warnings(action="ignore"):  # of tracing, whose result is held to our outputs
        torch.onnx.export(
            encoder,
            (torch.full((2, 8), 5), torch.ones(2, 8, dtype=torch.bool)),
            _path(job),
            input_names=list(_INPUTS),
            output_names=outputs,
            dynamic_axes={name: {0: "sequences", 1: "tokens"} for name in (*_INPUTS, *outputs)},
            opset_version=17,
            dynamo=False,
        )


def predict(job: Job) -> Measurement:
    device.configure()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    torch.set_num_threads(1)  # it only pools here, and its idle threads would spin beside ONNX Runtime's
    on_gpu = device.ON_GPU and "CUDAExecutionProvider" in onnxruntime.get_available_providers()
    providers = ["CUDAExecutionProvider"] * on_gpu + ["CPUExecutionProvider"]
    session = onnxruntime.InferenceSession(_path(job), options, providers)

    def encode(*arrays: np.ndarray) -> list[torch.Tensor]:
        return [torch.from_numpy(each) for each in session.run(None, dict(zip(_INPUTS, arrays, strict=True)))]

    measured = measure_encoder(job, job.take("reference"), encode, "float32")
    measured.device_peak_bytes = None  # PyTorch's counter does not see ONNX Runtime's memory
    if device.ON_GPU and session.get_providers()[0] == "CPUExecutionProvider":
        measured.note = "on the CPU: install onnxruntime-gpu"
    return measured
