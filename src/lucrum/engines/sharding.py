"""Dividing HUIKM's work by item, so that each share needs only some of the rows.

An itemset belongs to the shard of its last item in header order. That shard needs only the rows that hold one of its
items, and of each only the prefix up to the last such item; for closedness, the whole row.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from lucrum.arrays import Ints, Rows, offsets_of
from lucrum.compiled.intrinsics import raw
from lucrum.compiled.jit import kernel
from lucrum.engines.goal import Goal
from lucrum.engines.problem import Problem
from lucrum.engines.sites import Shard
from lucrum.rows import keep_cells


class Sharding(NamedTuple):
    """Shard `s` has the ranks `edges[s]:edges[s + 1]` of the header `order`."""

    order: Ints
    edges: Ints
    cells: Ints  # about how many each shard gets, were items independent

    def shards(self) -> list[Shard]:
        return [Shard(self.order, range(first, stop)) for first, stop in pairwise(self.edges.tolist())]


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


@kernel
def _copy_prefixes(rows: Rows, starts: Ints, target: Rows) -> None:
    count, rows, target = len(starts), raw(rows), raw(target)
    for row in range(count):
        start, to = starts[row], target.offsets[row]
        for place in range(target.offsets[row + 1] - to):
            target.items[to + place], target.utilities[to + place] = (
                rows.items[start + place],
                rows.utilities[start + place],
            )


def rows_by_shard(problem: Problem, goal: Goal, sharding: Sharding) -> Iterator[tuple[int, Rows]]:
    """What each shard needs of these rows, for the shards that need any."""
    ranks = np.full(problem.item_count, -2, np.int64)
    ranks[sharding.order], ranks[problem.required] = np.arange(len(sharding.order)), -1
    rows = keep_cells(problem.rows, ranks[problem.rows.items] > -2)
    owners = np.repeat(np.arange(len(rows.offsets) - 1), np.diff(rows.offsets))
    by_rank = np.argsort(owners * (len(sharding.order) + 1) + ranks[rows.items])
    rows = Rows(rows.offsets, rows.items[by_rank], rows.utilities[by_rank])

    shard_of = np.maximum(np.searchsorted(sharding.edges, ranks, side="right") - 1, 0)
    shards = shard_of.astype(np.min_scalar_type(len(sharding.edges)))[rows.items]
    # A prefix ends at a row's last item of a shard. A required item ends one only in a row that has nothing else.
    is_end = ranks[rows.items] >= 0
    is_end[:-1] &= shards[:-1] != shards[1:]
    is_end[rows.offsets[1:] - 1] = True
    ends = np.flatnonzero(is_end)
    starts = rows.offsets[owners[ends]]
    lengths = (rows.offsets[owners[ends] + 1] if goal.closed else ends + 1) - starts
    long = np.flatnonzero(lengths >= goal.min_length)
    chosen = long[np.argsort(shards[ends[long]], kind="stable")]
    for shard, (first, stop) in enumerate(pairwise(offsets_of(np.bincount(shards[ends[long]])).tolist())):
        if first < stop:
            offsets = offsets_of(lengths[chosen[first:stop]])
            target = Rows(offsets, np.empty(offsets[-1], rows.items.dtype), np.empty(offsets[-1], rows.utilities.dtype))
            _copy_prefixes(rows, starts[chosen[first:stop]], target)
            yield shard, target
