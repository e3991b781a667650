"""What a finished run says about itself: the scores in `results.json`, and the summary that is printed."""

from collections.abc import Sequence
from importlib import metadata
from typing import Any

from ecpec_jax.batching.examples import Scores
from ecpec_jax.data.record import Conversation
from ecpec_jax.evaluation.calibration import Decision, calibration_error
from ecpec_jax.evaluation.decoding import choose_decision, considered_pairs, decode, with_given_emotions
from ecpec_jax.evaluation.metrics import details, no_text_rule, score, unfiltered
from ecpec_jax.evaluation.published import as_published
from ecpec_jax.predictor import Model
from ecpec_jax.reports.terminal import format_scores
from ecpec_jax.training.splits import Data

_LIBRARIES = ("ecpec-jax", "jax", "flax", "optax", "orbax-checkpoint", "numpy")


def versions() -> dict[str, str]:
    installed = {
        each.name.replace("_", "-"): each.version for name in _LIBRARIES for each in metadata.distributions(name=name)
    }
    return {name: installed.get(name, "not installed") for name in _LIBRARIES}


class Scored:
    """Conversations with a model's scores for them."""

    def __init__(self, model: Model, conversations: Sequence[Conversation], scores: Sequence[Scores]) -> None:
        self.model, self.conversations, self.scores = model, conversations, scores

    def of_corpus(self, corpus: str) -> "Scored":
        kept = [n for n, each in enumerate(self.conversations) if each.id.startswith(f"{corpus}/")]
        return Scored(self.model, [self.conversations[n] for n in kept], [self.scores[n] for n in kept])

    def decoded(self, decision: Decision) -> list[Conversation]:
        return [
            decode(*each, decision, self.model.labels) for each in zip(self.conversations, self.scores, strict=True)
        ]

    def report(self) -> dict[str, Any]:
        gold, decision = self.conversations, self.model.decision()
        predicted = self.decoded(decision)
        report: dict[str, Any] = {**score(gold, predicted), "no_text_rule": score(gold, no_text_rule(gold))["pair"]}
        if self.scores[0].cause is not None:
            report["unfiltered"] = unfiltered(gold, predicted)
        report["details"] = details(gold, predicted)
        if self.scores[0].pair_given_emotion is not None:
            given = Scored(
                self.model, gold, [with_given_emotions(*each) for each in zip(self.scores, gold, strict=True)]
            )
            report["details"]["pair_given_emotions"] = score(gold, given.decoded(self.model.decision(True)))["pair"]
            raw, is_pair = considered_pairs(gold, self.scores)
            report["calibration_error"] = calibration_error(decision.calibrate(raw), is_pair)
        return report


def score_run(model: Model, data: Data, published: bool) -> tuple[dict[str, Any], list[Conversation]]:
    """The scores and predictions of the test split, or of the validation split when the user gave no test file.

    `published` adds the as-published score of a run that had only one epoch.
    """
    conversations = data.test or data.valid
    scored = Scored(model, conversations, model.score(conversations))
    report = {"split": "test" if data.test else "valid", **scored.report()}
    if published and (release := model.system.steps[-1].stage.release):
        strict = {task: each for task, each in report.items() if task in ("pair", "emotion", "cause", "unfiltered")}
        report["as_published"] = {"epoch": 1, **as_published(release, True, conversations, scored.scores, strict)[1]}
    if len(data.corpora) > 1:
        report["corpora"] = {corpus: scored.of_corpus(corpus).report() for corpus in data.corpora}
    if len(data.corpora) > 1 and model.system.steps[-1].stage.fits_threshold(data.corpora):
        valid = Scored(model, data.valid, model.score(data.valid))
        for corpus, scores in report["corpora"].items():
            own_valid, own_test = valid.of_corpus(corpus), scored.of_corpus(corpus)
            decision = choose_decision(own_valid.conversations, own_valid.scores)
            scores["pair_own_threshold"] = score(own_test.conversations, own_test.decoded(decision))["pair"]
            scores["valid_pair_own_threshold"] = score(own_valid.conversations, own_valid.decoded(decision))["pair"]
    return report, scored.decoded(model.decision())


def format_results(results: dict[str, Any]) -> str:
    split = "Test scores" if results["split"] == "test" else "Validation scores (no data.test was given)"
    epochs = " and ".join(f"epoch {step['epoch']} of {step['name']}" for step in results["steps"] if step["epoch"])
    lines = [f"{split}, strict: {epochs or 'nothing'} chosen on validation data"]
    if results["bound"]:
        lines.append("BOUND: step 1 is the gold labels, so these are upper bounds and no model's scores")
    rows = {name: results[name] for name in ("emotion", "cause", "pair")}
    rows["pair, rule that reads no text"] = results["no_text_rule"]
    if results["as_published"] and "pair" in results["as_published"]:
        rows["pair, as published (chosen on test)"] = results["as_published"]["pair"]
    if "calibration_error" in results:
        rows |= {name.replace("_", " "): each for name, each in results["details"].items()}
    for corpus, scores in results.get("corpora", {}).items():
        rows[f"{corpus}: pair"] = scores["pair"]
        if "pair_own_threshold" in scores:
            rows[f"{corpus}: pair, threshold from its own validation split"] = scores["pair_own_threshold"]
        rows[f"{corpus}: rule that reads no text"] = scores["no_text_rule"]
    lines.append(format_scores(rows))
    if "calibration_error" in results:
        lines.append(f"Calibration error of pair probabilities: {results['calibration_error']:.2f} points")
    return "\n".join(lines)
