"""A direct search for a group of a few thousand lines, which is over before an engine would have built its tree.

One kernel call enumerates itemsets depth first, the most promising branch first. It gives up past a fixed effort or
room, and an engine then takes the group. The rows are copied as cells, each row after a head cell of its own:

    cells        [ head | item item item | head | item item ]     items by rank, the rarest first
    occurrences  a linked list for each branch: the cell of its last item in a row, and its utility there
    branches     a stack; frame d is the branches of d + 1 items that are still to be visited
"""

from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lucrum.core.arrays import Int64s, ItemsetArrays, Rows
from lucrum.jit.decorators import helper, kernel
from lucrum.search.constraints import Constraints, accepts
from lucrum.search.families.ordering import in_order

_INDEX_BITS = 14
_MOST_CELLS = 2**_INDEX_BITS
_MOST_TOTAL = 2 ** (62 - _INDEX_BITS)  # so that a sum can be multiplied by a length
_WEIGHT_OF_A_ROW = (
    2**32
)  # in an item's key, against its gains. Rare items first leave a branch few rows, and tight bounds
_MOST_TOP, _MOST_ITEMSETS, _ROOM = 2**8, 2**12, 2**17
_MOST_EFFORT = 2**19  # cells visited: about what an engine takes to start
_NONE, _EXCLUDED = -1, -2


def _record(*fields: str) -> np.dtype[np.void]:
    return np.dtype([(field, np.int64) for field in fields])


_CELL = _record("rank", "utility", "end", "gains_after", "peak_after")  # `end` is that of its row
_OCCURRENCE = _record("cell", "utility", "next")
_BRANCH = _record("rank", "utility", "support", "bound", "first")
_FRAME = _record("begin", "end", "occurrences_end", "code")


class _Scratch(NamedTuple):
    places: Int64s  # by code: `_NONE` or `_EXCLUDED` between calls
    codes: Int64s  # by rank
    branch_of: Int64s  # by rank: `_NONE` between steps
    cells: Annotated[NDArray[np.void], _CELL]
    occurrences: Annotated[NDArray[np.void], _OCCURRENCE]
    branches: Annotated[NDArray[np.void], _BRANCH]
    frames: Annotated[NDArray[np.void], _FRAME]
    keys: Int64s
    best: Int64s  # the greatest utilities so far, descending
    offsets: Int64s  # these four are the output, as in `ItemsetArrays`
    items: Int64s
    utilities: Int64s
    supports: Int64s


class SmallGroups:
    """The scratch for one query, which serves one group after another. No itemset is required to hold an item."""

    def __init__(self, item_count: int, excluded: Int64s) -> None:
        places = np.full(item_count, _NONE)
        places[excluded] = _EXCLUDED
        self._scratch = _Scratch(
            places,
            np.empty(_MOST_CELLS, np.int64),
            np.full(_MOST_CELLS, _NONE),
            np.empty(_MOST_CELLS, _CELL),
            np.empty(_ROOM, _OCCURRENCE),
            np.empty(_ROOM, _BRANCH),
            np.empty(_MOST_CELLS, _FRAME),
            *np.zeros((6, _ROOM), np.int64),
        )

    def find(self, rows: Rows, gains: int, constraints: Constraints, top: int | None) -> ItemsetArrays | None:
        """The itemsets in order, or None if the group or the query is one for an engine."""
        is_large = len(rows.items) + len(rows.offsets) > _MOST_CELLS or gains + constraints.losses >= _MOST_TOTAL
        if is_large or (top or 0) > _MOST_TOP or constraints.closed or constraints.maximal or constraints.average:
            return None
        own = self._scratch
        _lay_out(rows.offsets, rows.items.astype(np.int64), rows.utilities.astype(np.int64), own)
        if (count := _enumerate(own, len(rows.offsets) - 1, constraints, top or 0)) < 0:
            return None
        items = own.items[: own.offsets[count]].astype(rows.items.dtype)
        return in_order(
            ItemsetArrays(own.offsets[: count + 1], items, own.utilities[:count], own.supports[:count]), 1, top
        )


@kernel
def _lay_out(offsets: Int64s, items: Int64s, utilities: Int64s, own: _Scratch) -> None:
    """Rank the items and fill the cells. Occurrence `r` becomes that of the empty itemset in row `r`."""
    count = 0
    for line in range(len(items)):
        code = items[line]
        if own.places[code] == _NONE:
            own.places[code], own.keys[count], own.items[count], own.supports[count] = count, count, code, _NONE
            count += 1
        place = own.places[code]
        if place != _EXCLUDED:
            own.keys[place] += (_WEIGHT_OF_A_ROW - min(max(utilities[line], 0), _WEIGHT_OF_A_ROW // 2)) << _INDEX_BITS
            own.utilities[line], own.supports[place] = own.supports[place], line  # links the lines of an item
    _sort(own.keys, 0, count)
    for row in range(len(offsets) - 1):
        head = own.occurrences[row]
        head.cell, head.utility, head.next = offsets[row] + row, 0, row - 1
        own.cells[head.cell].end = head.cell + 1
        for line in range(offsets[row], offsets[row + 1]):
            own.offsets[line] = head.cell
    for rank in range(count):
        place = own.keys[rank] & (_MOST_CELLS - 1)
        own.codes[rank], own.places[own.items[place]], line = own.items[place], _NONE, own.supports[place]
        while line != _NONE:
            at = own.cells[own.offsets[line]].end
            own.cells[at].rank, own.cells[at].utility = rank, utilities[line]
            own.cells[own.offsets[line]].end, line = at + 1, own.utilities[line]
    for row in range(len(offsets) - 1):
        start, gains, peak = own.occurrences[row].cell, 0, 0
        end = own.cells[start].end
        for at in range(end - 1, start, -1):
            cell = own.cells[at]
            cell.end, cell.gains_after, cell.peak_after = end, gains, peak
            gains, peak = gains + max(cell.utility, 0), max(peak, cell.utility)


@kernel
def _enumerate(own: _Scratch, row_count: int, constraints: Constraints, top: int) -> int:
    """Give how many itemsets were put out, or -1 on giving up. With `top`, those that tie with the last are too."""
    threshold, depth, count, own.offsets[0] = constraints.threshold, 0, 0, 0
    own.frames[0].begin, own.frames[0].occurrences_end = 0, row_count
    effort = _branch_out(own, row_count - 1, 0, constraints, threshold)
    while depth >= 0:
        frame = own.frames[depth]
        if top:
            effort += _best_last(own, depth, threshold)
        if frame.end == frame.begin:
            depth -= 1
            continue
        frame.end -= 1
        branch = own.branches[frame.end]
        frame.code, at = own.codes[branch.rank], own.offsets[count]
        fullest = max(frame.occurrences_end, frame.end, at)
        if effort > _MOST_EFFORT or count == _MOST_ITEMSETS or fullest + _MOST_CELLS >= _ROOM:
            return -1
        if branch.utility >= threshold and accepts(constraints, depth + 1, branch.utility, branch.support):
            for level in range(depth + 1):
                own.items[at + level] = own.frames[level].code
            own.offsets[count + 1], own.utilities[count], own.supports[count] = (
                at + depth + 1,
                branch.utility,
                branch.support,
            )
            count += 1
            if top:
                _insert(own.best, min(count - 1, top), branch.utility)
                threshold = own.best[top - 1] if count >= top else threshold
        if depth + 1 < constraints.max_length:
            depth += 1
            own.frames[depth].begin, own.frames[depth].occurrences_end = frame.end, frame.occurrences_end
            effort += _branch_out(own, branch.first, depth, constraints, threshold)
    return _keep(own, count, threshold)


@helper
def _branch_out(own: _Scratch, first: int, depth: int, constraints: Constraints, threshold: int) -> int:
    """Fill the frame at `depth` from a list of occurrences, and give the effort.

    A branch's bound adds, in each row that it could gain from, what the further items that still fit can earn.
    """
    frame = own.frames[depth]
    end, used, effort = frame.begin, frame.occurrences_end, 1
    free, needed = min(constraints.max_length - depth - 1, _MOST_CELLS), max(constraints.min_length - depth - 1, 0)
    is_one_row = first != _NONE and own.occurrences[first].next == _NONE
    while first != _NONE:
        occurrence = own.occurrences[first]
        for at in range(occurrence.cell + 1, own.cells[occurrence.cell].end - needed):
            cell = own.cells[at]
            if is_one_row and occurrence.utility + max(cell.utility, 0) + cell.gains_after < threshold:
                break
            if own.branch_of[cell.rank] == _NONE:
                own.branch_of[cell.rank], fresh, end = end, own.branches[end], end + 1
                fresh.rank, fresh.utility, fresh.support, fresh.bound, fresh.first = cell.rank, 0, 0, 0, _NONE
            branch, utility = own.branches[own.branch_of[cell.rank]], occurrence.utility + cell.utility
            branch.utility, branch.support, effort = branch.utility + utility, branch.support + 1, effort + 1
            branch.bound += max(utility + min(cell.gains_after, free * cell.peak_after), 0) if free else utility
            if free:
                later = own.occurrences[used]
                later.cell, later.utility, later.next = at, utility, branch.first
                branch.first, used = used, used + 1
        first = occurrence.next
    frame.end, frame.occurrences_end = frame.begin, used
    for index in range(frame.begin, end):
        branch = own.branches[index]
        own.branch_of[branch.rank] = _NONE
        if branch.bound >= threshold and branch.support >= constraints.min_support:
            own.branches[frame.end] = branch
            frame.end += 1
    return effort


@helper
def _best_last(own: _Scratch, depth: int, threshold: int) -> int:
    """Drop the frame's branches that the threshold has passed, move the best to its end, and give the effort."""
    frame = own.frames[depth]
    end, best, frame.end = frame.end, frame.begin, frame.begin
    for index in range(frame.begin, end):
        if own.branches[index].bound >= threshold:
            own.branches[frame.end] = own.branches[index]
            best = frame.end if own.branches[frame.end].bound > own.branches[best].bound else best
            frame.end += 1
    if frame.end > frame.begin:
        own.branches[frame.end] = own.branches[best]  # the place past the frame is free
        own.branches[best] = own.branches[frame.end - 1]
        own.branches[frame.end - 1] = own.branches[frame.end]
    return int(end - frame.begin)


@helper
def _keep(own: _Scratch, count: int, threshold: int) -> int:
    """Keep the itemsets that reach the final threshold, each with ascending items, and give their number."""
    kept = start = 0
    for index in range(count):
        end, to = own.offsets[index + 1], own.offsets[kept]
        if own.utilities[index] >= threshold:
            for at in range(end - start):
                own.items[to + at] = own.items[start + at]
            _sort(own.items, to, to + end - start)
            own.offsets[kept + 1] = to + end - start
            own.utilities[kept], own.supports[kept] = own.utilities[index], own.supports[index]
            kept += 1
        start = end
    return kept


@helper
def _insert(descending: Int64s, size: int, value: int) -> None:
    while size and descending[size - 1] < value:
        descending[size], size = descending[size - 1], size - 1
    descending[size] = value


@helper
def _sort(values: Int64s, begin: int, end: int) -> None:
    """Shellsort."""
    gap = end - begin
    while gap > 1:
        gap = gap // 3 + 1
        for at in range(begin + gap, end):
            value, to = values[at], at
            while to - gap >= begin and values[to - gap] > value:
                values[to], to = values[to - gap], to - gap
            values[to] = value
