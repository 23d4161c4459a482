"""Mining rows that are spread over a cluster."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any, Self, TypeVar

from distributed import Client, Future, Variable

from lucrum.arrays import Ints, Rows
from lucrum.cluster.connection import check_cluster, memory_a_thread, threads_of
from lucrum.cluster.parts import Parts
from lucrum.cluster.tasks import exchange, results, start, stop_if_cancelled
from lucrum.engines.crew import Crew
from lucrum.engines.families.collectors import Collector
from lucrum.engines.goal import Goal
from lucrum.engines.huikm.root import header_order
from lucrum.engines.problem import Problem
from lucrum.engines.sharding import Sharding, cut_ranks, rows_by_shard
from lucrum.engines.sites import Finder, ShardFinder, Site
from lucrum.rows import join_rows, slice_rows

Outcome = TypeVar("Outcome")

_SHARDS_A_THREAD = 4
_BYTES_A_CELL = 128  # a shard takes about 40 while it is mined, and the worker needs room for much else
_MOST_SHARD_CELLS = 2**25


class Cluster(Site):
    """Each part is a future of a `Problem`. A task runs on one thread: Dask runs several a worker."""

    def __init__(self, client: Client, parts: list[Future], item_count: int, required: Ints, crew: Crew) -> None:
        super().__init__(item_count, required, crew)
        self._client, self._parts = client, parts

    @classmethod
    def of(cls, parts: Parts, item_count: int, required: Ints, crew: Crew) -> Self:
        check_cluster(parts.client)
        problems = start(parts.client, partial(Problem, item_count=item_count, required=required), parts.futures)
        return cls(parts.client, problems, item_count, required, crew)

    def map(self, function: Callable[[Problem, int], Outcome]) -> Iterator[Outcome]:
        return results(self._start(function))

    def transform(self, function: Callable[[Problem, int], Problem]) -> Self:
        return type(self)(self._client, self._start(function), self.item_count, self.required, self.crew)

    def in_one_part(self) -> Self:
        whole = self._client.submit(_joined, *self._parts, pure=False)
        return type(self)(self._client, [whole], self.item_count, self.required, self.crew)

    def find_by_part(self, finder: Finder, collector: Collector, goal: Goal) -> None:
        find = partial(_find, finder=finder, blank=collector.blank(), goal=goal)
        self._collect(start(self._client, find, self._parts), collector, lambda: None)

    def find_by_shard(self, finder: ShardFinder, collector: Collector, goal: Goal) -> None:
        most = min(memory_a_thread(self._client) // _BYTES_A_CELL or _MOST_SHARD_CELLS, _MOST_SHARD_CELLS)
        sharding = self._sharding(goal, most)
        # Rows go to many shards each, so a part is sent in slices, lest what it sends outgrow memory.
        slices = int(2 * sharding.cells.sum() / len(self._parts) / most) + 1
        sources = [(part, number) for part in self._parts for number in range(slices)]
        send = partial(_send, slices=slices, goal=goal, sharding=sharding)
        # For a top N, each shard starts from the threshold that the finished ones have reached.
        threshold = Variable(client=self._client)
        threshold.set(goal.threshold)
        try:
            find = partial(_find, blank=collector.blank())
            receive = partial(_receive, find, finder, goal, threshold.name, sharding, self.item_count, self.required)
            futures = exchange(self._client, send, sources, receive, len(sharding.cells))
            self._collect(futures, collector, lambda: threshold.set(collector.tighten(goal).threshold))
        finally:
            with suppress(OSError):  # the scheduler may be what was lost
                threshold.delete()

    def _start(self, function: Callable[[Problem, int], Any]) -> list[Future]:
        return start(self._client, function, self._parts, [1] * len(self._parts))

    def _sharding(self, goal: Goal, most_cells: int) -> Sharding:
        """Enough shards to keep all threads busy, and more until each fits in memory."""
        tallies = self.tallies(goal)
        order, count = header_order(tallies, goal, self.required), _SHARDS_A_THREAD * threads_of(self._client)
        while True:
            sharding = cut_ranks(order, tallies[1], self.row_count, goal.closed, count)
            if sharding.cells.max() <= most_cells or count >= len(order):
                return sharding
            count += count // 4 + 1

    def _collect(self, futures: list[Future], collector: Collector, after_each: Callable[[], None]) -> None:
        def report() -> None:
            self.crew.report(sum(future.done() for future in futures) / len(futures), collector.itemsets)

        try:
            for outcome in results(futures, report):
                if outcome is not None:
                    collector.absorb(outcome)
                    after_each()
        finally:
            # A traceback would keep the futures, and with them the work, alive.
            for future in futures:
                future.release()


def _joined(*parts: Problem) -> Problem:
    return parts[0]._replace(rows=join_rows([part.rows for part in parts]))


def _find(problem: Problem, finder: Finder, blank: Callable[[], Collector], goal: Goal) -> Any:
    collector = blank()
    finder(problem, Crew(1, stop_if_cancelled), collector, goal)
    return collector.outcome()


def _send(problem: Problem, number: int, slices: int, goal: Goal, sharding: Sharding) -> Iterator[tuple[int, Rows]]:
    rows = range(problem.row_count * number // slices, problem.row_count * (number + 1) // slices)
    return rows_by_shard(problem._replace(rows=slice_rows(problem.rows, rows)), goal, sharding)


def _receive(
    find: Callable[..., Any],
    finder: ShardFinder,
    goal: Goal,
    threshold: str,
    sharding: Sharding,
    item_count: int,
    required: Ints,
    parcels: list[Rows],
    target: int,
) -> Any:
    if not parcels:
        return None
    problem = Problem(join_rows(parcels), item_count, required)
    parcels.clear()
    raised = goal._replace(threshold=Variable(threshold).get(timeout=60))
    return find(problem, partial(finder, shard=sharding.shards()[target]), goal=raised)
