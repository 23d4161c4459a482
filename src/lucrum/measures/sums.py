"""What the rows of one index give for given itemsets. All of it can be added up, or merged, across partitions."""

from functools import partial
from typing import NamedTuple

import numpy as np

from lucrum.core.arrays import Int64s, Ints
from lucrum.jit.decorators import helper, kernel
from lucrum.jit.intrinsics import count_bits, lowest_bit, raw, widen
from lucrum.measures.chance import LONGEST
from lucrum.measures.index import ONE, Index, Meet, intersect, room_to_meet, seek
from lucrum.measures.steps import Step, collecting, run_steps
from lucrum.search.scheduler import Scheduler

BUYERS, POSITIVE, BEST = range(3)
"""Of some buyers: how many they are, the sum of their utilities that are positive, and the greatest of those."""

_ENTRY = 4  # itemset, label, rows, utility


class Lists(NamedTuple):
    """Itemsets by their numbers in an index: itemset `i` is `items[offsets[i]:offsets[i + 1]]`, and not empty."""

    offsets: Int64s
    items: Int64s


class Sums(NamedTuple):
    """Over the rows that hold each itemset."""

    supports: Int64s
    baskets: Int64s  # the utility of the whole rows
    parts: Int64s  # for each item
    gains: Int64s  # for each item: its part without the losses
    named: Int64s  # BUYERS, POSITIVE and BEST of the rows' labels
    unnamed: Int64s  # the same of the rows without a label, each of which is one buyer


class _Scratch(NamedTuple):
    meet: Meet
    utilities: Int64s  # of the itemset, in each of its rows
    seen: Int64s  # the labels of those rows
    counts: Int64s  # by label; all 0 between itemsets
    spent: Int64s  # by label


def _scratch(index: Index) -> _Scratch:
    slots, labels = len(index.labels), int(index.labels.max(initial=0)) + 1
    utilities, seen = np.empty((2, slots + 1), np.int64)
    return _Scratch(room_to_meet(index), utilities, seen, *np.zeros((2, labels), np.int64))


def _no_sums(lists: Lists) -> Sums:
    count, cells = len(lists.offsets) - 1, len(lists.items)
    return Sums(*(np.zeros(size, np.int64) for size in (count, count, cells, cells, 3 * count, 3 * count)))


def add_up(index: Index, scheduler: Scheduler, lists: Lists) -> Sums:
    sums, nowhere = _no_sums(lists), np.empty(0, np.int64)

    def make_step() -> Step:
        add = partial(_add_up, index, lists, sums, _scratch(index), nowhere)
        return lambda first, stop, effort: add(first, stop, effort)[0]

    run_steps(scheduler, range(len(sums.supports)), make_step)
    return sums


def by_label(index: Index, scheduler: Scheduler, lists: Lists) -> Ints:
    """A row for each itemset and label that meet: the itemset, the label, how many rows, and its utility in them."""
    sums, found = _no_sums(lists), [np.empty(0, np.int64)]

    def make_step() -> Step:
        scratch = _scratch(index)
        entries = np.empty(_ENTRY * (len(scratch.counts) + 2**14), np.int64)
        return collecting(partial(_add_up, index, lists, sums, scratch, entries), entries, found.append)

    run_steps(scheduler, range(len(sums.supports)), make_step)
    return np.concatenate(found).reshape(-1, _ENTRY)


@kernel
def _add_up(
    index: Index, lists: Lists, sums: Sums, scratch: _Scratch, entries: Int64s, first: int, stop: int, effort: int
) -> tuple[int, int]:
    """Fill `sums`, and write to `entries` unless it is empty. It pauses when one more itemset might not fit there."""
    word_count, room, written = len(index.bands), len(entries) - _ENTRY * len(scratch.counts), 0
    listing = len(entries) > 0
    index, lists, sums, scratch = raw(index), raw(lists), raw(sums), raw(scratch)
    while first < stop and effort > 0 and not (listing and written > room):
        begin, end = lists.offsets[first], lists.offsets[first + 1]
        size, taken = intersect(index, word_count, lists.items, begin, end, scratch.meet)
        support = _rows_in(scratch.meet, size)
        for row in range(support):
            scratch.utilities[row] = 0
        for member in range(begin, end):
            sums.parts[member], sums.gains[member] = _add_part(index, word_count, lists.items[member], scratch, size)
        sums.supports[first] = support
        for place in range(_add_rows(index, scratch, size, sums, first)):
            label = scratch.seen[place]
            _add_buyer(sums.named, first, scratch.spent[label])
            if listing:
                entries[written], entries[written + 1] = first, label
                entries[written + 2], entries[written + 3] = scratch.counts[label], scratch.spent[label]
                written += _ENTRY
            scratch.counts[label] = scratch.spent[label] = 0
        effort -= taken + 4 * support * (end - begin + 2)
        first += 1
    return first, written


@helper
def _add_part(index: Index, word_count: int, item: int, scratch: _Scratch, size: int) -> tuple[int, int]:
    """Add an item's utility to each row of the meet. Gives its sum, and that of its gains."""
    block = start = index.starts[item]
    end, row, part, gains = index.ends[item], 0, 0, 0
    for entry in range(size):
        word, bits = scratch.meet.words[entry], scratch.meet.bits[entry]
        block = start + word if end - start == word_count else seek(index.words, block, end, word)
        held, first = index.bits[block], index.firsts[block]
        while bits:
            utility = index.utilities[first + count_bits(held & ~bits & (bits - ONE))]
            scratch.utilities[row] += utility
            part, gains, row, bits = part + utility, gains + max(utility, 0), row + 1, bits & (bits - ONE)
    return part, gains


@helper
def _add_rows(index: Index, scratch: _Scratch, size: int, sums: Sums, itemset: int) -> int:
    """Add the rows of the meet to `baskets`, and to `unnamed` or their labels. Gives how many labels it has seen."""
    row = seen = baskets = buyers = positive = best = 0
    for entry in range(size):
        bits = scratch.meet.bits[entry]
        while bits:
            slot, utility = 64 * scratch.meet.words[entry] + lowest_bit(bits), scratch.utilities[row]
            label = widen(index.labels[slot])
            if label < 0:
                buyers, positive, best = buyers + 1, positive + max(utility, 0), max(best, utility)
            else:
                scratch.seen[seen] = label
                seen += scratch.counts[label] == 0
                scratch.counts[label] += 1
                scratch.spent[label] += utility
            baskets, row, bits = baskets + index.totals[slot], row + 1, bits & (bits - ONE)
    sums.baskets[itemset] = baskets
    at = 3 * itemset
    sums.unnamed[at + BUYERS], sums.unnamed[at + POSITIVE], sums.unnamed[at + BEST] = buyers, positive, best
    return seen


@helper
def _add_buyer(buyers: Int64s, itemset: int, utility: int) -> None:
    buyers[3 * itemset + BUYERS] += 1
    buyers[3 * itemset + POSITIVE] += max(utility, 0)
    buyers[3 * itemset + BEST] = max(buyers[3 * itemset + BEST], utility)


def count_rows(index: Index, scheduler: Scheduler, lists: Lists) -> tuple[Ints]:
    """Only the supports, which take no step for each row."""
    supports = np.empty(len(lists.offsets) - 1, np.int64)
    run_steps(
        scheduler, range(len(supports)), lambda: partial(_count_rows, index, lists, supports, room_to_meet(index))
    )
    return (supports,)


@kernel
def _count_rows(index: Index, lists: Lists, supports: Int64s, meet: Meet, first: int, stop: int, effort: int) -> int:
    """Fill `supports` from `first` on."""
    word_count = len(index.bands)
    index, lists, meet = raw(index), raw(lists), raw(meet)
    while first < stop and effort > 0:
        size, taken = intersect(index, word_count, lists.items, lists.offsets[first], lists.offsets[first + 1], meet)
        supports[first] = _rows_in(meet, size)
        first, effort = first + 1, effort - taken
    return first


@helper
def _rows_in(meet: Meet, size: int) -> int:
    rows = 0
    for entry in range(size):
        rows += count_bits(meet.bits[entry])
    return rows


def count_subsets(index: Index, scheduler: Scheduler, itemsets: Ints, band_count: int) -> tuple[Ints]:
    """For a matrix of itemsets: `table[itemset, subset, band]`, laid out flat. A subset is a mask of items."""
    count, length = itemsets.shape
    table, items = np.zeros((count << length) * band_count, np.int64), itemsets.ravel()

    def make_step() -> Step:
        chosen = np.empty(LONGEST, np.int64)
        return partial(_count_subsets, index, items, length, band_count, table, room_to_meet(index), chosen)

    run_steps(scheduler, range(count), make_step)
    return (table,)


@kernel
def _count_subsets(
    index: Index,
    items: Int64s,
    length: int,
    band_count: int,
    table: Int64s,
    meet: Meet,
    chosen: Int64s,
    first: int,
    stop: int,
    effort: int,
) -> int:
    """Count each subset's rows by band. A subset of the items shared with the itemset before is copied from there."""
    word_count, begin, row = len(index.bands), first, band_count << length
    index, items, table, meet, chosen = raw(index), raw(items), raw(table), raw(meet), raw(chosen)
    while first < stop and effort > 0:
        shared = 0
        for member in range(length if first > begin else 0):
            shared |= widen(items[first * length + member] == items[(first - 1) * length + member]) << member
        for subset in range(1, 1 << length):
            counts = first * row + subset * band_count
            if subset & shared == subset:
                for band in range(band_count):
                    table[counts + band] = table[counts - row + band]
                continue
            size = 0
            for member in range(length):
                chosen[size] = items[first * length + member]
                size += subset >> member & 1
            size, taken = intersect(index, word_count, chosen, 0, size, meet)
            for entry in range(size):
                table[counts + index.bands[meet.words[entry]]] += count_bits(meet.bits[entry])
            effort -= taken + 4 * size
        effort -= row
        first += 1
    return first
