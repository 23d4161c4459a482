"""An index from each item to its rows, as bitsets.

Rows are renumbered into *slots*, band by band, and each band starts a new word of 64 slots. An item has a *block* for
each word in which it occurs. A frequent item has one for every word, so that its blocks need no search.

    block        starts[item] ... ends[item]
    words        which word it is, ascending
    bits         the slots of that word that hold the item
    firsts       where their utilities start in `utilities`
"""

from typing import NamedTuple

import numpy as np

from lucrum.core.arrays import Int32s, Int64s, Ints, Rows, Uint64s, offsets_of
from lucrum.jit.decorators import helper, inlined, kernel
from lucrum.jit.intrinsics import raw, widen
from lucrum.measures.chance import supports_of
from lucrum.measures.steps import ONE_THREAD, check_memory, run_kernel

ONE = np.uint64(1)
_SPARSEST_FREQUENT = 16  # words a row; past that, walking an item's empty blocks costs more than searches would
_SPARE_BLOCKS = 2**20
_BYTES_A_BLOCK = _BYTES_A_CELL = 20  # a cell takes 8 here, and 12 more while pairs are counted


class Index(NamedTuple):
    """Items are numbered by their place in the list that was indexed."""

    starts: Int64s
    ends: Int64s
    words: Int32s
    bits: Uint64s
    firsts: Int64s
    offsets: Int64s  # item `i` has `utilities[offsets[i]:offsets[i + 1]]`
    utilities: Int64s
    bands: Int64s  # by word
    totals: Int64s  # by slot: the utility of the whole row
    lengths: Int32s  # by slot: how many of its items are in the index
    labels: Int32s  # by slot: a customer or a period, or -1


class Meet(NamedTuple):
    """Room for the rows that hold several items: the words that have any, and their bits."""

    words: Int32s
    bits: Uint64s


def build_index(rows: Rows, codes: Ints, item_count: int, bands: Ints, totals: Ints, labels: Ints | None) -> Index:
    """Index the items with these `codes`. The last three have a value for each row."""
    sizes = np.bincount(bands)
    word_counts, by_band = (sizes + 63) // 64, np.argsort(bands.astype(np.uint8), kind="stable")
    slots = np.arange(len(bands)) + (64 * offsets_of(word_counts) - offsets_of(sizes))[:-1].repeat(sizes)
    word_count, supports = int(word_counts.sum()), supports_of(rows, item_count)[codes]
    offsets = offsets_of(supports)

    frequent = np.flatnonzero(supports * _SPARSEST_FREQUENT >= word_count)
    if len(frequent) > (most := max(int(offsets[-1]), _SPARE_BLOCKS) // max(word_count, 1)):
        frequent = frequent[np.argsort(-supports[frequent])[:most]]
    room = supports.copy()
    room[frequent] = word_count
    starts = offsets_of(room)
    check_memory(_BYTES_A_BLOCK * int(starts[-1]) + _BYTES_A_CELL * int(offsets[-1]))
    index = Index(
        starts=starts,
        ends=starts[:-1].copy(),
        words=np.empty(starts[-1], np.int32),
        bits=np.zeros(starts[-1], np.uint64),
        firsts=np.empty(starts[-1], np.int64),
        offsets=offsets,
        utilities=np.empty(offsets[-1], np.int64),
        bands=np.arange(len(sizes)).repeat(word_counts),
        totals=np.zeros(64 * word_count, np.int64),
        lengths=np.zeros(64 * word_count, np.int32),
        labels=np.full(64 * word_count, -1, np.int32),
    )
    index.totals[slots] = totals[by_band]
    if labels is not None:
        index.labels[slots] = labels[by_band]
    index.ends[frequent] += word_count
    index.words[starts[frequent, None] + np.arange(word_count)] = np.arange(word_count)
    numbers, filled = np.zeros(item_count, np.int32), offsets[:-1].copy()
    numbers[codes] = np.arange(1, len(codes) + 1)
    run_kernel(ONE_THREAD, range(len(bands)), _fill, rows, by_band, slots, numbers, index, filled)
    return index


@kernel
def _fill(
    rows: Rows,
    order: Int64s,
    slots: Int64s,
    numbers: Int32s,
    index: Index,
    filled: Int64s,
    first: int,
    stop: int,
    effort: int,
) -> int:
    """Add the rows `order[first:]`, whose slots ascend. `numbers` has each code's number plus 1, or else 0."""
    word_count = len(index.bands)
    rows, index, numbers, filled = raw(rows), raw(index), raw(numbers), raw(filled)
    while first < stop and effort > 0:
        row, word = order[first], slots[first] >> 6
        for cell in range(rows.offsets[row], rows.offsets[row + 1]):
            item = widen(numbers[rows.items[cell]]) - 1
            if item >= 0:
                start, block = index.starts[item], index.ends[item] - 1
                if block + 1 - start == word_count:
                    block = start + word
                elif block < start or index.words[block] != word:
                    block += 1
                    index.words[block], index.ends[item] = word, block + 1
                if not index.bits[block]:
                    index.firsts[block] = filled[item]
                index.bits[block] |= ONE << np.uint64(slots[first] & 63)
                index.utilities[filled[item]] = rows.utilities[cell]
                filled[item] += 1
                index.lengths[slots[first]] += 1
        effort -= 1 + rows.offsets[row + 1] - rows.offsets[row]
        first += 1
    return first


def room_to_meet(index: Index) -> Meet:
    return Meet(np.empty(len(index.bands), np.int32), np.empty(len(index.bands), np.uint64))


@helper
def intersect(index: Index, word_count: int, items: Int64s, begin: int, end: int, meet: Meet) -> tuple[int, int]:
    """Put the rows that hold all of `items[begin:end]` into `meet`. Gives its size, and the effort taken."""
    rarest = items[begin]
    for place in range(begin + 1, end):
        item = items[place]
        if index.offsets[item + 1] - index.offsets[item] < index.offsets[rarest + 1] - index.offsets[rarest]:
            rarest = item
    size, effort = 0, index.ends[rarest] - index.starts[rarest] + 8
    for block in range(index.starts[rarest], index.ends[rarest]):
        meet.words[size], meet.bits[size] = index.words[block], index.bits[block]
        size += index.bits[block] != 0
    for place in range(begin, end):
        item = items[place]
        if item != rarest:
            effort += 4 * size
            size = _keep_shared(index, word_count, item, meet, size)
    return size, effort


@inlined
def _keep_shared(index: Index, word_count: int, item: int, meet: Meet, size: int) -> int:
    block, end, kept = index.starts[item], index.ends[item], 0
    if end - block == word_count:
        for entry in range(size):
            word = meet.words[entry]
            bits = meet.bits[entry] & index.bits[block + word]
            meet.words[kept], meet.bits[kept] = word, bits
            kept += bits != 0
        return kept
    for entry in range(size):
        word = meet.words[entry]
        block = seek(index.words, block, end, word)
        if block < end and index.words[block] == word:
            bits = meet.bits[entry] & index.bits[block]
            meet.words[kept], meet.bits[kept] = word, bits
            kept += bits != 0
    return kept


@inlined
def seek(values: Ints, place: int, end: int, wanted: int) -> int:
    """The first place from `place` on that holds `wanted` or more, or else `end`. Steps double while they can."""
    while place < end and values[place] < wanted:
        step = 1
        while place + step < end and values[place + step] < wanted:
            place += step
            step *= 2
        place += 1
    return place
