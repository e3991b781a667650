"""A trained model, ready for users' conversations."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import flax.errors
import numpy as np

from ecpec_jax.batching.examples import Scores
from ecpec_jax.data.reading import read
from ecpec_jax.data.record import Conversation
from ecpec_jax.errors import EcpecError
from ecpec_jax.evaluation.calibration import Decision
from ecpec_jax.evaluation.decoding import decode, only_turns, with_given_emotions
from ecpec_jax.step import check_length
from ecpec_jax.storage import System, load_system
from ecpec_jax.text.scripts import main_script

log = logging.getLogger(__name__)

_GROUP_TURNS = 2048  # read ahead and packed together; memory does not grow past it


def _groups(conversations: Iterable[Conversation]) -> Iterator[list[Conversation]]:
    group: list[Conversation] = []
    turns = 0
    for conversation in conversations:
        group.append(conversation)
        turns += len(conversation) + sum(len(turn.text) for turn in conversation.utterances) // 200 + 1
        if turns >= _GROUP_TURNS:
            yield group
            group, turns = [], 0
    if group:
        yield group


class Model:
    def __init__(self, system: System) -> None:
        self.system = system
        self._last = system.steps[-1]

    @property
    def labels(self) -> tuple[str, ...]:
        """The emotions that it names. Empty for a model that only says `emotional`."""
        return self._last.stage.labels

    def decision(self, given_emotions: bool = False) -> Decision:
        """The calibration and threshold that were chosen on validation data."""
        return self._last.decision_given_emotions if given_emotions else self._last.decision

    @property
    def is_bound(self) -> bool:
        """Whether it reads the gold emotions and causes, so that its scores are only an upper bound."""
        return self.system.steps[0].stage.needs_labels

    def score(self, conversations: Sequence[Conversation], foreign: Counter[str] | None = None) -> list[Scores]:
        """Uncalibrated probabilities, for conversations that each have a turn. `foreign` counts unreadable turns."""
        scores: list[Scores] = []
        for step in self.system.steps if conversations else ():
            try:
                scores = step.score(step.dataset(conversations, scores or None), scores or None)
            except (flax.errors.ScopeParamShapeError, flax.errors.ScopeParamNotFoundError) as error:
                raise EcpecError(
                    f"model.json is damaged: the settings of {step.name} do not fit its weights"
                ) from error
        foreign = Counter() if foreign is None else foreign
        readable = [self._readable(conversation, foreign) for conversation in conversations]
        return list(map(only_turns, self._last.paired(scores), readable))

    def predict(
        self, source: Any, *, given_emotions: bool = False, threshold: float | None = None
    ) -> Iterator[Conversation]:
        """The conversations with their emotions and causes, in order, one at a time.

        Args:
            source: conversations, or anything else that `read` takes.
            given_emotions: keep the input's emotion labels, and find only their causes.
            threshold: the probability that a pair must pass, in place of the one chosen on validation data.
        """
        if given_emotions and not self._last.stage.names_emotions:
            raise EcpecError(f"{self._last.name} cannot take the emotions as given: use a unified model")
        if threshold is not None and not 0 < threshold < 1:
            raise EcpecError(f"the threshold is a probability between 0 and 1, not {threshold}")
        return self._predict(read(source), given_emotions, threshold)

    def _predict(
        self, conversations: Iterable[Conversation], given_emotions: bool, threshold: float | None
    ) -> Iterator[Conversation]:
        decision = self.decision(given_emotions)
        decision = decision._replace(threshold=threshold or decision.threshold)
        foreign: Counter[str] = Counter()
        for number, group in enumerate(_groups(conversations)):
            check_length(group, [step.stage for step in self.system.steps])
            if number == 0:
                self._check_input(group, given_emotions)
            scores = iter(self.score([each for each in group if len(each)], foreign))
            for conversation in group:
                if not len(conversation):
                    yield conversation
                    continue
                found = with_given_emotions(next(scores), conversation) if given_emotions else next(scores)
                yield decode(conversation, found, decision, self.labels, keep_labels=given_emotions)
        if foreign:
            log.warning(
                "%s of the turns were left without emotions or causes: %s", f"{foreign.total():,}", self._why(foreign)
            )

    def _readable(self, conversation: Conversation, foreign: Counter[str]) -> np.ndarray:
        """[turns]: False where a turn is empty or in a script that the model never saw, which `foreign` counts."""
        scripts = [main_script(turn.text) for turn in conversation.utterances]
        foreign.update(script for script in scripts if script and script not in self.system.scripts)
        letterless = any(script in self.system.scripts for script in scripts) or not any(scripts)
        return np.array(
            [
                script in self.system.scripts if script else letterless and bool(turn.text.strip())
                for turn, script in zip(conversation.utterances, scripts, strict=True)
            ]
        )

    def _why(self, foreign: Counter[str]) -> str:
        theirs, ours = foreign.most_common(1)[0][0], " and ".join(self.system.scripts)
        return f"the text is in {theirs} script, and this model was trained on {ours} script only"

    def _check_input(self, first: Sequence[Conversation], given_emotions: bool) -> None:
        turns = [turn for conversation in first for turn in conversation.utterances]
        if self.is_bound and not any(turn.causes for turn in turns):
            raise EcpecError("this is a Bound run: it reads gold emotions and causes, and the input has none")
        if given_emotions and not any(turn.emotion or turn.causes for turn in turns):
            raise EcpecError("the emotions are to be taken as given, but the input has no emotion labels")
        scripts = Counter(filter(None, (main_script(turn.text) for turn in turns)))
        known = sum(scripts.pop(script, 0) for script in self.system.scripts)
        if known < scripts.total() / 4:
            raise EcpecError(f"{self._why(scripts)}: train one on text like yours")


def load(run: str | Path | None = None, *, encoder: str | None = None, precision: str | None = None) -> Model:
    """The model of a run folder, or the shipped one.

    Args:
        run: a folder that training left, wherever it is now.
        encoder: where the pretrained encoder is, if not where it was in training. It must be the same encoder.
        precision: "float32" or "bfloat16", in place of the model's own setting.
    """
    settings = {"encoder": encoder, "precision": precision}
    return Model(load_system(run, {key: value for key, value in settings.items() if value}))
