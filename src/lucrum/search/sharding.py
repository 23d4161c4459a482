"""Dividing HUIKM's work by item, so that each shard needs only some of the rows, and of those only some items.

An itemset belongs to the shard of its last item in header order. That shard needs the rows that hold one of its items,
and of each only the prefix up to the last such item; for closedness, the whole row. Since it then has all the rows of
its itemsets, an item that is unpromising within them can go too, which on sparse data leaves very little.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lucrum.core.arrays import Bools, Int32s, Int64s, Rows, Uint32s, cut_evenly, offsets_of
from lucrum.core.rows import join_rows
from lucrum.core.threads import run_all
from lucrum.jit.decorators import kernel
from lucrum.jit.intrinsics import prefetch, raw, widen
from lucrum.machine import free_memory
from lucrum.search.problem import Problem

# The index holds only some shards' row numbers at a time, and each refill is a pass over the rows.
_ALWAYS_INDEXED = 2**22
_FREE_BYTES_AN_ENTRY = 20  # of which it takes 4
_CHUNK_CELLS = 2**24  # few enough to answer Ctrl-C
_GATHERED_CELLS = 2**20
_AHEAD = 8  # how many rows are being fetched from memory


class Shard(NamedTuple):
    """Which itemsets a problem is to give: those whose last item, in header order, is at a `wanted` rank."""

    order: Int64s
    wanted: range

    def narrowed(self, kept: Bools) -> "Shard":
        """The same items of an order that has only the kept ones."""
        ranks = offsets_of(kept[self.order])
        return Shard(self.order[kept[self.order]], range(ranks[self.wanted.start], ranks[self.wanted.stop]))


class Sharding(NamedTuple):
    """Shard `s` has the ranks `edges[s]:edges[s + 1]` of the header `order`."""

    order: Int64s
    edges: Int64s
    cells: Int64s  # about how many each shard gets, were items independent
    whole_rows: bool

    def shard(self, number: int) -> Shard:
        return Shard(self.order, range(int(self.edges[number]), int(self.edges[number + 1])))

    def items_of(self, number: int, problem: Problem) -> Bools:
        """Which items a shard's rows keep."""
        kept = np.zeros(problem.item_count, np.bool_)
        kept[problem.required] = kept[self.order[: None if self.whole_rows else self.edges[number + 1]]] = True
        return kept


def cut_ranks(
    order: Int64s, supports: Int64s, row_count: int, whole_rows: bool, count: int, most_cells: int
) -> Sharding:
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
            return Sharding(order, edges, cells, whole_rows)
        edges = np.insert(edges, large + 1, (edges[large] + edges[large + 1]) // 2)


def rows_by_shard(problem: Problem, sharding: Sharding, threads: int = 1) -> Iterator[tuple[int, Uint32s]]:
    """The numbers of the rows that hold an item of each shard, for the shards that have any.

    Required items count as the first shard's, so that a row of nothing else has a place too.
    """
    rows, count = problem.rows, len(sharding.cells)
    shard_of = np.full(problem.item_count, count, np.int32)
    shard_of[problem.required], shard_of[sharding.order] = 0, np.repeat(np.arange(count), np.diff(sharding.edges))
    chunks = cut_evenly(rows.offsets, len(rows.items) // _CHUNK_CELLS + 1)

    def index(shards: range, cursors: Int64s, numbers: Uint32s) -> None:
        def of_chunk(at: int) -> None:
            span, latest = (chunks[at].start, chunks[at].stop, shards.start, shards.stop), np.full(count, -1)
            _index_rows(rows, *span, shard_of, latest, cursors[at], numbers)

        run_all(of_chunk, range(len(chunks)), threads)

    index(range(count), sizes := np.zeros((len(chunks), count), np.int64), np.empty(0, np.uint32))
    starts, most_indexed = offsets_of(sizes.sum(axis=0)), _ALWAYS_INDEXED
    if starts[-1] > most_indexed:
        most_indexed = max((free_memory() or 0) // _FREE_BYTES_AN_ENTRY, most_indexed)
    for shards in cut_evenly(starts, int(starts[-1]) // most_indexed + 1):
        edges = starts - starts[shards.start]
        numbers = np.empty(edges[shards.stop], np.uint32)
        index(shards, edges[:-1] + np.cumsum(sizes, axis=0) - sizes, numbers)
        for one in shards:
            if edges[one] < edges[one + 1]:
                yield one, numbers[edges[one] : edges[one + 1]].copy()
        del numbers  # before the next takes as much


@kernel
def _index_rows(
    rows: Rows,
    begin: int,
    end: int,
    first_shard: int,
    stop_shard: int,
    shard_of: Int32s,
    latest: Int64s,
    cursors: Int64s,
    numbers: Uint32s,
) -> None:
    """Put each row's number at the cursors of its shards, once for each. With no `numbers`, only move the cursors."""
    writing, rows, shard_of = len(numbers) > 0, raw(rows), raw(shard_of)
    latest, cursors, numbers = raw(latest), raw(cursors), raw(numbers)
    for row in range(begin, end):
        for cell in range(rows.offsets[row], rows.offsets[row + 1]):
            shard = shard_of[rows.items[cell]]
            if (shard >= first_shard) & (shard < stop_shard) and latest[shard] != row:
                latest[shard] = row
                if writing:
                    numbers[cursors[shard]] = row
                cursors[shard] += 1


def gather(problem: Problem, numbers: Uint32s, kept: Bools, min_length: int) -> Problem:
    """The kept items of the rows with these numbers, where a row has at least `min_length` of them."""
    rows, chunks = problem.rows, []
    ends = offsets_of(rows.offsets[1:][numbers] - rows.offsets[numbers])
    # How little is kept shows only afterwards, so the room for it is taken a chunk at a time.
    for span in cut_evenly(ends, int(ends[-1]) // _GATHERED_CELLS + 1) or [range(0)]:
        room = ends[span.stop] - ends[span.start] + 1
        target = Rows(np.zeros(len(span) + 1, np.int64), *(np.empty(room, array.dtype) for array in rows[1:]))
        chunks.append(trimmed(target, _gather(rows, numbers[span.start : span.stop], kept, min_length, target)))
    return problem._replace(rows=join_rows(chunks) if chunks[1:] else chunks[0])


def trimmed(rows: Rows, count: int) -> Rows:
    """The first rows. The room after them is given back, so nothing else may refer to the arrays."""
    for array, size in zip(rows, (count + 1, rows.offsets[count], rows.offsets[count]), strict=True):
        array.resize(size, refcheck=False)
    return rows


@kernel
def _gather(rows: Rows, numbers: Uint32s, kept: Bools, min_length: int, target: Rows) -> int:
    """Gives how many rows the target has. A dropped cell is written too, and overwritten: that spares a branch."""
    rows, target, count = raw(rows), raw(target), 0
    for at in range(len(numbers)):
        if at + 2 * _AHEAD < len(numbers):
            prefetch(rows.offsets, numbers[at + 2 * _AHEAD])
            ahead = rows.offsets[numbers[at + _AHEAD]]
            for line in range(3):
                prefetch(rows.items, ahead + 24 * line)
                prefetch(rows.utilities, ahead + 16 * line)
            prefetch(rows.utilities, ahead + 48)
        row, to = widen(numbers[at]), target.offsets[count]
        for cell in range(rows.offsets[row], rows.offsets[row + 1]):
            target.items[to], target.utilities[to] = rows.items[cell], rows.utilities[cell]
            to += kept[rows.items[cell]]
        target.offsets[count + 1] = to
        count += to - target.offsets[count] >= min_length
    return count
