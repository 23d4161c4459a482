"""The rows that a search runs on."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lucrum.arrays import Ints, Rows, cut_evenly, offsets_of
from lucrum.compiled.threads import run_all

_PIECE_CELLS = 2**18


class Problem(NamedTuple):
    """Rows without excluded items, each of which holds all the required ones."""

    rows: Rows
    item_count: int
    required: Ints  # int64 codes that are part of every itemset

    @property
    def row_count(self) -> int:
        return len(self.rows.offsets) - 1

    @property
    def longest(self) -> int:
        return int(np.diff(self.rows.offsets).max(initial=0))


def row_pieces(rows: Rows) -> list[Rows]:
    """Views of the rows in runs that are small enough for NumPy's temporaries."""
    return [slice_rows(rows, piece) for piece in cut_evenly(rows.offsets, len(rows.items) // _PIECE_CELLS + 1)]


def slice_rows(rows: Rows, piece: range) -> Rows:
    begin, end = rows.offsets[piece.start], rows.offsets[piece.stop]
    return Rows(rows.offsets[piece.start : piece.stop + 1] - begin, rows.items[begin:end], rows.utilities[begin:end])


def join_rows(pieces: list[Rows]) -> Rows:
    return Rows(
        offsets_of(np.concatenate([np.diff(piece.offsets) for piece in pieces])),
        np.concatenate([piece.items for piece in pieces]),
        np.concatenate([piece.utilities for piece in pieces]),
    )


def sum_by_row(rows: Rows, values: Ints) -> Ints:
    """Add up one value for each cell, row by row."""
    return np.diff(offsets_of(values)[rows.offsets])


def keep_cells(rows: Rows, kept: Ints) -> Rows:
    """The cells that the mask keeps, without the rows that it empties."""
    lengths = sum_by_row(rows, kept)
    return Rows(offsets_of(lengths[lengths > 0]), rows.items[kept], rows.utilities[kept])


def filter_rows(rows: Rows, choose: Callable[[Rows], Ints], threads: int) -> Rows:
    """`keep_cells` for rows of any size, with the mask that `choose` gives for each piece."""
    return join_rows(run_all(lambda piece: keep_cells(piece, choose(piece)), row_pieces(rows) or [rows], threads))


def narrow(problem: Problem, threads: int, excluded: Ints) -> Problem:
    """Drop excluded items, and rows that lack a required one, so that the search never sees what they rule out."""
    required = problem.required
    is_required, allowed = np.zeros(problem.item_count, np.bool_), np.ones(problem.item_count, np.bool_)
    is_required[required], allowed[excluded] = True, False

    def choose(piece: Rows) -> Ints:
        kept: Ints = allowed[piece.items]
        if len(required):
            kept &= np.repeat(sum_by_row(piece, is_required[piece.items]) == len(required), np.diff(piece.offsets))
        return kept

    return problem._replace(rows=filter_rows(problem.rows, choose, threads))
