"""Which of a table's columns, or of an object's keys, holds what."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache

from ecpec_jax.errors import EcpecError

# The first name that is present wins, so our own names come first.
_USUAL_NAMES = {
    "conversation": "conversation conversation_id conv_id convo_id dialogue_id dialog_id dia_id chat_id call_id "
    "session_id thread_id ticket_id transcript_id interview_id document_id doc_id conv dialogue dialog chat call "
    "session thread document doc",
    "turn": "turn turn_id utterance_id utt_id turn_index turn_idx turn_number turn_no utterance_index utterance_idx "
    "utterance_number message_id clause_id",
    "speaker": "speaker speaker_name speaker_id role author sender from participant character user username user_name "
    "who name",
    "text": "text utterance content message utterance_text message_text body sentence clause transcript value line "
    "dialogue dialog",
    "emotion": "emotion emotion_label emotions",
    "causes": "causes cause cause_turns cause_turn cause_ids cause_id",
}
COLUMN_ROLES = tuple(_USUAL_NAMES)
PREDICTION_FIELDS = ("emotion_score", "cause_scores", "is_cause", "gold_emotion", "gold_causes")


@lru_cache(maxsize=4096)
def plain_name(name: str) -> str:
    """`Dialogue_ID`, `dialogue id` and `dialogueId` are one name."""
    return re.sub(r"[\W_]+", "", name).casefold() or name


def find_roles(names: Iterable[str], chosen: Mapping[str, str]) -> Mapping[str, str]:
    """Role -> column name, for the roles present. `chosen` holds the user's choices, which replace the usual names."""
    return _find_roles(tuple(names), tuple(chosen.items()))


@lru_cache(maxsize=256)
def _find_roles(names: tuple[str, ...], choices: tuple[tuple[str, str], ...]) -> Mapping[str, str]:
    free = {plain_name(name): name for name in reversed(names)}
    roles = {}
    for role, name in choices:
        if match := free.pop(plain_name(name), None):
            roles[role] = name if name in names else match
    # Text goes first: a column named `dialogue` is the id only when another column has the text.
    for role in sorted(_USUAL_NAMES.keys() - dict(choices).keys(), key=lambda role: role != "text"):
        for usual in map(plain_name, _USUAL_NAMES[role].split()):
            if usual in free:
                roles[role] = free.pop(usual)
                break
    if "causes" in roles and "turn" not in roles and "id" in free:  # what the causes refer to
        roles["turn"] = free.pop("id")
    # Beside our own columns these are a model's output; anywhere else they are the user's data.
    if all(plain_name(roles.get(role, "")) == role for role in ("text", "emotion", "causes")):
        roles |= {field: free[plain_name(field)] for field in PREDICTION_FIELDS if plain_name(field) in free}
    return roles


def require_columns(names: Iterable[str], chosen: Mapping[str, str], place: str) -> None:
    """Stops unless there is a text column, and every column that the user chose."""
    names = list(names)
    roles = find_roles(names, chosen)
    present = ", ".join(repr(name[:30]) for name in names[:15])
    for role, name in chosen.items():
        if role not in roles:
            raise EcpecError(f"{place}: no {role} column {name!r} among {present}")
    if "text" not in roles:
        raise EcpecError(f"{place}: no text column among {present}: head one 'text', or name it with --text-column")
