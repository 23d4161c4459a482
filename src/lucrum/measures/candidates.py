"""Lengthening sound itemsets by one item, and bounding the excess that they and their supersets can have.

For an itemset X that holds P, and an item z of X that is in the share f(z) of each band's transactions:

    part of z in X   <=  the gains of z in P's rows, and <= support(X) * the peak of z in one row
    expected(X)      >=  the sum over bands of support(X) * f(z), by the split into z and the others

So `1 - 1 / affinity` is at most the greatest `1 - f(z)` of P's bands, and `support - expected` at most the sum over
bands of `support(P) * (1 - f(z))`. The second bound is exact where items always come together at fixed prices.
"""

from typing import NamedTuple

import numpy as np

from lucrum.core.arrays import Floats, Int64s, Ints
from lucrum.jit.decorators import helper, inlined, kernel
from lucrum.measures.associations import Graph
from lucrum.measures.chance import LONGEST, clears
from lucrum.measures.index import seek
from lucrum.search.bounds import clear_best, keep_best

BUNDLES, RULES, OFFERS = range(3)
"""What is ranked: itemsets, the rule of each of their items, or the rule of only their first item."""

PRUNED = -1.0
_SLACK = 2.0**-47  # more than the floats of an excess and of its bound can differ by


class Level(NamedTuple):
    """Itemsets of one length. Those with the same parent are together, and ascend by their last items.

    Until they are measured, `supports`, `gains` and `bands` are upper bounds.
    """

    parents: Int64s
    lasts: Int64s
    supports: Int64s
    expected: Floats  # a lower bound, for the itemset alone
    bounds: Floats  # on the excess of any itemset that holds it and otherwise only its siblings' items; or PRUNED
    items: Int64s  # [itemset, member]
    gains: Int64s  # [itemset, member]
    bands: Int64s  # [itemset, band]

    @classmethod
    def empty(cls, count: int, length: int, band_count: int) -> "Level":
        parents, lasts, supports = np.empty((3, count), np.int64)
        items, gains, bands = (np.empty(count * width, np.int64) for width in (length, length, band_count))
        return cls(parents, lasts, supports, np.empty(count), np.zeros(count), items, gains, bands)

    def take(self, places: Ints | slice) -> "Level":
        count = len(self.lasts)
        return Level(*(field.reshape(count, -1)[places].ravel() for field in self)) if count else self


class Items(NamedTuple):
    shares: Floats  # [item, band]: the share of the band's transactions that hold it
    peaks: Int64s  # its greatest gain in one row
    band_count: int


class Bar(NamedTuple):
    """What a result must beat. One from `low` to `high` ties with the last that is kept: length and items decide."""

    low: float
    high: float
    length: int
    items: Int64s


class Wanted(NamedTuple):
    kind: int
    min_length: int
    max_length: int
    skipped: int  # the first items of an itemset that have no say in ties: the required ones, or the offer


@kernel
def lengthen(
    level: Level, length: int, chosen: Int64s, graph: Graph, items: Items, hurdle: float, most: int, children: Level
) -> tuple[int, int]:
    """Join the chosen itemsets with their later siblings, until there are `most` children. Gives both counts.

    `children` has room for `most`, and for those of one more itemset.
    """
    done = count = 0
    while done < len(chosen) and count < most:
        node = chosen[done]
        sibling, end = node + 1, seek(level.parents, node, len(level.parents), level.parents[node] + 1)
        edge, edges_end = graph.offsets[level.lasts[node]], graph.offsets[level.lasts[node] + 1]
        while sibling < end and edge < edges_end:
            if level.lasts[sibling] < graph.later[edge]:
                sibling = seek(level.lasts, sibling, end, graph.later[edge])
            elif level.lasts[sibling] > graph.later[edge]:
                edge = seek(graph.later, edge, edges_end, level.lasts[sibling])
            else:
                if level.bounds[sibling] != PRUNED:
                    _join(level, length, node, sibling, graph, edge, items, children, count)
                    children.parents[count] = done
                    count += clears(children.supports[count], children.expected[count], hurdle)
                sibling, edge = sibling + 1, edge + 1
        done += 1
    return done, count


@inlined
def _join(
    level: Level, length: int, node: int, sibling: int, graph: Graph, edge: int, items: Items, children: Level, to: int
) -> None:
    """The child's rows are among those of the itemset, those of its sibling, and those of their last items' pair."""
    bands, last, added = items.band_count, level.lasts[node], level.lasts[sibling]
    support, with_added, with_last = 0, 0.0, 0.0
    for band in range(bands):
        ours, theirs = level.bands[node * bands + band], level.bands[sibling * bands + band]
        children.bands[to * bands + band] = min(ours, theirs)
        support += min(ours, theirs)
        with_added += ours * items.shares[added * bands + band]
        with_last += theirs * items.shares[last * bands + band]
    children.supports[to], children.expected[to] = min(support, graph.supports[edge]), max(with_added, with_last)
    children.lasts[to], ours, theirs, start = added, node * length, sibling * length, to * (length + 1)
    for member in range(length):
        other = level.gains[theirs + member] if member < length - 1 else graph.earlier_gains[edge]
        children.items[start + member] = level.items[ours + member]
        children.gains[start + member] = min(level.gains[ours + member], other)
    children.items[start + length] = added
    children.gains[start + length] = min(level.gains[theirs + length - 1], graph.later_gains[edge])


@kernel
def prune(level: Level, length: int, items: Items, wanted: Wanted, bar: Bar, gains: Int64s, peaks: Int64s) -> None:
    """Set `bounds`, and to PRUNED where no result that holds the itemset can pass the bar.

    `gains` and `peaks` have room for LONGEST values.
    """
    first = 0
    while first < len(level.lasts):
        stop, others, best_rule = seek(level.parents, first, len(level.parents), level.parents[first] + 1), -1, 0.0
        clear_best(gains, LONGEST)
        clear_best(peaks, LONGEST)
        for node in range(first, stop):
            if level.bounds[node] != PRUNED:
                others += 1
                keep_best(gains, LONGEST, level.gains[(node + 1) * length - 1])
                keep_best(peaks, LONGEST, items.peaks[level.lasts[node]])
                if wanted.kind == RULES and length < wanted.max_length:
                    best_rule = max(best_rule, _bound_rule(level, length, node, length - 1, items))
        tie_length = bar.length - _is_after(level, length, first, wanted.skipped, bar)
        lengths = max(length, wanted.min_length), min(wanted.max_length, length + others)
        for node in range(first, stop):
            if level.bounds[node] == PRUNED:
                continue
            bound = tying = best_rule
            if wanted.kind == BUNDLES:
                bound, tying = _bound_bundle(level, length, node, items, gains, peaks, lengths[1], tie_length, bar.low)
            elif wanted.kind == OFFERS and length == 1:
                bound = tying = _bound_rule(level, length, node, 0, items) + bar.high + 1  # any may be an antecedent
            else:
                for member in range(length if wanted.kind == RULES else 1):
                    bound = tying = max(bound, _bound_rule(level, length, node, member, items))
            passes = bound > bar.high or (lengths[0] <= tie_length and tying >= bar.low)
            level.bounds[node] = bound if passes and lengths[0] <= lengths[1] else PRUNED
        first = stop


@inlined
def _is_after(level: Level, length: int, node: int, skipped: int, bar: Bar) -> int:
    """1 if the items of the node's parent put all its supersets of the bar's length after the bar, else 0."""
    for member in range(skipped, min(length, bar.length) - 1):
        if level.items[node * length + member] != bar.items[member]:
            return int(level.items[node * length + member] > bar.items[member])
    return 0


@inlined
def _beyond(level: Level, node: int, item: int, items: Items) -> tuple[float, float]:
    """Bounds on `1 - 1 / affinity` and on `support - expected`, by the split that sets this item apart."""
    factor = surplus = 0.0
    for band in range(items.band_count):
        count = level.bands[node * items.band_count + band]
        lacking = 1 + _SLACK - items.shares[item * items.band_count + band]
        factor, surplus = max(factor, lacking if count else 0.0), surplus + count * lacking
    return factor, min(surplus, factor * level.supports[node])


@helper
def _bound_rule(level: Level, length: int, node: int, member: int, items: Items) -> float:
    item = level.items[node * length + member]
    factor, surplus = _beyond(level, node, item, items)
    return min(float(level.gains[node * length + member]) * factor, float(items.peaks[item]) * surplus)


@helper
def _bound_bundle(
    level: Level,
    length: int,
    node: int,
    items: Items,
    gains: Int64s,
    peaks: Int64s,
    longest: int,
    tie_length: int,
    low: float,
) -> tuple[float, float]:
    """The bounds for itemsets up to `longest` and up to `tie_length`, given the best `gains` and `peaks` to add."""
    add_on = lead = row_add_on = row_lead = tying = row_tying = 0.0
    for member in range(longest):
        if member < length:
            gain, peak = level.gains[node * length + member], items.peaks[level.items[node * length + member]]
        else:
            gain, peak = gains[member - length], peaks[member - length]
        add_on, lead = add_on + min(lead, float(gain)), max(lead, float(gain))
        row_add_on, row_lead = row_add_on + min(row_lead, float(peak)), max(row_lead, float(peak))
        if member < tie_length:
            tying, row_tying = add_on, row_add_on
    factor, surplus = 1 + _SLACK, float(level.supports[node])
    if longest == length:
        surplus -= level.expected[node] * (1 - _SLACK)
        factor = surplus / level.supports[node] + _SLACK
    for member in range(length):
        if add_on * factor >= low:
            own = _beyond(level, node, level.items[node * length + member], items)
            factor, surplus = min(factor, own[0]), min(surplus, own[1])
    return min(add_on * factor, row_add_on * surplus), min(tying * factor, row_tying * surplus)
