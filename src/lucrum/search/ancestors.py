"""Items and their categories. `parents` has each code's parent, or -1.

Each row gains a cell for each category of its items, and the search then treats them as items. A category is in all
the rows of its descendants, and no itemset holds both.
"""

import numpy as np

from lucrum.core.arrays import Int64s, Rows
from lucrum.core.rows import join_rows, row_chunks
from lucrum.core.threads import run_all
from lucrum.jit.decorators import inlined, kernel
from lucrum.jit.intrinsics import raw, widen


@inlined
def descends(parents: Int64s, code: int, ancestor: int) -> bool:
    while code >= 0 and code != ancestor:
        code = parents[code]
    return code >= 0


@inlined
def are_related(parents: Int64s, one: int, other: int) -> bool:
    return descends(parents, one, other) or descends(parents, other, one)


@inlined
def marked_ancestor(parents: Int64s, code: int, marks: Int64s, mark: int) -> int:
    """The widest category of an item that has this mark, or -1."""
    found, code = -1, parents[code]
    while code >= 0:
        found = code if marks[code] == mark else found
        code = parents[code]
    return found


@kernel
def _add_categories(rows: Rows, parents: Int64s, places: Int64s, offsets: Int64s, items: Int64s, sums: Int64s) -> None:
    """Copy the rows with their categories. `places` has each code's latest cell, and starts as -1."""
    count, to = len(rows.offsets) - 1, 0
    rows, parents, places, items, sums = raw(rows), raw(parents), raw(places), raw(items), raw(sums)
    for row in range(count):
        first = to
        for cell in range(rows.offsets[row], rows.offsets[row + 1]):
            code = widen(rows.items[cell])
            while code >= 0:
                if places[code] < first:
                    places[code], items[to], sums[to] = to, code, 0
                    to += 1
                sums[places[code]] += rows.utilities[cell]
                code = parents[code]
        offsets[row + 1] = to


def with_categories(rows: Rows, parents: Int64s, threads: int = 1) -> Rows:
    """The same rows, in each of which the categories of its items stand as items, worth the sum of those."""
    levels, above = np.ones(len(parents), np.int64), parents
    while (inside := above >= 0).any():
        levels += inside
        above = np.where(inside, parents[above], -1)

    def expand(chunk: Rows) -> Rows:
        offsets, (items, sums) = np.zeros_like(chunk.offsets), np.empty((2, levels[chunk.items].sum()), np.int64)
        _add_categories(chunk, parents, np.full(len(parents), -1), offsets, items, sums)
        return Rows(offsets, items[: offsets[-1]].astype(chunk.items.dtype), sums[: offsets[-1]])

    return join_rows(run_all(expand, row_chunks(rows), threads))


def relatives_of(parents: Int64s, codes: Int64s) -> Int64s:
    """The ancestors and the descendants of these codes."""
    related, above, own = np.zeros(len(parents), np.bool_), parents, parents[codes]
    while (inside := above >= 0).any():
        related |= np.isin(above, codes)
        related[own[own >= 0]] = True
        above, own = np.where(inside, parents[above], -1), parents[own[own >= 0]]
    return np.flatnonzero(related)
