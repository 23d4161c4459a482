"""Finding the transactions of given itemsets through an index from item to rows."""

from typing import NamedTuple

from lucrum.core.arrays import Int64s, ItemsetArrays, Rows
from lucrum.jit.decorators import inlined, kernel


class Index(NamedTuple):
    """Item `i` is in `rows[offsets[i]:offsets[i + 1]]`, which ascend. Items that nobody asks about have no rows."""

    offsets: Int64s
    rows: Int64s
    utilities: Int64s


@kernel
def fill_index(rows: Rows, first: int, stop: int, index: Index, filled: Int64s) -> None:
    """Add rows `first` up to `stop` to the index. `filled` is where each item's next row goes."""
    for row in range(first, stop):
        for line in range(rows.offsets[row], rows.offsets[row + 1]):
            item = rows.items[line]
            place = filled[item]
            if place < index.offsets[item + 1]:
                index.rows[place] = row
                index.utilities[place] = rows.utilities[line]
                filled[item] = place + 1


@kernel
def add_parts(
    found: ItemsetArrays, rarest: Int64s, first: int, stop: int, index: Index, cursors: Int64s, parts: Int64s
) -> None:
    """Add to `parts`, laid out like `found.items`, each item's utility over the rows that hold its whole itemset.

    Only the rows of an itemset's `rarest` item are tried. `cursors` has room for the longest itemset.
    """
    for itemset in range(first, stop):
        start = found.offsets[itemset]
        length = found.offsets[itemset + 1] - start
        for member in range(length):
            cursors[member] = index.offsets[found.items[start + member]]
        for candidate in range(index.offsets[rarest[itemset]], index.offsets[rarest[itemset] + 1]):
            row = index.rows[candidate]
            for member in range(length):
                end = index.offsets[found.items[start + member] + 1]
                place = cursors[member] = _seek(index.rows, cursors[member], end, row)
                if place == end or index.rows[place] != row:
                    break
            else:
                for member in range(length):
                    parts[start + member] += index.utilities[cursors[member]]
                    cursors[member] += 1


@inlined
def _seek(rows: Int64s, place: int, end: int, row: int) -> int:
    """The first place from `place` on that holds `row` or a later one, or else `end`. Steps double while they can."""
    while place < end and rows[place] < row:
        step = 1
        while place + step < end and rows[place + step] < row:
            place += step
            step *= 2
        place += 1
    return place
