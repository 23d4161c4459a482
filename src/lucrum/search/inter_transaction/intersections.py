"""Enumerating the long intersections of a partition's rows (inter-transaction's `Gen-LHU-itemsets`).

Each row in turn is the base. An index from items to rows finds its partners, the rows that share enough items with
it, and each becomes a bit vector over the base's item list (section 3.4). Intersections then grow depth first, a later
partner at a time. Equal intersections are merged at once: all the rows that hold one join it, and it is dropped if
one of them came earlier, as it was met there.

    cells    [ partner | partner | ... | frame | frame | ... ]         a frame for each depth
    partner  [ bit vector | a utility for each of the base's items ]
    frame    [ bit vector | a column for each of the base's items | partner, gain | partner, gain | ... ]
"""

from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lucrum.core.arrays import Int64s, Rows, Uint32s
from lucrum.jit.decorators import helper, inlined
from lucrum.jit.intrinsics import count_bits, lowest_bit
from lucrum.search.pausing import PAUSE_FIELDS, Record, has_room, record

_EFFORT_AN_INTERSECTION = 64  # beside its partners
_ITEMS_A_SHARED_ONE = 4  # a guess, for the effort of adding up a partner's gains
FRAME = record(
    "bits",  # where its intersection starts in `cells`
    "columns",  # the utility of each of the base's items, over the rows that hold the intersection
    "partners",  # a (partner, gain) pair for each other row that shares enough with it
    "end",
    "support",
    "gain",  # the sum of its positive columns
    "next",  # the pairs at range(next, stop, 2) are still to be intersected with it
    "stop",
)
STATE = record(
    *PAUSE_FIELDS,
    "next_row",
    "stop_row",
    "partition",  # the one that is indexed, or -1
    "base",  # the first cell of the base row
    "length",  # of the base row
    "words",  # of a bit vector
    "stride",  # from one partner's bit vector to the next; its utilities lie between
    "depth",
    "visited",  # partners of the intersections below this base
    "choices",  # the depth of `subsets.py`'s search, or -1 if there is none
)


class SearchState(NamedTuple):
    """The state of one search."""

    state: Annotated[NDArray[np.void], STATE]
    frames: Annotated[NDArray[np.void], FRAME]
    cells: Int64s
    families: Int64s
    fixed: Int64s  # the bit vectors and the trail of `subsets.py`
    allowed: Int64s
    trail: Int64s
    scratch: Int64s  # as long as a row


class Index(NamedTuple):
    """For each item, the partition's rows that hold it: `rows[starts[item]:ends[item]]`, counted from its first."""

    starts: Int64s
    ends: Int64s
    rows: Uint32s
    utilities: Int64s
    shared: Int64s  # for each of the partition's rows; 0 between bases


@helper
def build_index(rows: Rows, first: int, stop: int, index: Index) -> None:
    """Index the rows `first:stop`. The entries of items that they lack are left as they were."""
    begin, end, used = rows.offsets[first], rows.offsets[stop], 0
    for cell in range(begin, end):
        index.starts[rows.items[cell]], index.ends[rows.items[cell]] = -1, 0
    for cell in range(begin, end):
        index.ends[rows.items[cell]] += 1
    for row in range(first, stop):
        for cell in range(rows.offsets[row], rows.offsets[row + 1]):
            item = rows.items[cell]
            if index.starts[item] < 0:
                index.starts[item], index.ends[item], used = used, used, used + index.ends[item]
            at = index.ends[item]
            index.rows[at], index.utilities[at], index.ends[item] = row - first, rows.utilities[cell], at + 1


@inlined
def gain_within(cells: Int64s, left: int, right: int, words: int, utilities: int) -> int:
    """The sum of the gains at `utilities`, over the items that two bit vectors share."""
    gain = 0
    for word in range(words):
        bits = cells[left + word] & cells[right + word]
        while bits:
            gain += max(cells[utilities + 64 * word + lowest_bit(bits)], 0)
            bits &= bits - 1
    return gain


@inlined
def count_shared(cells: Int64s, left: int, right: int, words: int) -> int:
    shared = 0
    for word in range(words):
        shared += count_bits(cells[left + word] & cells[right + word])
    return shared


@inlined
def start_frame(state: Record, frame: Record, start: int) -> None:
    frame.bits, frame.columns, frame.partners = start, start + state.words, start + state.stride


@helper
def start_base(rows: Rows, row: int, first: int, stop: int, index: Index, search: SearchState, min_length: int) -> bool:
    """Lay out a row's partners in `first:stop`, and a frame whose only child is the row. False without room."""
    state, cells, shared = search.state[0], search.cells, index.shared
    base, length = rows.offsets[row], rows.offsets[row + 1] - rows.offsets[row]
    words = (length + 63) >> 6
    stride = words + length
    for cell in range(base, base + length):
        item = rows.items[cell]
        state.effort -= index.ends[item] - index.starts[item]
        for at in range(index.starts[item], index.ends[item]):
            shared[index.rows[at]] += 1
    partners = 0
    for other in range(stop - first):
        partners += shared[other] >= min_length
    state.effort -= stop - first + partners * stride
    fits = has_room(state, 0, (partners + 1) * (stride + 2))
    if fits:
        state.base, state.length, state.words, state.stride = base, length, words, stride
        frame = search.frames[0]
        start_frame(state, frame, partners * stride)
        for cell in range(frame.partners):
            cells[cell] = 0
        for word in range(words):
            cells[frame.bits + word] = -1
        pair = frame.next = frame.stop = frame.partners  # no child, if the row itself is too short
        for other in range(stop - first):
            if shared[other] >= min_length:
                # From here on `shared` says where a partner lies, as a negative number.
                cells[pair], cells[pair + 1] = (pair - frame.partners) // 2 * stride, 0
                shared[other] = ~cells[pair]
                if other == row - first:
                    frame.next, frame.stop = pair, pair + 2
                pair += 2
        frame.end, frame.support, frame.gain = pair, 0, 0
        for place in range(length):
            item = rows.items[base + place]
            for at in range(index.starts[item], index.ends[item]):
                partner = ~shared[index.rows[at]]
                if partner >= 0:
                    cells[partner + (place >> 6)] |= 1 << (place & 63)
                    cells[partner + words + place] = index.utilities[at]
        state.depth, state.visited = 1, 0
    for other in range(stop - first):
        shared[other] = 0
    return fits


@inlined
def add_row(cells: Int64s, state: Record, frame: Record, columns: int, utilities: int) -> None:
    """Set the frame's columns to those at `columns` plus a row's utilities, and its gain with them."""
    gain = 0
    for word in range(state.words):
        bits = cells[frame.bits + word]
        while bits:
            place = 64 * word + lowest_bit(bits)
            bits &= bits - 1
            column = cells[frame.columns + place] = cells[columns + place] + cells[utilities + place]
            gain += max(column, 0)
    frame.gain = gain
    frame.support += 1


@helper
def intersect(search: SearchState, parent: Record, chosen: int, frame: Record, min_length: int) -> bool:
    """Fill `frame` with the parent's intersection with the partner of the pair at `chosen`. False if met before.

    The gain beside each later partner becomes the most that it and those after it can add to a subset.
    """
    state, cells = search.state[0], search.cells
    words, length = state.words, 0
    start_frame(state, frame, parent.end)
    for word in range(words):
        cells[frame.bits + word] = cells[parent.bits + word] & cells[cells[chosen] + word]
        length += count_bits(cells[frame.bits + word])
    state.effort -= (parent.end - parent.partners) * (words + 2) + _EFFORT_AN_INTERSECTION
    to, columns = frame.partners, parent.columns
    frame.support = parent.support
    for pair in range(parent.partners, parent.end, 2):
        partner = cells[pair]
        if pair == chosen:
            frame.next = to
        shared = count_shared(cells, frame.bits, partner, words)
        if shared == length:
            if pair < chosen:
                return False
            add_row(cells, state, frame, columns, partner + words)
            columns = frame.columns
        elif shared >= min_length:
            cells[to] = partner
            to += 2
    frame.end = frame.stop = to
    gain = 0
    while to > frame.next:
        to -= 2
        gain += gain_within(cells, frame.bits, cells[to], words, cells[to] + words)
        cells[to + 1] = gain
    state.effort -= (frame.end - frame.next) * length // _ITEMS_A_SHARED_ONE
    return True
