"""Measuring given itemsets on data that is in this process or on a cluster."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np

from lucrum.core.arrays import Floats, Int64s, Ints, cut_evenly, offsets_of
from lucrum.core.dataset import Dataset
from lucrum.core.flat_table import Column
from lucrum.core.partition import Partition
from lucrum.core.rows import row_totals
from lucrum.measures.chance import LONGEST, Chances, Counts, added, bands_of, hurdles, judge
from lucrum.measures.index import Index, build_index
from lucrum.measures.steps import ONE_THREAD, run_kernel
from lucrum.measures.sums import BEST, BUYERS, POSITIVE, Lists, Sums, add_up, by_label, count_subsets
from lucrum.search.ancestors import with_categories
from lucrum.search.scheduler import Scheduler

Outcome = TypeVar("Outcome")
Labeller = Callable[[Partition], Ints | None]

_MOST_CELLS = 2**21  # of a table that each partition sends at a time


class Measures(NamedTuple):
    """Of itemsets of any lengths, in the rows' units. The first three have a value for each item."""

    parts: Int64s
    splits: Floats  # the expected support of the split into the item and the others
    others: Int64s  # the support of the others
    supports: Int64s
    expected: Floats  # NaN for one item, and past LONGEST; as are the splits
    baskets: Int64s  # the utility of their whole transactions
    buyers: Int64s
    positive: Int64s  # the sum of the utilities from the buyers with a positive one
    best: Int64s  # the utility from the best buyer


def customers(partition: Partition) -> Ints | None:
    return partition.customers


def lists_of(itemsets: Ints) -> Lists:
    """The rows of a matrix."""
    return Lists(np.arange(len(itemsets) + 1) * itemsets.shape[1], itemsets.ravel())


def numbered(offsets: Ints, codes: Ints) -> tuple[Ints, Lists]:
    """The different codes of some itemsets, and the itemsets by the places of their codes among those."""
    distinct, numbers = np.unique(codes, return_inverse=True)
    return distinct.astype(np.int64), Lists(np.ascontiguousarray(offsets), numbers)


class Evidence:
    """An index of some items in each partition, where that partition is. Items go by their place in `codes`."""

    def __init__(
        self, dataset: Dataset, counts: Counts, codes: Ints, scheduler: Scheduler, label: Labeller = customers
    ) -> None:
        self.codes, self.counts, self.scheduler = codes, counts, scheduler
        self.band_sizes = counts.band_sizes[counts.band_sizes > 0]
        self.hurdles = hurdles(counts.item_count)
        catalog = dataset.catalog
        has_categories = catalog.parents is not None and np.isin(codes, catalog.parents).any()
        build: Any = partial(
            _index,
            band_numbers=np.cumsum(counts.band_sizes > 0) - 1,
            label=label,
            codes=codes,
            item_count=max(len(catalog), int(codes.max(initial=0)) + 1),
            parents=catalog.parents if has_categories else None,
        )
        self._spread: Any = dataset.distributed and dataset.distributed.transform(build, dataset.row_count)
        self.index: Index | None = None if self._spread else build(dataset.partition)

    def map(self, function: Callable[..., Outcome], **arguments: Any) -> Iterable[Outcome]:
        """`function(index, scheduler, **arguments)` for each partition, in any order."""
        if self.index is not None:
            return [function(self.index, self.scheduler, **arguments)]
        outcomes: Iterable[Outcome] = self._spread.map(partial(function, scheduler=ONE_THREAD, **arguments))
        return outcomes

    def sums(self, lists: Lists) -> Sums:
        """A customer may be in several partitions. `named` then counts too many buyers, and `buyers` mends it."""
        remaining = iter(self.map(add_up, lists=lists))
        sums = next(remaining)
        for more in remaining:
            best = np.maximum(sums.unnamed[BEST::3], more.unnamed[BEST::3])
            sums = Sums(*added([sums, more]))
            sums.unnamed[BEST::3] = best
        return sums

    def buyers(self, lists: Lists, sums: Sums, places: Ints) -> tuple[Ints, Ints, Ints]:
        """BUYERS, POSITIVE and BEST of the itemsets at these places."""
        named, unnamed = sums.named.reshape(-1, 3)[places], sums.unnamed.reshape(-1, 3)[places]
        if self.index is None and named.any():
            for span in cut_evenly(sizes := offsets_of(named[:, BUYERS]), int(sizes[-1]) // _MOST_CELLS + 1):
                own = Column(lists.items, offsets=(lists.offsets,)).take(places[span.start : span.stop])
                named[span.start : span.stop] = _merge_buyers(
                    self.by_label(Lists(own.offsets[0], own.values)), len(span)
                )
        both = named + unnamed
        return both[:, BUYERS], both[:, POSITIVE], np.maximum(named[:, BEST], unnamed[:, BEST])

    def by_label(self, lists: Lists) -> Ints:
        """The rows of `sums.by_label`, from all partitions."""
        return np.concatenate([*self.map(by_label, lists=lists)])

    def tables(self, itemsets: Ints) -> Iterator[Ints]:
        """The tables of `count_subsets` over all partitions, for a run of the itemsets at a time."""
        most = _MOST_CELLS // (max(len(self.band_sizes), 1) << itemsets.shape[1])
        for start in range(0, len(itemsets), most):
            run = itemsets[start : start + most]
            yield added(self.map(count_subsets, itemsets=run, band_count=len(self.band_sizes)))[0]

    def chances(self, itemsets: Ints) -> Chances:
        """For a matrix of itemsets with 2 to LONGEST columns. The fields with several values for each are matrices."""
        (count, length), bands, done = itemsets.shape, len(self.band_sizes), 0
        chances = Chances(
            expected=np.zeros(count),
            sound=np.zeros(count, np.bool_),
            splits=np.zeros((count, length)),
            others=np.zeros((count, length), np.int64),
            bands=np.zeros((count, bands), np.int64),
        )
        for table in self.tables(itemsets) if bands else ():
            own = Chances(*(field[done:].ravel() for field in chances))
            tasks = range(len(table) // (bands << length))
            run_kernel(self.scheduler, tasks, judge, table, length, self.band_sizes, self.hurdles, own)
            done += len(tasks)
        return chances

    def measure(self, lists: Lists) -> Measures:
        sums, lengths = self.sums(lists), lists.offsets[1:] - lists.offsets[:-1]
        expected, splits = np.full(len(lengths), np.nan), np.full(len(lists.items), np.nan)
        others = np.zeros(len(lists.items), np.int64)
        for length in {*np.minimum(lengths, LONGEST + 1).tolist()} - {1, LONGEST + 1}:
            places = np.flatnonzero(lengths == length)
            cells = lists.offsets[places, None] + np.arange(length)
            expected[places], _, splits[cells], others[cells], _ = self.chances(lists.items[cells])
        buyers = self.buyers(lists, sums, np.arange(len(lengths)))
        return Measures(sums.parts, splits, others, sums.supports, expected, sums.baskets, *buyers)

    def supports(self) -> Ints:
        """Of each item."""
        return added(self.map(_supports))[0]

    def gains(self) -> tuple[Ints, Ints]:
        """The sum of each item's gains, and its greatest gain in one row."""
        totals, peaks = np.zeros((2, len(self.codes)), np.int64)
        for own in self.map(_gains):
            totals, peaks = totals + own[0], np.maximum(peaks, own[1])
        return totals, peaks


def _index(
    partition: Partition, band_numbers: Ints, label: Labeller, codes: Ints, item_count: int, parents: Ints | None
) -> Index:
    rows = partition.rows
    bands, totals = band_numbers[bands_of(rows)], row_totals(rows)
    if parents is not None:  # a category adds to neither the size nor the total of its transaction
        rows = with_categories(rows, parents)
    return build_index(rows, codes, item_count, bands, totals, label(partition))


def _supports(index: Index, scheduler: Scheduler) -> tuple[Ints]:
    return (index.offsets[1:] - index.offsets[:-1],)


def _gains(index: Index, scheduler: Scheduler) -> list[Ints]:
    gains, occurs = np.append(index.utilities, 0), np.diff(index.offsets) > 0
    np.maximum(gains, 0, out=gains)
    return [join.reduceat(gains, index.offsets[:-1]) * occurs for join in (np.add, np.maximum)]


def _merge_buyers(entries: Ints, count: int) -> Ints:
    keys, places = np.unique(entries[:, 0] << 32 | entries[:, 1], return_inverse=True)
    spent, merged = np.zeros(len(keys), np.int64), np.zeros((count, 3), np.int64)
    np.add.at(spent, places, entries[:, 3])
    np.add.at(merged[:, BUYERS], keys >> 32, 1)
    np.add.at(merged[:, POSITIVE], keys >> 32, np.maximum(spent, 0))
    np.maximum.at(merged[:, BEST], keys >> 32, spent)
    return merged
