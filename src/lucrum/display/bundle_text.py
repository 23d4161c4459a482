"""What the terminal says about bundles, rules and scores: the columns shown, and the lines of the summary."""

import math
from functools import partial

import numpy as np

from lucrum.core.arrays import Floats, Ints
from lucrum.core.bundle_query import MAX_BUYER_SHARE, BundleQuery
from lucrum.core.catalog import Catalog
from lucrum.core.dataset import Dataset
from lucrum.core.flat_table import FlatTable
from lucrum.core.partition import group_totals
from lucrum.core.text import counted, exact_percentage, first_few, listed, printable
from lucrum.display.headings import headings
from lucrum.display.sentences import item_list
from lucrum.errors import Message, Option, Part, Verb
from lucrum.measures.ranking import Shortfall

_MOST_MOVERS = 5
_BARS, _MOST_BARS = "▁▂▃▄▅▆▇█", 24
_MOST_NAMED = 5
_LEGEND = (
    "times chance: how many times more often they meet than by luck",
    "beyond chance: what all but the top item earned, less the share of luck",
)
_RULE_LEGEND = (
    "take-up: how often the offer is bought too",
    "beyond chance: what it then earned (the add-on), less the share of luck",
)


def shown_columns(verb: str, given: int = 0, grouped: bool = False) -> dict[str, str]:
    """Names first, and as many numbers as leave them room in 80 columns. `given` counts the items of a basket."""
    names, numbers = {"items": "Bundle"}, ["support", "utility", "affinity", "excess"]
    if verb == "rules":
        names, numbers = {"antecedent": "With", "consequent": "Offer"}, ["confidence", "add_on", "excess"]
        if given == 1:
            names, numbers = {"consequent": "Offer"}, ["support", *numbers]
    if grouped and verb != "score":
        numbers = [name for name in numbers if name != "utility" and (name != "add_on" or given == 1)]
    return names | {name: headings(verb)[name].title for name in numbers}


def legend(verb: str) -> tuple[str, ...]:
    """What the headings mean."""
    return _RULE_LEGEND if verb == "rules" else _LEGEND


def conditions(query: BundleQuery, catalog: Catalog) -> tuple[str, ...]:
    """What was asked beyond the options of `mine`."""
    share = query.max_buyer_share
    asked = {
        f"given {item_list(query.given or (), 'and', catalog) or 'nothing'}": query.given is not None,
        f"taken up at least {exact_percentage(query.min_confidence)} of the time": query.min_confidence,
        f"with at most {exact_percentage(share)} from one customer": share not in (MAX_BUYER_SHARE, 1),
    }
    return tuple(text for text, applies in asked.items() if applies)


def notes(verb: str, table: FlatTable, dataset: Dataset, shortfalls: list[Shortfall]) -> tuple[Message, ...]:
    """What the rows leave out, or do not mean."""
    if not len(table):
        return ()
    lines = []
    if not dataset.decimals and not dataset.losses and dataset.gains == len(dataset.rows.items):
        lines.append("every line is worth 1, so the amounts count items")
    if shortfalls:
        few = shortfalls.count("few orders")
        why = ": too few orders to tell" if few == len(shortfalls) else f"; {few:,} of them had too few orders to tell"
        lines.append(f"{counted(len(shortfalls), 'group')} had no {verb}{why if few else ''}")
    if dataset.catalog.parents is not None:
        lines.append("only items are compared, not the categories of the taxonomy")
    return tuple(map(Message, lines))


def why_none(shortfall: Shortfall, verb: str, query: BundleQuery, dataset: Dataset) -> Message:
    """Why there are no rows, and what to try, on a few lines."""
    named = item_list(query.given or query.include, "or" if query.given else "and", dataset.catalog)
    where, wider = ("", "a longer period") if dataset.group_names is None else (" in most groups", "larger groups")
    others = " else" * (len(query.given or ()) > 1 or bool(query.exclude))  # those may well sell with the named ones
    nothing = printable(f"nothing{others} {f'sells with {named}' if named else 'is'} beyond chance{where}")
    any_buyer, reason = Option("max_buyer_share", 1), list[Part]()
    narrow = [
        Message(change, Option(option))
        for applies, change, option in [
            (query.min_length > 2 and verb == "bundles", "a shorter ", "length"),
            (query.min_confidence, "a lower ", "min_confidence"),
            (len(query.include) > 1, "fewer items in ", "include"),
        ]
        if applies
    ]
    if shortfall == "few orders":
        reason += [nothing, ": there are too few orders of each item to tell", "\n"]
        reason += [f"take {wider}, or categories with ", Option("level")]
    elif shortfall == "no association":
        reason += [nothing, ": there are enough orders, but no association shows in them"]
    elif shortfall == "support":
        reason += [nothing, " in that many orders; lower ", Option("min_support")]
    elif narrow:
        remedies = listed([*narrow, *[Message(any_buyer)] * (shortfall == "few buyers")], "or")
        reason += [f"some items sell together{where}, but none meets the query; try ", remedies]
    elif shortfall == "few buyers":
        reason += [f"what sells together{where} rests on a few customers or orders; allow that with ", any_buyer]
    else:
        reason += [f"some items sell together{where}, but what they add is no gain"]
    pairs = Option("min_length", 2)
    return Message(*reason, "\n", "for what earns the most, by chance or not, use ", Verb("mine"), " with ", pairs)


def score_notes(table: FlatTable, dataset: Dataset) -> tuple[Message, ...]:
    """The items that the data lacks and, by period, the itemsets that clearly rise and fall."""
    lines, unknown = [], table.catalog.ids[len(dataset.catalog) :].to_list()
    if unknown:
        lines.append(f"not in the data: {first_few([*map(repr, unknown)], _MOST_NAMED)}")
    if "period" in dataset.origin.columns and "by" not in dataset.origin.columns and len(table):
        lines += _movers(table, dataset)
    return tuple(Message(printable(line)) for line in lines)


def _movers(table: FlatTable, dataset: Dataset) -> list[str]:
    """Periods differ in size, so it is the share of their orders that counts."""
    from lucrum.io.writers.names import PLUS, short
    from lucrum.measures.trends import drifts

    assert dataset.group_names is not None
    groups, periods = len(dataset.group_names), dataset.group_names.drop_nulls().to_list()
    if len(periods) < 2:
        return []
    totals: Ints = sum(dataset.map_partitions(partial(group_totals, group_count=groups)), np.zeros(1, np.int64))
    orders, supports = totals[0, : len(periods)], table["support"].values.reshape(groups, -1)[: len(periods)].T
    half, names, lines = len(periods) // 2, short(table.catalog), []
    early, late = (supports[:, own].sum(axis=1) / orders[own].sum() for own in (slice(half), slice(-half, None)))
    drift = drifts(supports, orders)
    for word, sign in (("rising", 1), ("falling", -1)):
        movers = np.flatnonzero((sign * drift > 1) & (sign * (late - early) > 0))
        for place in movers[np.argsort(-sign * drift[movers], kind="stable")][:_MOST_MOVERS].tolist():
            items = PLUS.join(names.gather(table["items"].take(range(place, place + 1)).values))
            change = f"from {_percentage(early[place])} to {_percentage(late[place])}"
            lines.append(f"{word}: {items}, {change}{_bars(supports[place] / orders)}")
        if len(movers) > _MOST_MOVERS:
            lines.append(f"{word}: {len(movers) - _MOST_MOVERS:,} more")
    if not lines:
        return ["no itemset's share of the orders clearly rises or falls"]
    spans = [" to ".join(dict.fromkeys([own[0], own[-1]])) for own in (periods[:half], periods[-half:])]
    return [f"share of the orders in {spans[0]}, against {spans[1]}:", *lines]


def _percentage(share: float) -> str:
    return f"{share:.{1 if share >= 0.01 or not share else 1 - math.floor(math.log10(100 * share))}%}"


def _bars(shares: Floats) -> str:
    """A bar for each period, if they fit."""
    heights = np.rint(shares / shares.max() * (len(_BARS) - 1)).astype(int)
    return " " + "".join(_BARS[height] for height in heights) if 2 < len(shares) <= _MOST_BARS else ""
