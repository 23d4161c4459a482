"""What workers send each other so that each shard has its rows: prefixes, pruned, and merged where they are equal."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from lucrum.core.amounts import narrowed
from lucrum.core.arrays import SIGNED_GOLDEN, Bools, Int64s, Rows
from lucrum.core.rows import join_rows, slice_rows
from lucrum.jit.decorators import inlined, kernel
from lucrum.jit.intrinsics import widen
from lucrum.search.constraints import Constraints
from lucrum.search.huikm.root import Tallies, tally_items
from lucrum.search.problem import Problem
from lucrum.search.sharding import Shard, Sharding, gather, rows_by_shard, trimmed

Prefixes = tuple[Rows, Int64s | None]
"""Rows, and if any were merged, how many transactions each stands for."""


class Shuffle(NamedTuple):
    """One shuffle. Dask's target `t` gets shard `shards[t]`."""

    sharding: Sharding
    shards: list[int]
    kept: Bools | None  # by shard, its promising items
    min_length: int
    merge: bool
    slices: int  # of a partition, each sent by a task of its own
    template: Problem  # without rows

    def send(self, problem: Problem, number: int) -> Iterator[tuple[int, Prefixes]]:
        """What each target needs of one slice of a partition."""
        span = range(problem.row_count * number // self.slices, problem.row_count * (number + 1) // self.slices)
        problem, targets = problem._replace(rows=slice_rows(problem.rows, span)), np.argsort(self.shards)
        for shard, numbers in rows_by_shard(problem, self.sharding):
            kept = self.sharding.items_of(shard, problem) & (True if self.kept is None else self.kept[shard])
            rows = gather(problem, numbers, kept, self.min_length).rows
            if len(rows.items):
                yield int(targets[shard]), merge_equal_rows(rows, problem.item_count) if self.merge else (rows, None)

    def receive(self, function: Callable[[Problem, Shard], Any], received: list[Prefixes], target: int) -> Any:
        """`function` on a target's shard; None if that has no rows."""
        if not received:
            return None
        problem = self.template._replace(rows=join_rows([rows for rows, _ in received]))
        if any(counts is not None for _, counts in received):
            counts = [np.ones(len(rows.offsets) - 1, np.int64) if own is None else own for rows, own in received]
            problem = problem._replace(counts=np.concatenate(counts))
        received.clear()
        return function(problem, self.sharding.shard(self.shards[target]))


def tally_shards(problem: Problem, threads: int, sharding: Sharding, constraints: Constraints) -> Int64s:
    """For each shard, `tally_items` of what it would get of these rows."""
    tallies = np.zeros((len(sharding.cells), len(Tallies._fields), problem.item_count), np.int64)
    for shard, numbers in rows_by_shard(problem, sharding):
        prefixes = gather(problem, numbers, sharding.items_of(shard, problem), constraints.min_length)
        tallies[shard] = tally_items(prefixes, threads, constraints)
    return tallies


def merge_equal_rows(rows: Rows, item_count: int) -> Prefixes:
    """One row for each set of items, with the sums of the utilities."""
    row_count, wide = len(rows.offsets) - 1, rows._replace(utilities=rows.utilities.astype(np.int64))
    target, counts = Rows(*map(np.zeros_like, wide)), np.zeros(row_count, np.int64)
    count = _merge(wide, np.zeros(2 << row_count.bit_length(), np.int64), np.full(item_count, -1), target, counts)
    merged = trimmed(target, count)
    return (
        (merged._replace(utilities=narrowed(merged.utilities)), counts[:count]) if count < row_count else (rows, None)
    )


@kernel
def _merge(rows: Rows, slots: Int64s, places: Int64s, target: Rows, counts: Int64s) -> int:
    """Gives how many rows the target has. `slots` is a hash table of their numbers plus 1, at most half full.

    `places` has the cell in which each item was last met, so the present row holds it if that is not before its start.
    """
    count = 0
    for row in range(len(rows.offsets) - 1):
        start, end, key = rows.offsets[row], rows.offsets[row + 1], 0
        for cell in range(start, end):
            mixed = (widen(rows.items[cell]) + 1) * SIGNED_GOLDEN
            places[rows.items[cell]] = cell
            key += (mixed ^ mixed >> 29) * SIGNED_GOLDEN  # a sum, as rows have no order
        slot = key >> 24 & len(slots) - 1
        while slots[slot] and not _has_same_items(target, slots[slot] - 1, places, start, end):
            slot = (slot + 1) & len(slots) - 1
        if not slots[slot]:
            to = target.offsets[count]
            for cell in range(start, end):
                target.items[to + cell - start] = rows.items[cell]
            slots[slot] = count = count + 1
            target.offsets[count] = to + end - start
        merged = slots[slot] - 1
        counts[merged] += 1
        for cell in range(target.offsets[merged], target.offsets[merged + 1]):
            target.utilities[cell] += rows.utilities[places[target.items[cell]]]
    return count


@inlined
def _has_same_items(target: Rows, row: int, places: Int64s, start: int, end: int) -> bool:
    cell, stop = target.offsets[row], target.offsets[row + 1]
    if stop - cell != end - start:
        return False
    while cell < stop and places[target.items[cell]] >= start:
        cell += 1
    return bool(cell == stop)
