"""Mining rows that are spread over a cluster."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple, Self, TypeVar
from uuid import uuid4

from distributed import Client, Future, get_client

from lucrum.cluster.connection import check_cluster, explained, memory_a_thread, threads_of
from lucrum.cluster.dask_rows import DaskRows
from lucrum.cluster.tasks import exchange, results, start, stop_if_cancelled
from lucrum.core.arrays import Ints, Rows
from lucrum.core.rows import join_rows, slice_rows
from lucrum.search.backend import Backend, Finder, Shard, ShardFinder
from lucrum.search.constraints import ANY_LENGTH, Constraints
from lucrum.search.families.collectors import Collector
from lucrum.search.huikm.root import header_order
from lucrum.search.problem import Problem
from lucrum.search.scheduler import Scheduler
from lucrum.search.sharding import Sharding, cut_ranks, rows_by_shard

Outcome = TypeVar("Outcome")

_SHARDS_A_THREAD = 6
_BYTES_A_CELL = 128  # a shard takes about 40 while it is mined, and the worker needs room for much else
_MOST_SHARD_CELLS = 2**25


class _Bar(NamedTuple):
    """For a top N, the threshold that the finished shards have reached, kept on the scheduler for the next ones.

    A client has one key for all its jobs. A threshold that another job overwrote is only missed.
    """

    key: list[str]
    job: str

    def publish(self, client: Client, constraints: Constraints) -> None:
        with explained():
            client.set_metadata(self.key, (self.job, constraints.threshold))

    def tighten(self, constraints: Constraints) -> Constraints:
        job, threshold = get_client().get_metadata(self.key, ("", 0))
        # How ties were cut at the old threshold says nothing about the new one.
        raised = job == self.job and threshold > constraints.threshold
        return constraints._replace(threshold=threshold, tie_length=ANY_LENGTH) if raised else constraints


class DaskBackend(Backend):
    """Each part is a future of a `Problem`. A task runs on one thread: Dask runs several a worker."""

    def __init__(
        self, client: Client, parts: list[Future], item_count: int, required: Ints, scheduler: Scheduler
    ) -> None:
        super().__init__(item_count, required, scheduler)
        self._client, self._parts = client, parts

    @classmethod
    def of(cls, parts: DaskRows, item_count: int, required: Ints, scheduler: Scheduler) -> Self:
        check_cluster(parts.client)
        problems = start(parts.client, partial(Problem, item_count=item_count, required=required), parts.futures)
        return cls(parts.client, problems, item_count, required, scheduler)

    def map(self, function: Callable[[Problem, int], Outcome]) -> Iterator[Outcome]:
        return results(self._start(function))

    def transform(self, function: Callable[[Problem, int], Problem]) -> Self:
        return type(self)(self._client, self._start(function), self.item_count, self.required, self.scheduler)

    def in_one_part(self) -> Self:
        whole = self._client.submit(_joined, *self._parts, pure=False)
        return type(self)(self._client, [whole], self.item_count, self.required, self.scheduler)

    def find_by_part(self, finder: Finder, collector: Collector, constraints: Constraints) -> None:
        find = partial(_find, finder=finder, blank=collector.blank(), constraints=constraints)
        self._collect(start(self._client, find, self._parts), collector, lambda: None)

    def find_by_shard(self, finder: ShardFinder, collector: Collector, constraints: Constraints) -> None:
        most = min(memory_a_thread(self._client) // _BYTES_A_CELL or _MOST_SHARD_CELLS, _MOST_SHARD_CELLS)
        tallies = self.tallies(constraints)
        order, count = header_order(tallies, constraints, self.required), _SHARDS_A_THREAD * threads_of(self._client)
        sharding = cut_ranks(order, tallies[1], self.row_count, constraints.closed, count, most)
        # Rows go to many shards each, so a part is sent in slices, lest what it sends outgrow memory.
        slices = int(2 * sharding.cells.sum() / len(self._parts) / most) + 1
        sources = [(part, number) for part in self._parts for number in range(slices)]
        # Dask gives each worker a run of targets, and neighbouring shards are alike in weight. So they are dealt out
        # to the runs in turn, back and forth.
        workers = len(self._client.nthreads()) or 1
        shards = sorted(range(len(sharding.cells)), key=lambda n: min(n % (2 * workers), ~n % (2 * workers)))
        send = partial(_send, slices=slices, constraints=constraints, sharding=sharding, shards=shards)
        bar = _Bar(["lucrum", self._client.id], uuid4().hex) if collector.raises_threshold else None
        find = partial(_find, blank=collector.blank())
        receive = partial(
            _receive,
            find,
            finder,
            constraints,
            bar,
            [sharding.shard(n) for n in shards],
            self.item_count,
            self.required,
        )
        futures = exchange(self._client, send, sources, receive, len(sharding.cells))
        self._collect(futures, collector, lambda: bar and bar.publish(self._client, collector.tighten(constraints)))

    def _start(self, function: Callable[[Problem, int], Any]) -> list[Future]:
        return start(self._client, function, self._parts, [1] * len(self._parts))

    def _collect(self, futures: list[Future], collector: Collector, after_each: Callable[[], object]) -> None:
        def report() -> None:
            self.scheduler.report(sum(future.done() for future in futures) / len(futures), collector.itemsets)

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


def _find(problem: Problem, finder: Finder, blank: Callable[[], Collector], constraints: Constraints) -> Any:
    collector = blank()
    finder(problem, Scheduler(1, stop_if_cancelled), collector, constraints)
    return collector.outcome()


def _send(
    problem: Problem, number: int, slices: int, constraints: Constraints, sharding: Sharding, shards: list[int]
) -> Iterator[tuple[int, Rows]]:
    rows = range(problem.row_count * number // slices, problem.row_count * (number + 1) // slices)
    for shard, parcel in rows_by_shard(problem._replace(rows=slice_rows(problem.rows, rows)), constraints, sharding):
        yield shards.index(shard), parcel


def _receive(
    find: Callable[..., Any],
    finder: ShardFinder,
    constraints: Constraints,
    bar: _Bar | None,
    shards: list[Shard],
    item_count: int,
    required: Ints,
    parcels: list[Rows],
    target: int,
) -> Any:
    if not parcels:
        return None
    problem = Problem(join_rows(parcels), item_count, required)
    parcels.clear()
    return find(
        problem, partial(finder, shard=shards[target]), constraints=bar.tighten(constraints) if bar else constraints
    )
