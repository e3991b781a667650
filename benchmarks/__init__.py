"""Times ecpec_jax against PyTorch, transformers and ONNX Runtime. Run `python -m benchmarks --help`."""
