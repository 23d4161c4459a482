"""Mining rows that are spread over a cluster."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, Self, TypeVar, cast

import numpy as np
from distributed import Client, Future

from lucrum.cluster.collecting import SharedThreshold, collect, outcomes
from lucrum.cluster.connection import check_cluster, memory_a_thread, threads_of
from lucrum.cluster.dask_rows import DaskRows
from lucrum.cluster.shuffle import Shuffle, tally_shards
from lucrum.cluster.tasks import exchange, results, start, stop_if_cancelled
from lucrum.core.arrays import Bools, Int64s
from lucrum.core.rows import join_rows, slice_rows
from lucrum.search.backend import Backend, Finder, ShardFinder
from lucrum.search.constraints import Constraints
from lucrum.search.families.collectors import Collector
from lucrum.search.huikm.root import header_order, promising_items
from lucrum.search.problem import Problem
from lucrum.search.scheduler import Scheduler
from lucrum.search.sharding import Shard, Sharding, cut_ranks

Outcome = TypeVar("Outcome")

_SHARDS_A_THREAD = 6
_BYTES_A_CELL = 128  # a shard takes about 40 while it is mined, and the worker needs room for much else
_MOST_SHARD_CELLS = 2**25
_FEWEST_SHUFFLED_CELLS = 2**25  # below this, each thread builds the whole tree in less time than a shuffle takes
_CELLS_A_TALLY = 8  # tallies are worth sending only if they are well below the cells that they may save


class DaskBackend(Backend):
    """Each partition is a future of a `Problem`. A task runs on one thread: Dask runs several a worker."""

    def __init__(
        self, client: Client, partitions: list[Future], item_count: int, required: Int64s, scheduler: Scheduler
    ) -> None:
        super().__init__(item_count, required, scheduler)
        self._client, self._partitions = client, partitions

    @classmethod
    def of(cls, rows: DaskRows, item_count: int, required: Int64s, scheduler: Scheduler) -> Self:
        check_cluster(rows.client)
        problems = start(rows.client, partial(Problem, item_count=item_count, required=required), rows.futures)
        return cls(rows.client, problems, item_count, required, scheduler)

    def map(self, function: Callable[[Problem, int], Outcome]) -> Iterator[Outcome]:
        return results(self._start(function))

    def transform(self, function: Callable[[Problem, int], Problem]) -> Self:
        return type(self)(self._client, self._start(function), self.item_count, self.required, self.scheduler)

    def in_one_partition(self) -> Self:
        whole = self._client.submit(_joined, *self._partitions, pure=False)
        return type(self)(self._client, [whole], self.item_count, self.required, self.scheduler)

    def find_by_partition(self, finder: Finder, collector: Collector, constraints: Constraints) -> None:
        find = partial(_find, finder=finder, blank=collector.blank(), constraints=constraints)
        collect(self._client, self.scheduler, start(self._client, find, self._partitions), collector, constraints, None)

    def find_by_shard(self, finder: ShardFinder, collector: Collector, constraints: Constraints) -> None:
        tallies = self.tallies(constraints)
        order = header_order(tallies, constraints, self.required, self.row_count)
        shared = SharedThreshold.of(self._client, collector)
        find = partial(_find_in_shard, finder=finder, blank=collector.blank(), constraints=constraints, shared=shared)
        if self.cell_count < min(_FEWEST_SHUFFLED_CELLS, _most_cells(self._client)):
            futures = self._on_copies(find, order)
        else:
            sharding = self._sharding(order, tallies[1], constraints.closed)
            kept = self._promising_by_shard(sharding, constraints)
            futures = self._on_shards(find, sharding, kept, constraints.min_length, merge=not constraints.closed)
        collect(self._client, self.scheduler, futures, collector, constraints, shared)

    def map_shards(
        self, function: Callable[[Problem, Shard], Outcome], order: Int64s, supports: Int64s, min_length: int
    ) -> Iterator[Outcome]:
        """`function` on the prefixes of at least `min_length` items that each shard of `order` needs, if it has any."""
        sharding = self._sharding(order, supports, whole_rows=False)
        return outcomes(self.scheduler, self._on_shards(function, sharding, None, min_length, merge=False))

    def _on_copies(self, function: Callable[..., Any], order: Int64s) -> list[Future]:
        """Where all the rows fit each thread, nothing is shuffled, and the threads take the ranks by turns."""
        [whole] = self.in_one_partition()._partitions
        workers = [worker for worker, threads in self._client.nthreads().items() for _ in range(threads)]
        workers = workers[: max(len(order), 1)]
        shards = [Shard(order, range(first, len(order), len(workers))) for first in range(len(workers))]
        return [
            self._client.submit(
                partial(function, shard=shard), whole, pure=False, workers=worker, allow_other_workers=True
            )
            for shard, worker in zip(shards, workers, strict=True)
        ]

    def _sharding(self, order: Int64s, supports: Int64s, whole_rows: bool) -> Sharding:
        count = _SHARDS_A_THREAD * threads_of(self._client)
        return cut_ranks(order, supports, self.row_count, whole_rows, count, _most_cells(self._client))

    def _promising_by_shard(self, sharding: Sharding, constraints: Constraints) -> Bools | None:
        """The items that each shard needs; None where their tallies would weigh more than they can save."""
        if len(sharding.cells) * self.item_count * len(self._partitions) * _CELLS_A_TALLY > sharding.cells.sum():
            return None
        tallies = sum(
            self.map(partial(tally_shards, sharding=sharding, constraints=constraints)), np.zeros((), np.int64)
        )
        return np.array([promising_items(own, constraints, self.required) for own in tallies])

    def _on_shards(
        self,
        function: Callable[[Problem, Shard], Any],
        sharding: Sharding,
        kept: Bools | None,
        min_length: int,
        merge: bool,
    ) -> list[Future]:
        """Shuffle the prefixes of the rows to their shards."""
        # Dask gives each worker a run of targets, and neighbouring shards are alike in weight. So they are dealt out
        # to the runs in turn, back and forth.
        workers = len(self._client.nthreads()) or 1
        shards = sorted(range(len(sharding.cells)), key=lambda n: min(n % (2 * workers), ~n % (2 * workers)))
        # Rows go to many shards each, so a partition is sent in slices, lest what it sends outgrow memory.
        slices = int(2 * sharding.cells.sum() / len(self._partitions) / _most_cells(self._client)) + 1
        shuffle = Shuffle(sharding, shards, kept, min_length, merge, slices, self._template())
        stored = self._client.submit(partial(Shuffle, *shuffle), pure=False)  # sent once, not with each task
        sources = [(stored, partition, number) for partition in self._partitions for number in range(slices)]
        return exchange(
            self._client, Shuffle.send, sources, partial(shuffle._replace(kept=None).receive, function), len(shards)
        )

    def _template(self) -> Problem:
        """What each partition has beside its rows."""
        [template] = results([self._client.submit(_without_rows, self._partitions[0], pure=False)])
        return cast(Problem, template)

    def _start(self, function: Callable[[Problem, int], Any]) -> list[Future]:
        return start(self._client, function, self._partitions, [1] * len(self._partitions))


def _most_cells(client: Client) -> int:
    """How many cells a thread can mine at once."""
    return min(memory_a_thread(client) // _BYTES_A_CELL or _MOST_SHARD_CELLS, _MOST_SHARD_CELLS)


def _joined(*partitions: Problem) -> Problem:
    return partitions[0]._replace(rows=join_rows([partition.rows for partition in partitions]))


def _without_rows(problem: Problem) -> Problem:
    return problem._replace(rows=slice_rows(problem.rows, range(0)))


def _find(problem: Problem, finder: Finder, blank: Callable[[], Collector], constraints: Constraints) -> Any:
    collector = blank()
    finder(problem, Scheduler(1, stop_if_cancelled), collector, constraints)
    return collector.outcome()


def _find_in_shard(
    problem: Problem,
    shard: Shard,
    finder: ShardFinder,
    blank: Callable[[], Collector],
    constraints: Constraints,
    shared: SharedThreshold | None,
) -> Any:
    return _find(problem, partial(finder, shard=shard), blank, shared.tighten(constraints) if shared else constraints)
