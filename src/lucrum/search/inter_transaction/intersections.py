"""Enumerating the long intersections of a partition's rows (inter-transaction's `Gen-LHU-itemsets`).

Each row in turn is the base. An index from items to rows finds its partners, the rows that share enough items with
it, and each becomes a bit vector over the base's item list (section 3.4). Intersections then grow depth first, a later
partner at a time. Equal intersections are merged at once: all the rows that hold one join it, and it is dropped if
one of them came earlier, as it was met there.

    cells    [ partner | partner | ... | frame | frame | ... ]         a frame for each depth
    partner  [ bit vector | where each word's utilities start | a utility for each item that it shares ]
    frame    [ bit vector | a column for each of the base's items | partner, bound | partner, bound | ... ]
"""

from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lucrum.core.arrays import Int64s, Rows, Uint32s
from lucrum.jit.decorators import helper, inlined
from lucrum.jit.intrinsics import count_bits, lowest_bit
from lucrum.search.bounds import best_gains
from lucrum.search.constraints import HIGHEST
from lucrum.search.pausing import PAUSE_FIELDS, Record, has_room, record

_EFFORT_AN_INTERSECTION = 64  # beside its partners
_EFFORT_A_PARTNER, _EFFORT_AN_ITEM = 16, 4  # for bounding it
_LEAST_SHRINKING = 8  # partners are dropped in turns while a turn sheds one in this many
FRAME = record(
    "bits",  # where its intersection starts in `cells`
    "columns",  # the utility of each of the base's items, over the rows that hold the intersection
    "partners",  # a (partner, bound) pair for each other row that shares enough with it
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
    reach: Int64s  # for each of the base's items, the most that it can be worth below a frame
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
def count_shared(cells: Int64s, left: int, right: int, words: int) -> int:
    shared = 0
    for word in range(words):
        shared += count_bits(cells[left + word] & cells[right + word])
    return shared


@inlined
def start_frame(state: Record, frame: Record, start: int) -> None:
    frame.bits, frame.columns, frame.partners = start, start + state.words, start + state.words + state.length


@helper
def start_base(rows: Rows, row: int, first: int, stop: int, index: Index, search: SearchState, min_length: int) -> bool:
    """Lay out a row's partners in `first:stop`, and a frame whose only child is the row. False without room."""
    state, cells, shared = search.state[0], search.cells, index.shared
    base, length = rows.offsets[row], rows.offsets[row + 1] - rows.offsets[row]
    words = (length + 63) >> 6
    for cell in range(base, base + length):
        item = rows.items[cell]
        state.effort -= index.ends[item] - index.starts[item]
        for at in range(index.starts[item], index.ends[item]):
            shared[index.rows[at]] += 1
    partners = size = 0
    for other in range(stop - first):
        partners += shared[other] >= min_length
        size += (2 * words + shared[other]) * (shared[other] >= min_length)
    state.effort -= stop - first + size
    fits = has_room(state, 0, size + words + length + 2 * partners)
    if fits:
        state.base, state.length, state.words = base, length, words
        frame = search.frames[0]
        start_frame(state, frame, size)
        for cell in range(frame.partners):
            cells[cell] = 0
        for word in range(words):
            cells[frame.bits + word] = -1
        pair = frame.next = frame.stop = frame.partners  # no child, if the row itself is too short
        partner = 0
        for other in range(stop - first):
            if shared[other] >= min_length:
                # From here on `shared` says where a partner's pair lies, as a negative number. In place of a bound,
                # the pair has the place for the partner's next utility.
                cells[pair], cells[pair + 1] = partner, partner + 2 * words
                partner, shared[other] = partner + 2 * words + shared[other], ~pair
                if other == row - first:
                    frame.next, frame.stop = pair, pair + 2
                pair += 2
        frame.end, frame.support, frame.gain = pair, 0, 0
        for place in range(length):
            item = rows.items[base + place]
            for at in range(index.starts[item], index.ends[item]):
                pair = ~shared[index.rows[at]]
                if pair >= 0:
                    word, to = cells[pair] + (place >> 6), cells[pair + 1]
                    cells[word + words] = to - count_bits(cells[word])
                    cells[word] |= 1 << (place & 63)
                    cells[to], cells[pair + 1] = index.utilities[at], to + 1
        for pair in range(frame.partners, frame.end, 2):
            cells[pair + 1] = HIGHEST
        state.depth, state.visited = 1, 0
    for other in range(stop - first):
        shared[other] = 0
    return fits


@inlined
def utility_of(cells: Int64s, state: Record, word: int, bits: int) -> int:
    """That of the item at the lowest of `bits`, in the partner of whose bit vector `word` is a cell."""
    utility: int = cells[cells[word + state.words] + count_bits(cells[word] & (bits & -bits) - 1)]
    return utility


@inlined
def add_row(cells: Int64s, state: Record, frame: Record, columns: int, partner: int) -> None:
    """Set the frame's columns to those at `columns` plus a row's utilities, and its gain with them."""
    gain = 0
    for word in range(state.words):
        bits = cells[frame.bits + word]
        while bits:
            place = 64 * word + lowest_bit(bits)
            column = cells[columns + place] + utility_of(cells, state, partner + word, bits)
            cells[frame.columns + place] = column
            gain += max(column, 0)
            bits &= bits - 1
    frame.gain = gain
    frame.support += 1


@helper
def intersect(search: SearchState, parent: Record, chosen: int, frame: Record, min_length: int) -> bool:
    """Fill `frame` with the parent's intersection with the partner of the pair at `chosen`. False if met before."""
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
            add_row(cells, state, frame, columns, partner)
            columns = frame.columns
        elif shared >= min_length:
            cells[to], cells[to + 1] = partner, HIGHEST
            to += 2
    frame.end = frame.stop = to
    return True


@inlined
def _bound_within(search: SearchState, frame: Record, partner: int, adds: bool, room: int) -> int:
    """The best `room` of `SearchState.reach` over the items shared with a partner, whose gains it `adds` first."""
    state, cells, count = search.state[0], search.cells, 0
    for word in range(state.words):
        bits = cells[frame.bits + word] & cells[partner + word]
        while bits:
            place = 64 * word + lowest_bit(bits)
            if adds:
                search.reach[place] += max(utility_of(cells, state, partner + word, bits), 0)
            bits &= bits - 1
            search.scratch[count] = search.reach[place]
            count += 1
    state.effort -= _EFFORT_A_PARTNER + _EFFORT_AN_ITEM * count
    return best_gains(search.scratch, 0, count, room)[0]


@helper
def drop_partners(search: SearchState, frame: Record, threshold: int, room: int) -> bool:
    """Bound each later partner's intersection, and drop the partners that hold nothing wanted. False if nothing is.

    Below a frame, an item is worth at most its column plus its gains in the later partners. An itemset that loses a
    dropped row may be tallied wrongly, but never above that bound. Each turn lowers the bounds for the next.
    """
    state, cells = search.state[0], search.cells
    while True:
        for place in range(state.length):
            search.reach[place] = cells[frame.columns + place]
        for pair in range(frame.end - 2, frame.next - 2, -2):
            cells[pair + 1] = _bound_within(search, frame, cells[pair], True, room)
        if _bound_within(search, frame, frame.bits, False, room) < threshold:
            return False
        to, first_later, later = frame.partners, frame.next, frame.end - frame.next
        for pair in range(frame.partners, frame.end, 2):
            is_kept = pair >= first_later and cells[pair + 1] >= threshold
            if is_kept or _bound_within(search, frame, cells[pair], False, room) >= threshold:
                cells[to], cells[to + 1] = cells[pair], cells[pair + 1]
                to += 2
            elif pair < first_later:
                frame.next -= 2
        frame.end = frame.stop = to
        if (later - (frame.end - frame.next)) * _LEAST_SHRINKING <= later:
            return True
