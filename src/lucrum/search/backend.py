"""Where a problem's rows are: in this process, or in partitions on a cluster. The algorithms take either."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from copy import copy
from functools import cached_property, partial
from typing import Protocol, Self, TypeVar

import numpy as np

from lucrum.core.arrays import Ints
from lucrum.core.rows import row_chunks
from lucrum.search.constraints import Constraints
from lucrum.search.families.collectors import Collector
from lucrum.search.huikm.root import tally_items
from lucrum.search.in_shards import shards_that_fit
from lucrum.search.problem import Problem
from lucrum.search.relations import NO_RELATIONS
from lucrum.search.scheduler import Scheduler
from lucrum.search.sharding import Shard

Outcome = TypeVar("Outcome")


class Finder(Protocol):
    def __call__(
        self, problem: Problem, scheduler: Scheduler, collector: Collector, constraints: Constraints
    ) -> None: ...


class ShardFinder(Protocol):
    def __call__(
        self, problem: Problem, scheduler: Scheduler, collector: Collector, constraints: Constraints, shard: Shard
    ) -> None: ...


class Backend(ABC):
    """Rows in one or more partitions. A function that is passed in must be importable, or a `partial` of such."""

    relations = NO_RELATIONS
    """Those of the query, on the backend that `prepare` gives."""

    def __init__(self, item_count: int, required: Ints, scheduler: Scheduler) -> None:
        self.item_count, self.required, self.scheduler = item_count, required, scheduler

    @abstractmethod
    def map(self, function: Callable[[Problem, int], Outcome]) -> Iterable[Outcome]:
        """`function(partition, threads)` for each partition, in any order. To be read once."""

    @abstractmethod
    def transform(self, function: Callable[[Problem, int], Problem]) -> Self:
        """A backend whose partitions are `function(partition, threads)`."""

    @abstractmethod
    def in_one_partition(self) -> Self: ...

    @abstractmethod
    def find_by_partition(self, finder: Finder, collector: Collector, constraints: Constraints) -> None:
        """Collect what the finder gives for each partition."""

    @abstractmethod
    def find_by_shard(self, finder: ShardFinder, collector: Collector, constraints: Constraints) -> None:
        """Collect what the finder gives for shards that cover all ranks, each with all the rows that it needs."""

    def with_scheduler(self, scheduler: Scheduler) -> Self:
        other = copy(self)
        other.scheduler = scheduler
        return other

    def tallies(self, constraints: Constraints) -> Ints:
        """Each item's TWUK, support and gains, as three rows."""
        return sum(self.map(partial(tally_items, constraints=constraints)), np.zeros((3, self.item_count), np.int64))

    @cached_property
    def supports(self) -> Ints:
        supports: Ints = self.tallies(Constraints(0))[1]
        return supports

    @cached_property
    def _sizes(self) -> Ints:
        return np.array([(0, 0, 0), *self.map(_sizes)])

    @property
    def partition_count(self) -> int:
        return len(self._sizes) - 1

    @property
    def row_count(self) -> int:
        return int(self._sizes[:, 0].sum())

    @property
    def cell_count(self) -> int:
        return int(self._sizes[:, 1].sum())

    @property
    def longest(self) -> int:
        return int(self._sizes[:, 2].max())

    @cached_property
    def gains(self) -> int:
        return sum(self.map(_gains))


class LocalBackend(Backend):
    """All the rows, in this process."""

    def __init__(self, problem: Problem, scheduler: Scheduler) -> None:
        super().__init__(problem.item_count, problem.required, scheduler)
        self._problem = problem

    def map(self, function: Callable[[Problem, int], Outcome]) -> list[Outcome]:
        return [function(self._problem, self.scheduler.threads)]

    def transform(self, function: Callable[[Problem, int], Problem]) -> Self:
        return type(self)(function(self._problem, self.scheduler.threads), self.scheduler)

    def in_one_partition(self) -> Self:
        return self

    def find_by_partition(self, finder: Finder, collector: Collector, constraints: Constraints) -> None:
        finder(self._problem, self.scheduler, collector, constraints)

    def find_by_shard(self, finder: ShardFinder, collector: Collector, constraints: Constraints) -> None:
        shards = shards_that_fit(self._problem, self.tallies(constraints), self.scheduler, collector, constraints)
        for problem, scheduler, shard in shards:
            finder(problem, scheduler, collector, constraints, shard)


def _sizes(problem: Problem, _threads: int) -> tuple[int, int, int]:
    return problem.row_count, len(problem.rows.items), problem.longest


def _gains(problem: Problem, _threads: int) -> int:
    return sum(int(np.maximum(chunk.utilities, 0).sum(dtype=np.int64)) for chunk in row_chunks(problem.rows))
