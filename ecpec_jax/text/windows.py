"""Runs of consecutive turns, each behind its speaker's letter, as the sequences that an encoder reads."""

import string
from collections.abc import Sequence

import numpy as np
import tokenizers

from ecpec_jax.batching.examples import Text
from ecpec_jax.data.record import Conversation, Utterance
from ecpec_jax.text.normalise import normalise


def _spell(turn: Utterance) -> str:
    text = normalise(turn.text)
    if not turn.speaker and (not text or text[-1].isalnum()):
        text += "," if text.isascii() else "，"  # without a speaker's letter, nothing else marks where a turn ends
    return f" {text}" if text else ""


class Windows:
    """Cuts conversations into sequences of at most `width` tokens. Every token of every turn is in one.

    A sequence after the first opens with up to `context` tokens of the turns before it. These are read and not pooled.
    Speakers get letters in the order in which they speak in each sequence, so their names play no part.
    """

    def __init__(self, tokenizer: tokenizers.Tokenizer, width: int, context: int) -> None:
        self._tokenizer = tokenizer
        self._opening, self._closing = tokenizer.encode("").ids
        self._letters = self._encode([f" {letter}:" for letter in string.ascii_uppercase])
        self._letter_length = max(map(len, self._letters))
        self._room = width - 2
        self._context = min(context, self._room // 2)

    def _encode(self, texts: list[str]) -> list[list[int]]:
        return [encoding.ids for encoding in self._tokenizer.encode_batch_fast(texts, add_special_tokens=False)]

    def __call__(self, conversations: Sequence[Conversation]) -> list[Text]:
        encoded = iter(self._encode([_spell(turn) for each in conversations for turn in each.utterances]))
        return [self._cut([(turn, next(encoded)) for turn in each.utterances]) for each in conversations]

    def _cut(self, turns: list[tuple[Utterance, list[int]]]) -> Text:
        longest = self._room - self._letter_length
        parts = [(turn, ids[at : at + longest]) for turn, ids in turns for at in range(0, len(ids) or 1, longest)]
        sizes = [len(ids) + (self._letter_length if turn.speaker else 0) for turn, ids in parts]
        lengths, tokens, owners = [], [], []
        first = 0
        while first < len(parts):
            start, used = first, 0
            while start > 0 and used + sizes[start - 1] <= min(self._context, self._room - sizes[first]):
                start -= 1
                used += sizes[start]
            end = first
            while end < len(parts) and used + sizes[end] <= self._room:
                used += sizes[end]
                end += 1
            letters: dict[str, int] = {}
            sequence, owner = [self._opening], [0]
            for index in range(start, end):
                turn, ids = parts[index]
                if turn.speaker:
                    ids = self._letters[letters.setdefault(turn.speaker, len(letters)) % len(self._letters)] + ids
                sequence += ids
                owner += [turn.turn if index >= first else 0] * len(ids)
            lengths.append(len(sequence) + 1)
            tokens += [*sequence, self._closing]
            owners += [*owner, 0]
            first = end
        return Text(*(np.array(values, np.int32) for values in (lengths, tokens, owners)))
