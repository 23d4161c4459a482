"""Finding the pairs that are beyond chance. Every longer itemset that is sound is a clique of them."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

import numpy as np

from lucrum.core.arrays import Floats, Int32s, Int64s, Ints, offsets_of
from lucrum.jit.decorators import helper, kernel
from lucrum.jit.intrinsics import lowest_bit, raw, widen
from lucrum.measures.chance import clears
from lucrum.measures.index import ONE, Index, build_index
from lucrum.measures.measuring import Evidence
from lucrum.measures.steps import ONE_THREAD, Step, check_memory, collecting, run_kernel, run_steps
from lucrum.search.problem import Problem
from lucrum.search.scheduler import Scheduler
from lucrum.search.sharding import Shard

MapShards = Callable[[Callable[[Problem, Shard], Ints], Ints, Ints], Iterable[Ints]]
"""`map_shards(function, order, supports)` of a cluster."""

_COPIES = 2  # of the pairs, that joining and sorting them takes
_EARLIER, _LATER, _SUPPORT, _EARLIER_GAINS, _LATER_GAINS, _PAIR = range(6)
_LENIENCE = 1e-9  # `judge` has the last word, and adds up in another order


class Graph(NamedTuple):
    """Item `i` and each of `later[offsets[i]:offsets[i + 1]]`, which ascend and are above it, are beyond chance."""

    offsets: Int64s
    later: Int64s
    supports: Int64s
    earlier_gains: Int64s  # the gains of each of the two in the rows that hold both
    later_gains: Int64s


class PairTest(NamedTuple):
    """What makes a pair beyond chance. The items are in the order of the scan."""

    counts: Floats  # [item, band]: its support there
    shares: Floats  # [item, band]: that, as a share of the band
    band_count: int
    hurdle: float
    min_support: int


class _Sorted(NamedTuple):
    """The row in slot `s` starts at `starts[s]`, and holds places in the order of the scan, ascending."""

    starts: Int64s
    places: Int32s
    gains: Int64s


def find_pairs(
    evidence: Evidence, bands: Ints, min_support: int, order: Ints, first_lead: int, map_shards: MapShards | None
) -> Ints:
    """A row for each pair of `order` that is beyond chance, and whose later item is at `first_lead` or after."""
    counts = bands[order].astype(np.float64)
    hurdle = float(evidence.hurdles[2]) - _LENIENCE
    test = PairTest(counts.ravel(), (counts / evidence.band_sizes).ravel(), counts.shape[1], hurdle, min_support)
    if evidence.index is not None:
        pairs = _scan(evidence.index, order, range(first_lead, len(order)), test, evidence.scheduler)
    else:
        assert map_shards is not None
        codes, supports, found = evidence.codes[order], evidence.counts.supports, _Found()
        scan = partial(_scan_shard, first_lead=first_lead, test=test)
        for own in map_shards(scan, codes, supports):
            found.add(own.ravel())
        pairs = found.pairs()
    pairs[:, :_SUPPORT] = order[pairs[:, :_SUPPORT]]
    return pairs


def partners_of_all(pairs: Ints, leads: Ints, item_count: int) -> Ints:
    """The items that are in a pair with each of the leads but themselves."""
    ends = np.concatenate([pairs[np.isin(pairs[:, _EARLIER], leads), _LATER], pairs[:, _EARLIER], leads])
    return np.flatnonzero(np.bincount(ends, minlength=item_count) == len(leads))


def graph_of(pairs: Ints, item_count: int) -> Graph:
    """From pairs that were scanned in ascending order."""
    order = np.argsort(pairs[:, _EARLIER] * item_count + pairs[:, _LATER])
    offsets = offsets_of(np.bincount(pairs[:, _EARLIER], minlength=item_count))
    return Graph(offsets, *(pairs[order, column] for column in range(_LATER, _PAIR)))


class _Found:
    def __init__(self) -> None:
        self._chunks, self._bytes, self._checked = [np.empty(0, np.int64)], 0, 0

    def add(self, chunk: Ints) -> None:
        self._chunks.append(chunk)
        self._bytes += chunk.nbytes
        if self._bytes > self._checked:
            self._checked = self._bytes * 9 // 8
            check_memory(_COPIES * self._checked)

    def pairs(self) -> Ints:
        return np.concatenate(self._chunks).reshape(-1, _PAIR)


def _scan_shard(problem: Problem, shard: Shard, first_lead: int, test: PairTest) -> Ints:
    zeros, wanted = np.zeros(problem.row_count, np.int64), shard.wanted
    index = build_index(problem.rows, shard.order[: wanted.stop], problem.item_count, zeros, zeros, None)
    return _scan(index, np.arange(wanted.stop), range(max(wanted.start, first_lead), wanted.stop), test, ONE_THREAD)


def _scan(index: Index, order: Ints, leads: range, test: PairTest, scheduler: Scheduler) -> Ints:
    starts, found = offsets_of(index.lengths), _Found()
    rows = _Sorted(starts[:-1].copy(), np.empty(starts[-1], np.int32), np.empty(starts[-1], np.int64))
    run_kernel(ONE_THREAD, range(len(order)), _transpose, index, order, rows)
    rows = rows._replace(starts=starts)

    def make_step() -> Step:
        tallies, seen = np.zeros(3 * len(order), np.int64), np.empty(len(order), np.int32)
        pairs = np.empty(_PAIR * (len(order) + 2**12), np.int64)
        return collecting(partial(_find, index, order, rows, test, tallies, seen, pairs), pairs, found.add)

    run_steps(scheduler, leads, make_step)
    return found.pairs()


@kernel
def _transpose(index: Index, order: Int64s, rows: _Sorted, first: int, stop: int, effort: int) -> int:
    """Append the items `order[first:]` to their rows at `starts`, which move on."""
    index, rows = raw(index), raw(rows)
    while first < stop and effort > 0:
        item = order[first]
        cell = index.offsets[item]
        for block in range(index.starts[item], index.ends[item]):
            bits = index.bits[block]
            while bits:
                slot = 64 * index.words[block] + lowest_bit(bits)
                to = rows.starts[slot]
                rows.places[to], rows.gains[to], rows.starts[slot] = first, max(index.utilities[cell], 0), to + 1
                cell, bits = cell + 1, bits & (bits - ONE)
        effort -= 1 + cell - index.offsets[item]
        first += 1
    return first


@kernel
def _find(
    index: Index,
    order: Int64s,
    rows: _Sorted,
    test: PairTest,
    tallies: Int64s,
    seen: Int32s,
    pairs: Int64s,
    first: int,
    stop: int,
    effort: int,
) -> tuple[int, int]:
    """Write the pairs of each lead with the items before it. `tallies` is all 0 between leads."""
    room, written, bands = len(pairs) - _PAIR * len(order), 0, test.band_count
    index, rows, tallies, seen = raw(index), raw(rows), raw(tallies), raw(seen)
    while first < stop and effort > 0 and written <= room:
        met, taken = _tally(index, order[first], first, rows, tallies, seen)
        counts = test.counts[first * bands :]
        for place in range(met):
            other = widen(seen[place])
            support = tallies[3 * other]
            if support >= test.min_support:
                expected, shares = 0.0, test.shares[other * bands :]
                for band in range(bands):
                    expected += counts[band] * shares[band]
                if clears(support, expected, test.hurdle):
                    pairs[written + _EARLIER], pairs[written + _LATER] = other, first
                    for field in range(3):
                        pairs[written + _SUPPORT + field] = tallies[3 * other + field]
                    written += _PAIR
            tallies[3 * other] = tallies[3 * other + 1] = tallies[3 * other + 2] = 0
        effort -= 1 + 4 * taken + bands * met
        first += 1
    return first, written


@helper
def _tally(index: Index, item: int, lead: int, rows: _Sorted, tallies: Int64s, seen: Int32s) -> tuple[int, int]:
    """For each item before the lead in the lead's rows: support, its gains and the lead's. Gives items and cells."""
    met, taken, own = 0, 0, index.offsets[item]
    for block in range(index.starts[item], index.ends[item]):
        bits = index.bits[block]
        while bits:
            cell = start = rows.starts[64 * index.words[block] + lowest_bit(bits)]
            gain = max(index.utilities[own], 0)
            while rows.places[cell] != lead:
                other = widen(rows.places[cell])
                seen[met] = other
                met += tallies[3 * other] == 0
                tallies[3 * other] += 1
                tallies[3 * other + 1] += rows.gains[cell]
                tallies[3 * other + 2] += gain
                cell += 1
            taken, own, bits = taken + 4 + cell - start, own + 1, bits & (bits - ONE)
    return met, taken
