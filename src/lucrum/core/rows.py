"""Cutting, joining, filtering and summing rows with NumPy."""

from collections.abc import Callable

import numpy as np

from lucrum.core.arrays import Ints, Rows, cut_evenly, offsets_of
from lucrum.core.threads import run_all

_CHUNK_CELLS = 2**18


def row_chunks(rows: Rows) -> list[Rows]:
    """Views of the rows in one or more runs that are small enough for NumPy's temporaries."""
    chunks = cut_evenly(rows.offsets, len(rows.items) // _CHUNK_CELLS + 1) or [range(0)]
    return [slice_rows(rows, chunk) for chunk in chunks]


def slice_rows(rows: Rows, chunk: range) -> Rows:
    begin, end = rows.offsets[chunk.start], rows.offsets[chunk.stop]
    return Rows(rows.offsets[chunk.start : chunk.stop + 1] - begin, rows.items[begin:end], rows.utilities[begin:end])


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
