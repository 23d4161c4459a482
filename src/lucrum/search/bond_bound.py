"""A bound on what further items can add to an itemset whose union has only so many rows to spare.

An item brings all its rows into the union. So its column may be shared out among the rows that it would add, in any
way, and no choice of items gains more than the spare rows with the largest loads. The bound is best where the loads
are even: each pass shares a column out against the loads of the passes before.
"""

from typing import NamedTuple

from lucrum.core.arrays import Int64s
from lucrum.jit.decorators import helper, inlined
from lucrum.jit.intrinsics import lowest_bit, widen
from lucrum.search.bounds import best_gains, sum_gains
from lucrum.search.constraints import Constraints, threshold_from
from lucrum.search.relations import Checker, spare_rows

_PASSES = 3
_MOST_ITEMS_A_PLACE = 3
_MOST_SHED = 16  # the bound is seldom less than this part of all columns
_MOST_SHARED = 2**52  # floats hold it exactly, and rounding its shares up cannot overflow
_ROUNDED_UP = 1 + 2.0**-20  # more than the error of a float sum over all rows
_EFFORT_A_ROW = 16


@inlined
def _share_out(checker: Checker, code: int, column: int, loaded: int) -> tuple[int, int]:
    """Add a column to the loads of the rows that its item would add. Gives how many rows have a load, and what is left.

    A row has two cells in `Checker.loads`: its load, and its loads in the passes before.
    """
    sets, union, loads, weights = checker.relations.row_sets, checker.union, checker.loads, 0.0
    for is_adding in (False, True):
        for at in range(sets.starts[code], sets.starts[code + 1]):
            word = widen(sets.words[at])
            bits = sets.bits[at] & ~union.rows[word]
            while bits:
                row = 64 * word + lowest_bit(bits)
                bits &= bits - 1
                weight = 1 / (loads[2 * row + 1] + 1)
                if is_adding:
                    checker.loaded[loaded] = row
                    loaded += loads[2 * row] == 0
                    loads[2 * row] += int(column * _ROUNDED_UP * weight / weights) + 1
                    union.effort[0] += _EFFORT_A_ROW
                else:
                    weights += weight
    return loaded, 0 if weights else column


class Growth(NamedTuple):
    """An itemset, and the items that may join it."""

    path: Int64s
    fixed: int  # the itemset is `path[:fixed]`
    utility: int  # at most, in any of its rows
    support: int
    codes: Int64s  # the items are `codes[start : start + size]`
    start: int
    columns: Int64s  # from 0
    size: int


@helper
def bond_allows(checker: Checker, growth: Growth, constraints: Constraints) -> bool:
    """Whether the itemset, with items that keep its bond, may reach the threshold."""
    path, fixed, utility, support, codes, start, columns, count = growth
    needed, total = threshold_from(constraints, fixed) - utility, sum_gains(columns, 0, count)
    is_short = count > _MOST_ITEMS_A_PLACE * (constraints.max_length - fixed)  # then the length bounds it better
    if needed <= total // _MOST_SHED or total > _MOST_SHARED or is_short:
        return True
    spare, loads, rows = max(spare_rows(checker, path, fixed, support), 0), checker.loads, checker.loaded
    for turn in range(_PASSES):
        loaded = bound = 0
        for index in range(count):
            if columns[index] > 0:
                loaded, left = _share_out(checker, codes[start + index], columns[index], loaded)
                bound += left
        for index in range(loaded):
            rows[loaded + index] = loads[2 * rows[index]]
        bound += best_gains(rows, loaded, 2 * loaded, spare)[0]
        is_last = bound < needed or turn == _PASSES - 1 or bound > 2 * needed
        for index in range(loaded):
            load = 2 * rows[index]
            loads[load], loads[load + 1] = 0, 0 if is_last else loads[load + 1] + loads[load]
        if is_last:
            break
    return bound >= needed
