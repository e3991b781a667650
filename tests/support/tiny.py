"""A tiny language, a random encoder for it, and conversations in it. Nothing here imports JAX."""

import json
import string

import numpy as np
import safetensors.numpy
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

from ecpec_jax.data.record import Conversation, Utterance

FEELINGS = {"anger": "furious", "joy": "delighted"}
EVENTS = ("lost", "won", "broke", "found")
FILLERS = ("the", "bag", "train", "today", "we", "it", "is", "here", "not", "do", "know", "well")
WORDS = (*FEELINGS.values(), *EVENTS, *FILLERS)


def _tokenizer():
    characters = string.ascii_lowercase + string.digits
    special = ["[PAD]", "[UNK]", "[CLS]", "[SEP]"]
    pieces = [*special, *WORDS, *characters, *string.punctuation, *(f"##{each}" for each in characters)]
    tokenizer = Tokenizer(models.WordPiece({piece: n for n, piece in enumerate(pieces)}, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    tokenizer.add_special_tokens(special)
    return tokenizer


def write_encoder(folder, seed=0):
    """A two-layer BERT with random weights, laid out as on the hub."""
    rng, tokenizer, size = np.random.default_rng(seed), _tokenizer(), 16
    tables = {"word": tokenizer.get_vocab_size(), "position": 64, "token_type": 2}
    weights = {f"embeddings.{name}_embeddings.weight": rng.normal(0, 1, (n, size)) for name, n in tables.items()}
    weights["embeddings.word_embeddings.weight"] *= 3
    dense = ("attention.self.query", "attention.self.key", "attention.self.value", "attention.output.dense")
    norms = ["embeddings"]
    for stem in ("encoder.layer.0", "encoder.layer.1"):
        for name in (*dense, "intermediate.dense", "output.dense"):
            weights[f"{stem}.{name}.weight"] = rng.normal(0, 0.15, (size, size))
            weights[f"{stem}.{name}.bias"] = rng.normal(0, 0.1, size)
        norms += [f"{stem}.attention.output", f"{stem}.output"]
    for name in norms:
        weights[f"{name}.LayerNorm.weight"] = rng.normal(1, 0.1, size)
        weights[f"{name}.LayerNorm.bias"] = rng.normal(0, 0.1, size)
    config = {
        "model_type": "bert",
        "hidden_act": "gelu",
        "vocab_size": tables["word"],
        "max_position_embeddings": tables["position"],
        "type_vocab_size": tables["token_type"],
        "hidden_size": size,
        "intermediate_size": size,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
    }
    folder.mkdir(exist_ok=True)
    (folder / "config.json").write_text(json.dumps(config))
    safetensors.numpy.save_file({k: v.astype(np.float32) for k, v in weights.items()}, folder / "model.safetensors")
    tokenizer.save(str(folder / "tokenizer.json"))
    return folder


def conversation(name, *turns, speakers=("Ann", "Bob")):
    """A turn is a text, or (text, emotion, cause, ...). The speakers take turns."""
    utterances = []
    for number, turn in enumerate(turns):
        text, emotion, *causes = (turn, "neutral") if isinstance(turn, str) else turn
        utterances.append(Utterance(number + 1, text, speakers[number % len(speakers)], emotion, tuple(causes)))
    return Conversation(name, tuple(utterances))


def random_conversation(rng, length, name="random", longest_turn=7):
    """Words and labels with no pattern: several emotions, and causes at any distance."""
    turns = []
    for _ in range(length):
        text = " ".join(rng.choice(WORDS, rng.integers(1, longest_turn + 1)))
        causes = sorted(set(rng.integers(1, length + 1, rng.integers(4)).tolist()))
        turns.append((text, str(rng.choice(list(FEELINGS))), *causes) if rng.random() < 0.6 else text)
    return conversation(name, *turns)


def learnable(count, seed):
    """Conversations of four turns, in which the turn with a feeling is caused by the one with an event."""
    rng, made = np.random.default_rng(seed), []
    for number in range(count):
        turns = [" ".join(rng.choice(FILLERS, 2)) for _ in range(4)]
        cause, label = int(rng.integers(3)), list(FEELINGS)[number % 2]
        turns[cause] = f"{rng.choice(FILLERS)} {rng.choice(EVENTS)}"
        turns[cause + 1] = (f"{rng.choice(FILLERS)} {FEELINGS[label]}", label, cause + 1)
        made.append(conversation(f"{seed}-{number}", *turns))
    return made
