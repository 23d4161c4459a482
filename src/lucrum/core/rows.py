"""Cutting, joining, filtering and summing rows."""

from collections.abc import Callable

import numpy as np

from lucrum.core.amounts import largest, narrowed, utility_type
from lucrum.core.arrays import Int64s, Ints, Rows, cut_evenly, longest_row, offsets_of
from lucrum.core.threads import run_all
from lucrum.jit.decorators import kernel

_CHUNK_CELLS = 2**18
_CELLS_A_CALL = 2**24  # Ctrl-C is seen only between calls of a kernel


def row_spans(rows: Rows) -> list[range]:
    """One or more spans of the rows that are small enough for NumPy's temporaries, and for a task on a cluster."""
    return cut_evenly(rows.offsets, len(rows.items) // _CHUNK_CELLS + 1) or [range(0)]


def row_chunks(rows: Rows) -> list[Rows]:
    """A view of the rows in each of their spans."""
    return [slice_rows(rows, span) for span in row_spans(rows)]


def slice_rows(rows: Rows, chunk: range) -> Rows:
    begin, end = rows.offsets[chunk.start], rows.offsets[chunk.stop]
    return Rows(rows.offsets[chunk.start : chunk.stop + 1] - begin, rows.items[begin:end], rows.utilities[begin:end])


def take_rows(rows: Rows, places: Ints) -> Rows:
    """A copy of the rows at these places."""
    starts = rows.offsets[places]
    offsets = offsets_of(rows.offsets[places + 1] - starts)
    taken = Rows(offsets, np.empty(offsets[-1], rows.items.dtype), np.empty(offsets[-1], rows.utilities.dtype))
    for chunk in row_spans(taken):
        own = offsets[chunk.start : chunk.stop + 1]
        cells = np.arange(own[0], own[-1]) + np.repeat(starts[chunk.start : chunk.stop] - own[:-1], np.diff(own))
        taken.items[own[0] : own[-1]], taken.utilities[own[0] : own[-1]] = rows.items[cells], rows.utilities[cells]
    return taken


def join_rows(chunks: list[Rows]) -> Rows:
    return Rows(
        offsets_of(np.concatenate([np.diff(chunk.offsets) for chunk in chunks])),
        np.concatenate([chunk.items for chunk in chunks]),
        np.concatenate([chunk.utilities for chunk in chunks]),
    )


def sum_by_row(rows: Rows, values: Ints) -> Ints:
    """Add up one value for each cell, row by row."""
    return np.diff(offsets_of(values)[rows.offsets])


def keep_cells(rows: Rows, kept: Ints) -> Rows:
    """The cells that the mask keeps, without the rows that it empties."""
    lengths = sum_by_row(rows, kept)
    return Rows(offsets_of(lengths[lengths > 0]), rows.items[kept], rows.utilities[kept])


def filter_rows(rows: Rows, choose: Callable[[Rows], Ints], threads: int) -> Rows:
    """`keep_cells` for rows of any size, with the mask that `choose` gives for each chunk."""
    return join_rows(run_all(lambda chunk: keep_cells(chunk, choose(chunk)), row_chunks(rows), threads))


def row_totals(rows: Rows) -> Ints:
    """The utility of each row."""
    return np.concatenate([sum_by_row(chunk, chunk.utilities) for chunk in row_chunks(rows)])


def item_totals(rows: Rows, item_count: int) -> Ints:
    """The utility and the support of each item, as two rows."""
    totals = np.zeros((2, item_count), np.int64)
    for chunk in row_chunks(rows):
        np.add.at(totals[0], chunk.items, chunk.utilities.astype(np.int64))
        np.add.at(totals[1], chunk.items, 1)
    return totals


def merge_repeats(rows: Rows, item_count: int) -> Rows:
    """Rows that may hold an item several times, with each item once and its utilities summed. The arrays are reused."""
    offsets, items, utilities = rows
    # Repeats are added in place, so the type must hold a row in which every line is the same item.
    kind = np.promote_types(utilities.dtype, utility_type(largest(utilities) * longest_row(rows)))
    merged = Rows(np.zeros_like(offsets), items, utilities.astype(kind, copy=False))
    latest = np.full(item_count, -1, np.int64)
    for chunk in cut_evenly(offsets, len(items) // _CELLS_A_CALL + 1):
        _merge_repeats(merged, offsets, chunk.start, chunk.stop, latest)
    end = merged.offsets[-1]
    return Rows(merged.offsets, items[:end], narrowed(merged.utilities[:end]))


@kernel
def _merge_repeats(rows: Rows, old_offsets: Int64s, first: int, stop: int, latest: Int64s) -> None:
    """Add up the repeats of an item in each of the rows `first` to `stop`, and close the gaps.

    A row lies at `old_offsets` before, and at `rows.offsets` after. `latest` has the place where each item was last
    kept, so an item is in the present row if that place is not before the row's start.
    """
    offsets, items, utilities = rows
    kept = offsets[first]
    for row in range(first, stop):
        start = kept
        for line in range(old_offsets[row], old_offsets[row + 1]):
            item = items[line]
            if latest[item] >= start:
                utilities[latest[item]] += utilities[line]
            else:
                latest[item] = kept
                items[kept] = item
                utilities[kept] = utilities[line]
                kept += 1
        offsets[row + 1] = kept
