"""Dividing HUIKM's work by item, so that each share needs only some of the rows.

An itemset belongs to the shard of its last item in header order. That shard needs only the rows that hold one of its
items, and of each only the prefix up to the last such item; for closedness, the whole row.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lucrum.core.arrays import Int64s, Ints, Rows, offsets_of
from lucrum.core.rows import slice_rows
from lucrum.jit.decorators import kernel
from lucrum.jit.intrinsics import raw
from lucrum.search.backend import Shard
from lucrum.search.constraints import Constraints
from lucrum.search.huikm.root import empty_tree, rank_rows, ranks_of
from lucrum.search.huikm.tree import LENGTH, ROW_HEAD, Tree
from lucrum.search.problem import Problem


class Sharding(NamedTuple):
    """Shard `s` has the ranks `edges[s]:edges[s + 1]` of the header `order`."""

    order: Ints
    edges: Ints
    cells: Ints  # about how many each shard gets, were items independent

    def shard(self, number: int) -> Shard:
        return Shard(self.order, range(int(self.edges[number]), int(self.edges[number + 1])))


def cut_ranks(order: Ints, supports: Ints, row_count: int, whole_rows: bool, count: int, most_cells: int) -> Sharding:
    """`count` shards of about equal work, with those of more than `most_cells` cut further, down to single items.

    An item's work is its rows times the length of their prefixes.
    """
    lengths = offsets_of(supports[order]) / max(row_count, 1)
    work = np.cumsum(supports[order] * (1 + lengths[:-1]))
    marks = np.searchsorted(work, np.linspace(0, work.max(initial=0), count + 1)[1:-1], side="right")
    edges = np.array([0, *np.unique(marks[(marks > 0) & (marks < len(order))]), len(order)])
    while True:
        rows = row_count * -np.expm1(-np.diff(lengths[edges]))
        cells = (rows * (1 + lengths[-1 if whole_rows else edges[1:]])).astype(np.int64)
        large = np.flatnonzero((cells > most_cells) & (np.diff(edges) > 1))
        if not len(large):
            return Sharding(order, edges, cells)
        edges = np.insert(edges, large + 1, (edges[large] + edges[large + 1]) // 2)


class _Cursors(NamedTuple):
    """For each shard: where its next row and its next cell go in the target."""

    rows: Int64s
    cells: Int64s


@kernel
def _deal(
    tree: Tree,
    end: int,
    shard_of: Int64s,
    codes: Int64s,
    required: int,
    constraints: Constraints,
    cursors: _Cursors,
    target: Rows,
) -> None:
    """Copy each row's prefixes to their shards, or only move the cursors if `target` has no room."""
    copying, tree, target = len(target.items) > 0, raw(tree), raw(target)
    shard_of, codes, cursors = raw(shard_of), raw(codes), raw(cursors)
    row = 0
    while row < end:
        first, length = row + ROW_HEAD, tree.items[row + LENGTH] + 0
        for place in range(length):
            shard = shard_of[tree.items[first + place]]
            if place + 1 < length and shard == shard_of[tree.items[first + place + 1]]:
                continue
            size, to = length if constraints.closed else place + 1, cursors.cells[shard]
            if size >= constraints.min_length and (place >= required or place + 1 == length):
                if copying:
                    for cell in range(size):
                        target.items[to + cell] = codes[tree.items[first + cell]]
                        target.utilities[to + cell] = tree.utilities[first + cell]
                    target.offsets[cursors.rows[shard] + 1] = to + size
                cursors.rows[shard] += 1
                cursors.cells[shard] += size
        row = first + length


def rows_by_shard(problem: Problem, constraints: Constraints, sharding: Sharding) -> Iterator[tuple[int, Rows]]:
    """What each shard needs of these rows, for the shards that need any."""
    rows, count = problem.rows, len(sharding.cells)
    # Required items go first, so that they are in every prefix. A row of nothing else belongs to the first shard.
    codes = np.concatenate([problem.required, sharding.order])
    shard_of = np.repeat(np.arange(count), np.diff(sharding.edges))
    shard_of = np.concatenate([np.zeros_like(problem.required), shard_of])
    tree = empty_tree(len(rows.items) + ROW_HEAD * problem.row_count)
    end = rank_rows(rows, range(problem.row_count), ranks_of(codes, problem.item_count), len(codes), 0, tree, 0)

    sizes = _Cursors(*np.zeros((2, count), np.int64))
    _deal(tree, end, shard_of, codes, len(problem.required), constraints, sizes, slice_rows(rows, range(0)))
    row_edges, cell_edges = offsets_of(sizes.rows), offsets_of(sizes.cells)
    dealt = Rows(np.zeros(row_edges[-1] + 1, np.int64), *(np.empty(cell_edges[-1], array.dtype) for array in rows[1:]))
    _deal(
        tree,
        end,
        shard_of,
        codes,
        len(problem.required),
        constraints,
        _Cursors(row_edges.copy(), cell_edges.copy()),
        dealt,
    )
    for shard in np.flatnonzero(sizes.rows).tolist():
        yield shard, slice_rows(dealt, range(*row_edges[shard : shard + 2]))
