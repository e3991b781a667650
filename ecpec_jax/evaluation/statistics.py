"""Corpus statistics: what `ecpec stats` prints, and what the papers' corpus tables and figures are drawn from."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from ecpec_jax.data.record import EMOTIONAL, Conversation

TOTALS = (
    "conversations",
    "utterances",
    "pairs",
    "self_caused",
    "emotional_turns",
    "cause_turns",
    "emotional_or_cause_turns",
    "longest_conversation",
)


def describe(conversations: Iterable[Conversation]) -> dict[str, Any]:
    """Count a corpus in one pass, holding one conversation at a time.

    The result has an integer for each of `TOTALS`, and these histograms:
        labels: turns by emotion label, commonest first; unlabelled turns are left out
        emotions_by_causes: emotional turns by their number of causes
        conversations_by_pairs: conversations by their number of pairs
        distances: pairs by the emotion's turn minus the cause's
        cause_ranges: emotional turns with several causes, by their last cause's turn minus their first's
    """
    totals = dict.fromkeys(TOTALS, 0)
    labels: Counter[str] = Counter()
    histograms: dict[str, Counter[int]] = {
        name: Counter() for name in ("emotions_by_causes", "conversations_by_pairs", "distances", "cause_ranges")
    }
    for conversation in conversations:
        links = conversation.links
        emotional = [turn for turn in conversation.utterances if turn.is_emotional]
        causes = {cause for _, cause in links}
        totals["conversations"] += 1
        totals["utterances"] += len(conversation)
        totals["pairs"] += len(links)
        totals["self_caused"] += sum(emotion == cause for emotion, cause in links)
        totals["emotional_turns"] += len(emotional)
        totals["cause_turns"] += len(causes)
        totals["emotional_or_cause_turns"] += len(causes | {turn.turn for turn in emotional})
        totals["longest_conversation"] = max(totals["longest_conversation"], len(conversation))
        labels.update(turn.emotion or EMOTIONAL for turn in conversation.utterances if turn.emotion or turn.causes)
        histograms["emotions_by_causes"].update(len(turn.causes) for turn in emotional)
        histograms["conversations_by_pairs"][len(links)] += 1
        histograms["distances"].update(emotion - cause for emotion, cause in links)
        histograms["cause_ranges"].update(turn.causes[-1] - turn.causes[0] for turn in emotional if turn.causes[1:])
    return {
        **totals,
        "labels": dict(labels.most_common()),
        **{name: dict(sorted(counts.items())) for name, counts in histograms.items()},
    }
