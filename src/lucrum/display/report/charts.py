"""The three charts, as Plotly figures in plain dictionaries.

Plotly reads a few HTML tags in any text, so every name goes through `_text`.
"""

import html
from collections import Counter
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from lucrum.core.text import counted, rounded, to_cents
from lucrum.display.report.entries import Entry

Figure = dict[str, Any]

BARS = 10
NAMED_PARTS = 5
GRAPH_ITEMS = 20

# Dark enough to read as text on white, and to carry white text.
_COLOURS = (
    *("#1f66b3", "#c8560a", "#23803c", "#b02f5e", "#6d4cb8", "#0b7d88"),
    *("#8f6c00", "#8a4b32", "#a53fb0", "#34468c", "#647a10", "#c22f28"),
)
_GREYS = ("#5d6773", "#7b8591")
_GRID = "#e6e9ed"


class Chart(NamedTuple):
    """A figure, and how to read it."""

    title: str
    caption: str
    figure: Figure


def charts(entries: list[Entry], measure: str) -> list[Chart]:
    """The charts that have something to show. `measure` is what the data calls utility."""
    if not entries:
        return []
    by_rank = dict.fromkeys(name for entry in entries for name in entry.names[:NAMED_PARTS])
    colours = dict(zip(by_rank, _COLOURS, strict=False))
    drawn = [_bars(entries[:BARS], colours, measure), _scatter(entries, measure), _graph(entries, colours)]
    return [chart for chart in drawn if chart is not None]


def _bars(entries: list[Entry], colours: dict[str, str], measure: str) -> Chart:
    traces, notes = [], []
    for entry in entries:
        names, parts = _folded(entry)
        shades = [colours.get(name, _GREYS[place % 2]) for place, name in enumerate(names)]
        traces.append(
            {
                "type": "bar",
                "orientation": "h",
                "width": 0.42,
                "x": [float(part) for part in parts],
                "y": [entry.rank] * len(parts),
                "marker": {"color": shades, "line": {"color": "white", "width": 1}},
                "text": [rounded(part) for part in parts],
                "textposition": "inside",
                "textangle": 0,
                "insidetextanchor": "middle",
                "textfont": {"color": "white"},
                "hovertext": [f"{_text(name)}: {to_cents(part)}" for name, part in zip(names, parts, strict=True)],
            }
        )
        room = max(120 // len(names), 12)
        title = " + ".join(
            f'<span style="color:{shade}">{_text(name, room)}</span>' for name, shade in zip(names, shades, strict=True)
        )
        above = {"yshift": 21, "bgcolor": "white", "borderpad": 0}
        place = {"showarrow": False, "xanchor": "left", "y": entry.rank}
        notes.append(place | {"text": f"{entry.rank}. {title}", "xref": "paper", "x": 0} | above)
        end = float(sum(part for part in parts if part > 0))
        notes.append(place | {"text": f"<b>{rounded(entry.utility)}</b>", "x": end, "xshift": 4})
    layout = {
        "height": 70 + 52 * len(entries),
        "barmode": "relative",
        "annotations": notes,
        "uniformtext": {"minsize": 11, "mode": "hide"},
        "xaxis": _axis(measure),
        "yaxis": {"visible": False, "fixedrange": True, "range": [len(entries) + 0.45, 0.35]},
    }
    caption = (
        "Each bar is what a combination earned in the transactions that hold all of it, split by item. "
        "A thin slice is an item that mostly rides along."
    )
    return Chart("What earns the most", caption, _figure(traces, layout))


def _scatter(entries: list[Entry], measure: str) -> Chart:
    trace = {
        "type": "scatter",
        "mode": "markers+text",
        "x": [entry.support for entry in entries],
        "y": [float(entry.utility) for entry in entries],
        "text": [str(entry.rank) if entry.rank <= BARS else "" for entry in entries],
        "textposition": "top center",
        "cliponaxis": False,
        "marker": {"color": _COLOURS[0], "size": 9, "opacity": 0.6},
        "hovertext": [
            "<br>".join(map(_text, _folded(entry)[0]))
            + f"<br><b>{to_cents(entry.utility)}</b> in {counted(entry.support, 'transaction')}"
            for entry in entries
        ],
    }
    whole_ticks = {"dtick": 1} if max(entry.support for entry in entries) < 10 else {}
    layout = {"height": 380, "xaxis": _axis("Transactions (support)") | whole_ticks, "yaxis": _axis(measure)}
    caption = (
        "Each dot is a combination, and the numbers are those of the bars above. "
        "Those on the right are bought often; those high on the left owe their place to a few large transactions."
    )
    return Chart("Steady sellers or a few big orders?", caption, _figure([trace], layout))


def _graph(entries: list[Entry], colours: dict[str, str]) -> Chart | None:
    combined = [entry for entry in entries if len(entry.names) > 1]
    items = list(dict.fromkeys(name for entry in combined for name in entry.names))[:GRAPH_ITEMS]
    appearances = Counter(name for entry in combined for name in entry.names)
    links = _links(combined, set(items))
    if not links:
        return None
    angles = 2 * np.pi * (np.arange(len(items)) + 0.5) / len(items)
    places = dict(
        zip(_around(items, links), zip(np.sin(angles).tolist(), np.cos(angles).tolist(), strict=True), strict=True)
    )

    lines = [
        {
            "type": "scatter",
            "mode": "lines",
            "x": [places[name][0] for name in sorted(pair)],
            "y": [places[name][1] for name in sorted(pair)],
            "line": {"width": 1 + 5 * strength**2, "color": _GREYS[0]},
            "opacity": 0.2 + 0.15 * strength,
            "hoverinfo": "skip",
        }
        for pair, strength in links.items()
    ]
    dots = {
        "type": "scatter",
        "mode": "markers+text",
        "x": [places[name][0] for name in items],
        "y": [places[name][1] for name in items],
        "text": [_text(name, 40) for name in items],
        "textposition": ["middle right" if places[name][0] >= 0 else "middle left" for name in items],
        "cliponaxis": False,
        "marker": {
            "opacity": 1,
            "size": [10 + 18 * (appearances[name] / max(appearances.values())) ** 0.5 for name in items],
            "color": [colours.get(name, _GREYS[1]) for name in items],
        },
        "hovertext": [f"{_text(name)}: in {counted(appearances[name], 'combination')}" for name in items],
    }
    hidden = {"visible": False, "fixedrange": True}
    layout = {
        "height": 260 + 10 * len(items),
        "xaxis": hidden | {"range": [-2.5, 2.5]},
        "yaxis": hidden | {"range": [-1.1, 1.1]},
    }
    caption = (
        f"The first {len(items)} items to appear in the ranking. A line joins two that share a combination: "
        "the thicker it is, the more their best one earns. A larger dot is in more combinations."
    )
    return Chart("Which items go together", caption, _figure([*lines, dots], layout))


def _links(entries: list[Entry], items: set[str]) -> dict[frozenset[str], float]:
    """For each pair of the items that shares an itemset, the utility of its best one as a fraction of the highest."""
    links: dict[frozenset[str], float] = {}
    for entry in entries:
        strength = float(entry.utility) / float(entries[0].utility) if entry.utility > 0 else 0
        for pair in combinations([name for name in entry.names if name in items], 2):
            links.setdefault(frozenset(pair), strength)
    return links


def _around(items: list[str], links: dict[frozenset[str], float]) -> list[str]:
    """An order for the circle in which each item is followed by its closest remaining partner."""
    order, remaining = items[:1], items[1:]
    while remaining:
        order.append(max(remaining, key=lambda name: links.get(frozenset((order[-1], name)), -1)))
        remaining.remove(order[-1])
    return order


def _folded(entry: Entry) -> tuple[list[str], list[Any]]:
    """The names and parts of an itemset, with the small ones of a long itemset taken together."""
    others = len(entry.names) - NAMED_PARTS
    if others < 2:
        return entry.names, entry.parts
    return (
        [*entry.names[:NAMED_PARTS], counted(others, "other item")],
        [*entry.parts[:NAMED_PARTS], sum(entry.parts[NAMED_PARTS:])],
    )


def _text(name: str, room: int = 100) -> str:
    return html.escape(name if len(name) <= room else name[: room - 1] + "…", quote=False)


def _axis(title: str) -> Figure:
    return {
        "title": {"text": _text(title), "standoff": 12},
        "gridcolor": _GRID,
        "zerolinecolor": _GREYS[1],
        "tickformat": ",~r",
        "automargin": True,
        "fixedrange": True,
    }


def _figure(traces: list[Figure], layout: Figure) -> Figure:
    common = {
        "showlegend": False,
        "hovermode": "closest",
        "hoverlabel": {"bgcolor": "white", "align": "left"},
        "font": {"family": "system-ui, sans-serif", "size": 13, "color": "#1d2530"},
        "margin": {"l": 8, "r": 16, "t": 12, "b": 12},
    }
    return {"data": [{"hoverinfo": "text"} | trace for trace in traces], "layout": common | layout}
