"""The search for the sound itemsets, or their rules, with the greatest excess.

It goes depth first through batches of itemsets, the most promising first. So the bar rises early, memory stays bounded,
and rows on a cluster are asked about thousands of itemsets at a time.
"""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from lucrum.core.arrays import Bools, Ints
from lucrum.measures.associations import Graph
from lucrum.measures.candidates import BUNDLES, OFFERS, PRUNED, Items, Level, Wanted, lengthen, prune
from lucrum.measures.chance import LONGEST, Chances, added, beyond_chance, excess_of
from lucrum.measures.leaders import Leaders
from lucrum.measures.measuring import Evidence, lists_of
from lucrum.measures.sums import BUYERS, Sums, count_rows

_FIRST_BATCH, _FULL_BATCH = 2**8, 2**15
_FIRST_CLUSTER_BATCH = 2**12  # as each batch takes a few round trips
_MOST_PARENTS = 2**12  # of one batch, so that joining them is brief even if they have few children
_LENIENCE = 1e-9  # an early test must not fail by rounding where `judge` would pass


class Filters(NamedTuple):
    """What a result must meet besides being beyond chance."""

    min_support: int
    max_buyer_share: Fraction
    min_confidence: Fraction


class SoundSearch:
    """Items go by their numbers in the evidence. The required ones are the first, or the given ones the last."""

    def __init__(self, evidence: Evidence, bands: Ints, graph: Graph, filters: Filters, roots: int) -> None:
        """Only the first `roots` items start an itemset."""
        self._evidence, self._graph, self._filters, self._roots = evidence, graph, filters, roots
        supports, (gains, peaks) = bands.sum(axis=1), evidence.gains()
        self._items = Items((bands / evidence.band_sizes).ravel(), peaks, bands.shape[1])
        numbers, zeros = np.arange(len(supports)), np.zeros(len(supports))
        self._singles = Level(numbers * 0, numbers, supports, zeros, zeros, numbers, gains, bands.ravel())
        self._scratch = np.empty((2, LONGEST), np.int64)
        self.one_buyer = False  # whether `max_buyer_share` has ruled anything out
        self.done, self.found = 0.0, 0  # roughly which share of the running search, and its results

    def run(self, wanted: Wanted, blocked: Bools, leaders: Leaders) -> None:
        """Give `leaders` the best results without the blocked items."""
        self._wanted, self._leaders, self.done = wanted, leaders, 0.0
        self._batch = _FIRST_CLUSTER_BATCH if self._evidence.index is None else _FIRST_BATCH
        self._descend(self._singles._replace(bounds=np.where(blocked, PRUNED, 0.0)), 1, 1.0)

    def _descend(self, level: Level, length: int, weight: float) -> None:
        """Search the supersets of a level's itemsets. They make up `weight` of the whole search."""
        self._prune(level, length)
        waiting, bar, finish = self._parents(level, length), self._leaders.bar, self.done + weight
        while len(waiting):
            children = Level.empty(self._batch + len(self._singles.lasts), length + 1, self._items.band_count)
            hurdle = float(self._evidence.hurdles[length + 1]) - _LENIENCE
            chosen = waiting[:_MOST_PARENTS]
            used, count = lengthen(level, length, chosen, self._graph, self._items, hurdle, self._batch, children)
            self._batch = min(self._batch + count // 2, _FULL_BATCH)
            children, share = self._measure(children.take(slice(count)), length + 1), used / len(waiting)
            if length + 1 < self._wanted.max_length and len(children.lasts):
                self._descend(children, length + 1, (finish - self.done) * share)
            else:
                self.done += (finish - self.done) * share
            self.found = min(self._leaders.count, self._leaders.most)
            self._evidence.scheduler.report(self.done, self.found)
            waiting = waiting[used:]
            if bar is not self._leaders.bar and len(waiting):
                self._prune(level, length)
                waiting, bar = waiting[level.bounds[waiting] != PRUNED], self._leaders.bar
        self.done = finish

    def _parents(self, level: Level, length: int) -> Ints:
        """The itemsets to lengthen, the most promising first."""
        chosen = level.bounds != PRUNED
        if self._wanted.kind == BUNDLES and length <= self._wanted.skipped:
            chosen &= level.lasts == length - 1
        elif length == 1:
            chosen[self._roots :] = False
        places = np.flatnonzero(chosen)
        return places[np.argsort(-level.bounds[places], kind="stable")]

    def _prune(self, level: Level, length: int) -> None:
        prune(level, length, self._items, self._wanted, self._leaders.bar, *self._scratch)

    def _survivors(self, level: Level, length: int) -> Level:
        self._prune(level, length)
        return level.take(np.flatnonzero(level.bounds != PRUNED))

    def _measure(self, level: Level, length: int) -> Level:
        """Offer the sound itemsets of a level, and give those that may lead to more. Cheap tests come first."""
        evidence, filters = self._evidence, self._filters
        if not len((level := self._survivors(level, length)).lasts):
            return level
        (supports,) = added(evidence.map(count_rows, lists=lists_of(level.items.reshape(-1, length))))
        likely = beyond_chance(supports, level.expected * (1 - _LENIENCE), length, evidence.counts.item_count)
        level = level._replace(
            supports=supports, bounds=np.where(likely & (supports >= filters.min_support), 0, PRUNED)
        )
        if not len((level := self._survivors(level, length)).lasts):
            return level

        itemsets = level.items.reshape(-1, length)
        sums = evidence.sums(lists_of(itemsets))
        # Too few buyers cannot share the utility widely enough, and a superset has no more.
        shared = sums.named[BUYERS::3] + sums.unnamed[BUYERS::3] >= -(-1 // filters.max_buyer_share)
        self.one_buyer |= not shared.all()
        level = level._replace(gains=sums.gains, bounds=np.where(shared, 0, PRUNED))
        self._prune(level, length)

        places = np.flatnonzero(level.bounds != PRUNED)
        chances = evidence.chances(itemsets[places])
        places, chances = places[chances.sound], Chances(*(field[chances.sound] for field in chances))
        if length >= self._wanted.min_length and len(places):
            self._offer(itemsets, sums, places, chances)
        return level.take(places)._replace(bands=chances.bands.ravel())

    def _offer(self, itemsets: Ints, sums: Sums, places: Ints, chances: Chances) -> None:
        """Give the leaders what passes their bar and the filters, of the itemsets at `places`."""
        kind, length, filters = self._wanted.kind, itemsets.shape[1], self._filters
        parts, supports = sums.parts.reshape(-1, length)[places], sums.supports[places, None]
        if kind == BUNDLES:
            excess = excess_of((parts.sum(axis=1) - parts.max(axis=1))[:, None], supports, chances.expected[:, None])
            required = min(self._wanted.skipped, length)
            if required:
                excess[itemsets[places, required - 1] != required - 1] = 0
        else:
            members = slice(1 if kind == OFFERS else length)
            excess = excess_of(parts[:, members], supports, chances.splits[:, members])
            others = chances.others[:, members]
            excess[~_at_most(others - supports, others, 1 - filters.min_confidence)] = 0
        passing = excess >= self._leaders.bar.low
        asked = np.flatnonzero(passing.any(axis=1))
        _, positive, best = self._evidence.buyers(lists_of(itemsets), sums, places[asked])
        refused = asked[(positive == 0) | ~_at_most(best, positive, filters.max_buyer_share)]
        passing[refused] = False
        self.one_buyer |= len(refused) > 0

        which, member = np.nonzero(passing)
        items = itemsets[places[which]]
        if kind != BUNDLES:  # a rule's key has the consequent last
            items = np.take_along_axis(items, np.argsort(np.arange(length) == member[:, None], kind="stable"), axis=1)
        self._leaders.add(excess[which, member], items, shift=int(kind == OFFERS))


def _at_most(parts: Ints, wholes: Ints, share: Fraction) -> Bools:
    """`parts <= wholes * share`, exactly: Python's integers decide where floats are too close to tell."""
    limits = wholes * float(share)
    within, close = parts <= limits, np.abs(parts - limits) <= _LENIENCE * limits
    within[close] = parts[close].astype(object) * share.denominator <= wholes[close].astype(object) * share.numerator
    return within
