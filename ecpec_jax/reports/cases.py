"""One conversation as several systems predict it: arrows, pair maps, or a line of a table."""

import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ecpec_jax.data.reading import read
from ecpec_jax.data.record import Conversation, Utterance
from ecpec_jax.errors import EcpecError
from ecpec_jax.reports.tables import Grid
from ecpec_jax.reports.terminal import printable

Systems = Mapping[str, Conversation]  # each one's name, and its prediction of the same conversation
Links = set[tuple[int, int]]

MAX_ARROW_TURNS = 200
_COLOURS = {"gold": "#c99700", "right": "#00876c", "wrong": "#d43d51", "missed": "#999999", "predicted": "#2b6cb0"}


def predictions_of(source: Path) -> Path:
    return source / "predictions.jsonl" if source.is_dir() else source


def find_conversation(sources: Sequence[Path], wanted: str | None) -> Conversation:
    """From the first of these run folders or files that has that id. With no id, the first conversation."""
    first = None
    for source in sources:
        for conversation in read(predictions_of(source)):
            if wanted in (None, conversation.id):
                return conversation
            first = first or conversation.id
    raise EcpecError(f"{predictions_of(sources[0])} has no conversation {wanted!r}; its first is {first!r}")


def _gold_and_predicted(conversation: Conversation) -> tuple[Links, Links]:
    if all(turn.emotion_score is None for turn in conversation.utterances):  # labels, and no model's
        return conversation.links, set()
    gold = {(turn.turn, cause) for turn in conversation.utterances for cause in turn.gold_causes}
    return gold, conversation.links


def _verdicts(conversation: Conversation, shown: range) -> dict[str, Links]:
    """The pairs among the turns shown, by kind."""
    gold, predicted = _gold_and_predicted(conversation)
    kinds = {"gold": gold, "predicted": predicted}
    if gold and any(turn.emotion_score is not None for turn in conversation.utterances):
        kinds = {"right": gold & predicted, "wrong": predicted - gold, "missed": gold - predicted}
    return {kind: {link for link in links if link[0] in shown and link[1] in shown} for kind, links in kinds.items()}


def _arrows(axes: Any, verdicts: Mapping[str, Links], shown: range) -> None:
    """From an emotion to its cause: on the left to an earlier turn, on the right to a later one. A ring is its own."""
    axes.scatter([0] * len(shown), shown, s=12, color="black")
    for kind, links in verdicts.items():
        colour, own = _COLOURS[kind], [emotion for emotion, cause in links if emotion == cause]
        axes.scatter([0] * len(own), own, s=170, facecolors="none", edgecolors=colour, label=f"{kind}: {len(links)}")
        for emotion, cause in sorted(link for link in links if link[0] != link[1]):
            bend = -min(0.8, 4 / abs(emotion - cause))
            style = {"arrowstyle": "-|>", "connectionstyle": f"arc3,rad={bend}", "shrinkA": 7, "shrinkB": 7}
            style |= {"color": colour, "linestyle": "--" if kind == "missed" else "-"}
            axes.annotate("", (0, cause), (0, emotion), arrowprops=style)
    axes.set(xlim=(-1, 1), ylim=(shown[-1] + 0.6, shown[0] - 0.6), xticks=[])
    axes.tick_params(length=0)
    axes.set_frame_on(False)


def _map(axes: Any, verdicts: Mapping[str, Links], shown: range) -> None:
    size = min(max(220 / len(shown), 1), 14) ** 2
    for kind, links in verdicts.items():
        emotions, causes = ([link[side] for link in sorted(links)] for side in (0, 1))
        axes.scatter(causes, emotions, size, _COLOURS[kind], marker="s", linewidths=0, label=f"{kind}: {len(links)}")
    ends = (shown[0] - 0.5, shown[-1] + 0.5)
    axes.set(xlim=ends, ylim=ends[::-1], aspect="equal", xlabel="cause turn", ylabel="emotion turn")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(integer=True))


def _caption(turn: Utterance) -> str:
    said = printable(f"{turn.turn}. {turn.speaker}: {turn.text}" if turn.speaker else f"{turn.turn}. {turn.text}")
    return textwrap.fill(said, 60, max_lines=2, placeholder="…")


def draw(kind: str, systems: Systems, turns: tuple[int, int] | None = None) -> Figure:
    """A panel of "arrows", or a "map" of pairs, for each system. `turns` are the first and last to show."""
    conversation = next(iter(systems.values()))
    first, last = turns or (1, len(conversation))
    if not 1 <= first <= last <= len(conversation):
        raise EcpecError(f"conversation {conversation.id!r} has turns 1 to {len(conversation)}, not {first} to {last}")
    if any(len(each) != len(conversation) for each in systems.values()):
        raise EcpecError(f"conversation {conversation.id!r} has another length in each of {', '.join(systems)}")
    shown = range(first, last + 1)
    if kind == "arrows" and len(shown) > MAX_ARROW_TURNS:
        raise EcpecError(
            f"arrows are drawn for at most {MAX_ARROW_TURNS} turns: choose some with --turns, or use --map"
        )
    size = (4.5 + 3 * len(systems), 1.6 + 0.45 * len(shown)) if kind == "arrows" else (4.6 * len(systems), 5.4)
    figure = Figure(figsize=size, layout="constrained")
    panels = figure.subplots(1, len(systems), sharey=True, squeeze=False)[0]
    for axes, (name, predicted) in zip(panels, systems.items(), strict=True):
        (_arrows if kind == "arrows" else _map)(axes, _verdicts(predicted, shown), shown)
        axes.set_title(printable(name), pad=22)
        style = {"frameon": False, "fontsize": 8, "handletextpad": 0.2, "columnspacing": 0.6, "markerscale": 0.7}
        axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, borderaxespad=0, **style)
    if kind == "arrows":
        panels[0].set_yticks(shown, [_caption(conversation.utterances[turn - 1]) for turn in shown], fontsize=9)
    figure.suptitle(printable(conversation.id))
    return figure


def grid(cases: Sequence[Systems]) -> Grid:
    """A line for each conversation: the turns that any pair names, the gold pairs, and each system's."""

    def listed(links: Links) -> str:
        return "; ".join(f"{emotion} caused by {cause}" for emotion, cause in sorted(links)) or "none"

    rows = [["turns", "conversation", "gold", *cases[0]]]
    for systems in cases:
        conversation = next(iter(systems.values()))
        columns = [_gold_and_predicted(conversation)[0], *(each.links for each in systems.values())]
        named = sorted({turn for links in columns for link in links for turn in link})
        said = " ".join(f"({turn}) {printable(conversation.utterances[turn - 1].text)}" for turn in named)
        rows.append([said, conversation.id, *map(listed, columns)])
    return rows
