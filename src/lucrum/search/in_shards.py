"""Mining shard after shard on one machine, where a tree of all the rows would not fit its memory."""

from collections.abc import Iterator

import numpy as np

from lucrum.core.arrays import Int64s, Uint32s
from lucrum.core.threads import stream
from lucrum.machine import free_memory
from lucrum.search.constraints import Constraints
from lucrum.search.families.collectors import Collector
from lucrum.search.huikm.root import MAX_CELLS, header_order, promising_items, tally_items
from lucrum.search.huikm.tree import ROW_HEAD
from lucrum.search.problem import Problem
from lucrum.search.scheduler import Scheduler
from lucrum.search.sharding import Shard, cut_ranks, gather, rows_by_shard

_BYTES_A_CELL = 36  # of a tree with its room for merged rows and its links, and a margin for the search
_ALWAYS_FITTING_CELLS = 2**20
_SHARD_CELLS = 2**20  # narrow shards prune best, and these stay in the processor's cache


def shards_that_fit(
    problem: Problem, tallies: Int64s, scheduler: Scheduler, collector: Collector, constraints: Constraints
) -> Iterator[tuple[Problem, Scheduler, Shard]]:
    """All ranks as one shard if their tree fits. Or else many, each with its rows and its part of the progress."""
    order = header_order(tallies, constraints, problem.required, problem.row_count)
    cells = len(problem.rows.items) + ROW_HEAD * (problem.row_count + 1)
    if cells <= _ALWAYS_FITTING_CELLS or cells <= min((free_memory() or np.inf) / _BYTES_A_CELL, MAX_CELLS):
        yield problem, scheduler, Shard(order, range(len(order)))
        return
    sharding = cut_ranks(order, tallies[1], problem.row_count, constraints.closed, 1, _SHARD_CELLS)
    done = np.cumsum(sharding.cells) / max(sharding.cells.sum(), 1)

    def prepare(task: tuple[int, Uint32s]) -> tuple[int, Problem, Shard]:
        (number, rows), own = task, collector.tighten(constraints)
        part = gather(problem, rows, sharding.items_of(number, problem), own.min_length)
        kept = promising_items(tally_items(part, 1, own), own, problem.required)
        part = gather(part, np.arange(part.row_count, dtype=np.uint32), kept, own.min_length)
        return number, part, sharding.shard(number).narrowed(kept)

    tasks = rows_by_shard(problem, sharding, scheduler.threads)
    for number, part, shard in stream(prepare, tasks, scheduler.threads):

        def report(_done: float, found: int, share: float = done[number]) -> None:
            scheduler.report(share, found)

        report(0, collector.itemsets)
        if part.row_count and (shard.wanted or not number):
            yield part, scheduler._replace(report=report), shard
