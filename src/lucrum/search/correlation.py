"""Bond and all-confidence: an itemset's support over the rows with any of its items, or with its commonest one.

Neither can be told from the rows that hold the itemset, so each item's rows are kept as a bitmap without its empty
words. Item `i` has the places `starts[i]:starts[i + 1]` of two arrays:

    words  [ 0      | 5      | 6      ]    which 64 rows
    bits   [ 0b1001 | 0b0100 | 0b1111 ]    which of those hold it
"""

from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

import numpy as np

from lucrum.core.arrays import Bools, Int64s, ItemsetArrays, Rows, Uint32s, offsets_of
from lucrum.core.threads import run_all
from lucrum.jit.decorators import helper, inlined, kernel
from lucrum.jit.intrinsics import count_bits, raw, widen
from lucrum.search.ancestors import with_categories
from lucrum.search.families.ordering import order_by_items

_ITEMSETS_A_TASK = 2**13
_EFFORT_A_WORD = 8


class RowSets(NamedTuple):
    starts: Int64s
    words: Uint32s
    bits: Int64s
    word_count: int


class Union(NamedTuple):
    """The rows with any of some items. Items are added and taken off at one end, as a depth-first search does."""

    rows: Int64s  # a whole bitmap
    items: Int64s  # how many there are, then their codes
    sizes: Int64s  # sizes[n] rows hold one of the first n items
    changes: Int64s  # a (word, former bits) pair for each change of `rows`. Each adds a row, which limits their number
    change_ends: Int64s  # where the changes by the first n items end
    effort: Int64s  # one number: see `take_effort`


def new_union(sets: RowSets, longest: int) -> Union:
    items, sizes, ends = np.zeros((3, longest + 2), np.int64)
    changes = np.empty(2 * min(64 * sets.word_count, len(sets.words)) + 2, np.int64)
    return Union(np.zeros(sets.word_count, np.int64), items, sizes, changes, ends, np.zeros(1, np.int64))


@helper
def union_size(sets: RowSets, union: Union, codes: Int64s, count: int) -> int:
    """How many rows hold any of `codes[:count]`. Only the codes that differ from the last call's cost time."""
    same, held = 0, union.items[0]
    while same < min(count, held) and union.items[same + 1] == codes[same]:
        same += 1
    if same < max(count, held):
        end = union.change_ends[same]
        for change in range(union.change_ends[held] - 2, end - 2, -2):
            union.rows[union.changes[change]] = union.changes[change + 1]
        for place in range(same, count):
            code, size = codes[place], union.sizes[place]
            union.effort[0] += _EFFORT_A_WORD * (sets.starts[code + 1] - sets.starts[code])
            for at in range(sets.starts[code], sets.starts[code + 1]):
                word = widen(sets.words[at])
                former = union.rows[word]
                added = sets.bits[at] & ~former
                union.changes[end], union.changes[end + 1], union.rows[word] = word, former, former | added
                end += 2 * (added != 0)
                size += count_bits(added)
            union.items[place + 1], union.sizes[place + 1], union.change_ends[place + 1] = code, size, end
        union.items[0] = count
    rows: int = union.sizes[count]
    return rows


@inlined
def adds_more_than(sets: RowSets, union: Union, code: int, most: int) -> bool:
    """Whether an item is in more than `most` rows beyond the union."""
    at, end = sets.starts[code], sets.starts[code + 1]
    while at < end and most >= 0:
        most -= count_bits(sets.bits[at] & ~union.rows[sets.words[at]])
        at += 1
    union.effort[0] += _EFFORT_A_WORD * (at - sets.starts[code]) // 2
    return most < 0


@inlined
def take_effort(union: Union) -> int:
    """What the union has cost since this was last asked."""
    effort: int = union.effort[0]
    if effort:  # searches without a bond share one idle union
        union.effort[0] = 0
    return effort


@kernel
def _list_words(rows: Rows, wanted: Bools, latest: Int64s, ends: Int64s, sets: RowSets) -> None:
    """Append each wanted item's words at its end in `ends`, or only move the ends if `sets` has no room."""
    count, writing = len(rows.offsets) - 1, len(sets.words) > 0
    rows, latest, ends, sets = raw(rows), raw(latest), raw(ends), raw(sets)
    for row in range(count):
        for cell in range(rows.offsets[row], rows.offsets[row + 1]):
            item = rows.items[cell]
            if wanted[item]:
                ends[item] += latest[item] != row >> 6
                latest[item] = row >> 6
                if writing:
                    sets.words[ends[item] - 1] = row >> 6
                    sets.bits[ends[item] - 1] |= 1 << (row & 63)


def empty_row_sets(starts: Int64s, word_count: int) -> RowSets:
    return RowSets(starts, np.empty(starts[-1], np.uint32), np.zeros(starts[-1], np.int64), word_count)


def row_sets(rows: Rows, wanted: Bools) -> RowSets:
    """The rows of each wanted item."""
    sizes = np.zeros(len(wanted), np.int64)
    _list_words(rows, wanted, np.full(len(wanted), -1), sizes, empty_row_sets(np.zeros(1, np.int64), 0))
    sets = empty_row_sets(offsets_of(sizes), len(rows.offsets) // 64 + 1)
    _list_words(rows, wanted, np.full(len(wanted), -1), sets.starts.copy(), sets)
    return sets


def join_row_sets(partitions: list[RowSets]) -> RowSets:
    """The sets of the partitions' rows, laid end to end."""
    if len(partitions) == 1:
        return partitions[0]
    whole = empty_row_sets(np.sum([sets.starts for sets in partitions], axis=0), 0)
    ends, word_count = whole.starts[:-1].copy(), 0
    for sets in partitions:
        sizes = np.diff(sets.starts)
        places = np.repeat(ends - sets.starts[:-1], sizes) + np.arange(len(sets.words))
        whole.words[places], whole.bits[places] = sets.words + word_count, sets.bits
        ends, word_count = ends + sizes, word_count + sets.word_count
    return whole._replace(word_count=word_count)


@kernel
def _measure_unions(
    found: ItemsetArrays, chosen: Int64s, sets: RowSets, union: Union, codes: Int64s, sizes: Int64s
) -> None:
    """Set the size of the union of each chosen itemset."""
    sets, union, codes = raw(sets), raw(union), raw(codes)
    for itemset in chosen:
        first, length = found.offsets[itemset], found.offsets[itemset + 1] - found.offsets[itemset]
        for place in range(length):
            codes[place] = found.items[first + place]
        sizes[itemset] = union_size(sets, union, codes, length)


def _count_rows(rows: Rows, found: ItemsetArrays, item_count: int, parents: Int64s | None, threads: int) -> Int64s:
    """The size of each itemset's union, followed by each item's support."""
    rows = rows if parents is None else with_categories(rows, parents, threads)
    sets, longest = row_sets(rows, np.bincount(found.items, minlength=item_count) > 0), np.diff(found.offsets).max()
    order, sizes = order_by_items(found, threads), np.empty_like(found.supports)  # so that neighbours start alike
    run_all(
        lambda chosen: _measure_unions(
            found, chosen, sets, new_union(sets, longest), np.empty(longest, np.int64), sizes
        ),
        np.array_split(order, len(order) // _ITEMSETS_A_TASK + 1),
        threads,
    )
    return np.concatenate([sizes, np.bincount(rows.items, minlength=item_count)])


def denominators(
    map_rows: Callable[[Callable[[Rows], Int64s]], Iterable[Int64s]],
    found: ItemsetArrays,
    item_count: int,
    parents: Int64s | None,
    threads: int,
) -> tuple[Int64s, Int64s]:
    """For each itemset, how many rows hold any of its items, and how many hold its commonest one."""
    if not len(found.supports):
        return found.supports, found.supports
    count = partial(_count_rows, found=found, item_count=item_count, parents=parents, threads=threads)
    unions, supports = np.split(np.sum(list(map_rows(count)), axis=0), [len(found.supports)])
    return unions, np.maximum.reduceat(supports[found.items], found.offsets[:-1])
