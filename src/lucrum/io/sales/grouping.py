"""Kernels that bring the lines of each transaction together."""

from lucrum.core.arrays import Ints, Rows
from lucrum.jit.decorators import kernel


@kernel
def place_runs(owners: Ints, lengths: Ints, cursors: Ints, places: Ints) -> None:
    """Find the place of each line: the next free one in its transaction, which `cursors` holds."""
    line = 0
    for run in range(len(owners)):
        start = cursors[owners[run]]
        for step in range(lengths[run]):
            places[line + step] = start + step
        cursors[owners[run]] += lengths[run]
        line += lengths[run]


@kernel
def merge_repeats(rows: Rows, ends: Ints, first: int, last: int, latest: Ints) -> None:
    """Add up the repeats of an item in each of the rows `first` to `last`, and close the gaps.

    Row `r` lies at `ends[r]:ends[r + 1]` before, and at `rows.offsets` after. `latest` has, for each item, where it
    was last kept, so it is in the present row if that is not before the row's start.
    """
    offsets, items, utilities = rows
    kept = offsets[first]
    for row in range(first, last):
        start = kept
        for line in range(ends[row], ends[row + 1]):
            item = items[line]
            if latest[item] >= start:
                utilities[latest[item]] += utilities[line]
            else:
                latest[item] = kept
                items[kept] = item
                utilities[kept] = utilities[line]
                kept += 1
        offsets[row + 1] = kept
