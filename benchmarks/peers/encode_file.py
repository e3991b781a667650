"""The least that a `transformers` script does for a transcript: load the encoder, and encode each line."""

import sys
from pathlib import Path

import torch
from transformers import AutoModel, AutoTokenizer

if __name__ == "__main__":
    name, transcript = sys.argv[1:]
    device = "cuda" if torch.cuda.is_available() else "cpu"
    tokenizer = AutoTokenizer.from_pretrained(name, local_files_only=True)
    encoder = AutoModel.from_pretrained(name, local_files_only=True, add_pooling_layer=False).to(device)
    turns = tokenizer(Path(transcript).read_text(encoding="utf-8").splitlines(), padding=True, return_tensors="pt")
    with torch.inference_mode():
        print(encoder(**turns.to(device)).last_hidden_state.mean().item())
