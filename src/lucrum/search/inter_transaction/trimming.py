"""Inter-transaction's second scan: cutting rows down to what they share with the candidates.

Every itemset that is wanted lies within a candidate, so it keeps all its rows. Any other had too little gain, or
support, even with all of them. Mining the trimmed rows therefore gives the same answer as mining the whole ones, with
each itemset once however many candidates hold it.
"""

from typing import NamedTuple

import numpy as np

from lucrum.core.arrays import Bools, Int64s, ItemsetArrays, Rows, Uint32s, cut_evenly, offsets_of
from lucrum.core.rows import filter_rows, join_rows, keep_cells, slice_rows
from lucrum.core.threads import run_all
from lucrum.jit.decorators import kernel
from lucrum.jit.intrinsics import raw
from lucrum.search.problem import Problem

_CHUNK_STEPS = 2**25  # few enough to answer Ctrl-C
_FEWEST_STEPS_A_CELL, _MOST_STEPS_A_CELL = 16, 256  # a step for each candidate that holds the cell's item is added
_SAMPLED_CELLS = 2**10


class _Holders(NamedTuple):
    """The candidates that hold each item: `candidates[offsets[item]:offsets[item + 1]]`."""

    offsets: Int64s
    candidates: Uint32s


@kernel
def _mark_shared(rows: Rows, holders: _Holders, min_length: int, shared: Int64s, kept: Bools) -> None:
    """Mark the cells whose item is among `min_length` or more that its row shares with one candidate.

    `shared` counts from a floor that rises with each row, so that it never needs clearing.
    """
    count = len(rows.offsets) - 1
    rows, holders, shared, kept = raw(rows), raw(holders), raw(shared), raw(kept)
    for row in range(count):
        floor, end, most = rows.offsets[row], rows.offsets[row + 1], 0
        for cell in range(floor, end):
            item = rows.items[cell]
            for at in range(holders.offsets[item], holders.offsets[item + 1]):
                candidate = holders.candidates[at]
                shared[candidate] = reached = max(shared[candidate], floor) + 1
                most = max(most, reached)
        for cell in range(floor, end if most >= floor + min_length else floor):
            at, stop = holders.offsets[rows.items[cell]], holders.offsets[rows.items[cell] + 1]
            while at < stop and shared[holders.candidates[at]] < floor + min_length:
                at += 1
            kept[cell] = at < stop


def trim(problem: Problem, threads: int, candidates: ItemsetArrays, min_length: int) -> Problem:
    if not problem.row_count:
        return problem
    rows, count = problem.rows, len(candidates.utilities)
    sizes = np.bincount(candidates.items, minlength=problem.item_count)
    owners = np.repeat(np.arange(count, dtype=np.uint32), np.diff(candidates.offsets))
    holders = _Holders(offsets_of(sizes), owners[np.argsort(candidates.items, kind="stable")])

    def trim_chunk(chunk: range) -> Rows:
        own = slice_rows(rows, chunk)
        kept = np.zeros(len(own.items), np.bool_)
        _mark_shared(own, holders, min_length, np.zeros(count, np.int64), kept)
        return keep_cells(own, kept)

    steps_a_cell = _FEWEST_STEPS_A_CELL + int(sizes[rows.items[:: len(rows.items) // _SAMPLED_CELLS + 1]].mean())
    if steps_a_cell > _MOST_STEPS_A_CELL:
        # Keeping too much is safe, and keeps the scan linear however many candidates there are.
        return problem._replace(rows=filter_rows(rows, lambda chunk: sizes[chunk.items] > 0, threads))
    chunks = cut_evenly(rows.offsets, max(threads, len(rows.items) * steps_a_cell // _CHUNK_STEPS))
    return problem._replace(rows=join_rows(run_all(trim_chunk, chunks, threads)))
