"""One self-contained HTML page of conversations, their emotions and the causes.

The conversations are written as JSON, one data block each, and page.js draws a screenful of them at a time.
"""

import base64
import hashlib
import json
from collections.abc import Iterable
from importlib.resources import files
from string import Template
from typing import Any, TextIO

from ecpec_jax.data.record import EMOTIONAL, NEUTRAL, Conversation, Utterance
from ecpec_jax.errors import EcpecError
from ecpec_jax.evaluation.labels import SYNONYMS

DATA_MARKER = "<!-- data -->\n"


def write_page(conversations: Iterable[Conversation], file: TextIO, *, threshold: float | None = None) -> None:
    """Write the page, holding one conversation at a time. It is pure ASCII, so any text encoding will do.

    The slider starts at `threshold`, or else at the lowest score of a predicted pair. There the page shows exactly
    the pairs in `causes`. Lowering it adds `candidates`, and raising it drops pairs; unscored pairs always show.
    """
    if threshold is not None and not 0 <= threshold <= 1:
        raise EcpecError(f"the threshold must be between 0 and 1, not {threshold}")
    style, script = _asset("page.css"), _asset("page.js")
    page = Template(_asset("page.html")).substitute(
        style=style, style_hash=_policy_hash(style), script=script, script_hash=_policy_hash(script)
    )
    opening, closing = page.split(DATA_MARKER)
    file.write(opening)
    file.write(_data_block("settings", {"threshold": _rounded(threshold), "synonyms": list(SYNONYMS.items())}))
    for conversation in conversations:
        turns = [_turn_data(turn) for turn in conversation.utterances]
        file.write(_data_block("conversation", {"id": conversation.id, "turns": turns}))
    file.write(closing)


def _asset(name: str) -> str:
    return files("ecpec_jax.reports").joinpath(name).read_text(encoding="ascii")


def _policy_hash(source: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()


def _data_block(kind: str, data: dict[str, Any]) -> str:
    # With no "<" left, nothing in a user's text can close the element or open a comment.
    text = json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")
    return f'<script type="application/json" data-{kind}>{text}</script>\n'


def _turn_data(turn: Utterance) -> dict[str, Any]:
    label = EMOTIONAL if turn.emotion in (None, NEUTRAL) else turn.emotion
    data = {
        "speaker": turn.speaker,
        "emotion": label if turn.is_emotional else None,
        "score": _rounded(turn.emotion_score),
        "causes": turn.causes,
        "causeScores": [_rounded(score) for score in turn.cause_scores],
        "candidates": [(cause, name, _rounded(score)) for cause, name, score in turn.candidates],
        "goldEmotion": None if turn.gold_emotion == NEUTRAL else turn.gold_emotion,
        "goldCauses": turn.gold_causes,
    }
    return {"text": turn.text} | {key: value for key, value in data.items() if value not in (None, "", (), [])}


def _rounded(score: float | None) -> float | None:
    return None if score is None else round(float(score), 4)
