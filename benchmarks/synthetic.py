"""Random conversations of about the corpora's sizes, and a random encoder, for a machine with no corpus or hub."""

import itertools
import string
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ecpec_jax.data.record import NEUTRAL, Conversation, Utterance

LABELS = ("anger", "disgust", "fear", "joy", "sadness", "surprise")
_WORDS = ["".join(letters) for letters in itertools.product(string.ascii_lowercase, repeat=3)]
_FULL_SIZE = {"hidden_size": 768, "num_hidden_layers": 12, "num_attention_heads": 12, "intermediate_size": 3072}
_TINY_SIZE = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 2, "intermediate_size": 64}


class Profile(NamedTuple):
    conversations: tuple[int, int, int]  # train, valid, test
    turns: float  # means
    words: float
    emotional: float  # the share of turns


PROFILES = {
    "ecpe_zh": Profile((1576, 175, 195), 15, 6, 0.075),
    "convecpe": Profile((96, 24, 31), 49, 12, 0.77),
    "ecf": Profile((1001, 112, 261), 10, 11, 0.55),
}


def random_conversation(name: str, profile: Profile, rng: np.random.Generator) -> Conversation:
    def around(mean: float) -> int:
        return max(round(rng.gamma(4, mean / 4)), 1)

    turns = []
    for number in range(1, around(profile.turns) + 1):
        text = " ".join(_WORDS[index] for index in rng.zipf(1.2, around(profile.words)) % len(_WORDS))
        emotional = rng.random() < profile.emotional
        causes = {max(number - int(back), 1) for back in rng.poisson(1, 2)} if emotional else ()
        label = LABELS[rng.integers(len(LABELS))] if emotional else NEUTRAL
        turns.append(Utterance(number, text, "AB"[rng.integers(2)], label, tuple(sorted(causes))))
    return Conversation(name, tuple(turns))


def write_encoder(folder: Path, tiny: bool) -> None:
    """RoBERTa with random weights, of the base size unless `tiny`. Each random word is one token."""
    import tokenizers
    import torch
    import transformers

    pieces = ["<s>", "<pad>", "</s>", "<unk>", *string.ascii_letters, *string.punctuation, *_WORDS]
    tokenizer = tokenizers.Tokenizer(
        tokenizers.models.WordLevel({piece: number for number, piece in enumerate(pieces)}, "<unk>")
    )
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    tokenizer.post_processor = tokenizers.processors.RobertaProcessing(("</s>", 2), ("<s>", 0))
    config = transformers.RobertaConfig(
        vocab_size=50265, max_position_embeddings=514, type_vocab_size=1, **(_TINY_SIZE if tiny else _FULL_SIZE)
    )
    torch.manual_seed(0)
    transformers.RobertaModel(config).save_pretrained(folder)
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="<pad>").save_pretrained(folder)
