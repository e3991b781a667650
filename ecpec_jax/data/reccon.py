"""RECCON's JSON layout, which ConvECPE shares: {id: [[turn, ...]]}."""

from typing import Any

from ecpec_jax.data.assembly import Row, assemble
from ecpec_jax.data.record import Conversation
from ecpec_jax.errors import EcpecError

_EVIDENCE = "expanded emotion cause evidence"
_SPANS = "expanded emotion cause span"
_NOT_AN_EARLIER_TURN = "b"
_DAILYDIALOG_IDS = ("tr_", "va_", "te_")
_STRAY_SPELLINGS = {
    "happy": "happiness",
    "happines": "happiness",
    "excited": "happiness",
    "sad": "sadness",
    "angry": "anger",
    "surprised": "surprise",
}


def is_reccon(value: Any) -> bool:
    match value:
        case [[{"utterance": _}, *_]]:
            return True
    return False


def reccon_conversation(conversation_id: str, value: Any, place: str) -> Conversation:
    turns = value[0]
    if not all(isinstance(turn, dict) and isinstance(turn.get("utterance"), str) for turn in turns):
        raise EcpecError(f"{place}: every turn needs an 'utterance'")
    # In RECCON itself "b" is a cause outside the dialogue, and the labels have stray spellings.
    is_dailydialog = conversation_id.startswith(_DAILYDIALOG_IDS)
    next_turn_saying: dict[str, Any] = {}
    rows = []
    for number, turn in reversed(list(enumerate(turns, 1))):
        turn_place = f"{place}, turn {number}"
        evidence, spans = turn.get(_EVIDENCE) or [], turn.get(_SPANS) or []
        if not (isinstance(evidence, list) and isinstance(spans, list)):
            raise EcpecError(f"{turn_place}: {_EVIDENCE!r} and {_SPANS!r} must be lists")
        causes = [cause for cause in evidence if cause != _NOT_AN_EARLIER_TURN]
        emotion = turn.get("emotion")
        if is_dailydialog:
            emotion = _STRAY_SPELLINGS.get(str(emotion), emotion)
        else:  # in ConvECPE "b" is a later turn, whose whole text is the span
            later = (str(span) for cause, span in zip(evidence, spans, strict=False) if cause == _NOT_AN_EARLIER_TURN)
            causes += [next_turn_saying[text] for text in later if text in next_turn_saying]
        turn_id = next_turn_saying[turn["utterance"]] = turn.get("turn", number)
        cells = {"turn": turn_id, "speaker": turn.get("speaker"), "text": turn["utterance"], "emotion": emotion}
        rows.append(Row(turn_place, cells | {"causes": causes}))
    return assemble(conversation_id, reversed(rows))
