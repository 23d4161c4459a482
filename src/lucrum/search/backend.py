"""Where a problem's rows are: in this process, or in parts on a cluster. The algorithms are written against either."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from functools import cached_property, partial
from typing import NamedTuple, Protocol, Self, TypeVar

import numpy as np

from lucrum.core.arrays import Ints
from lucrum.core.rows import row_pieces
from lucrum.search.constraints import Goal
from lucrum.search.families.collectors import Collector
from lucrum.search.huikm.root import header_order, tally_items
from lucrum.search.problem import Problem
from lucrum.search.scheduler import Crew

Outcome = TypeVar("Outcome")


class Shard(NamedTuple):
    """Which itemsets a problem is to give: those whose last item, in header order, is at a `wanted` rank."""

    order: Ints
    wanted: range


class Finder(Protocol):
    def __call__(self, problem: Problem, crew: Crew, collector: Collector, goal: Goal) -> None: ...


class ShardFinder(Protocol):
    def __call__(self, problem: Problem, crew: Crew, collector: Collector, goal: Goal, shard: Shard) -> None: ...


class Site(ABC):
    """Rows in one or more parts. A function that is passed in must be importable, or a `partial` of such."""

    def __init__(self, item_count: int, required: Ints, crew: Crew) -> None:
        self.item_count, self.required, self.crew = item_count, required, crew

    @abstractmethod
    def map(self, function: Callable[[Problem, int], Outcome]) -> Iterable[Outcome]:
        """`function(part, threads)` for each part, in any order. To be read once."""

    @abstractmethod
    def transform(self, function: Callable[[Problem, int], Problem]) -> Self:
        """A site whose parts are `function(part, threads)`."""

    @abstractmethod
    def in_one_part(self) -> Self: ...

    @abstractmethod
    def find_by_part(self, finder: Finder, collector: Collector, goal: Goal) -> None:
        """Collect what the finder gives for each part."""

    @abstractmethod
    def find_by_shard(self, finder: ShardFinder, collector: Collector, goal: Goal) -> None:
        """Collect what the finder gives for shards that cover all ranks, each with all the rows that it needs."""

    def tallies(self, goal: Goal) -> Ints:
        """Each item's TWUK and its support."""
        return sum(self.map(partial(tally_items, goal=goal)), np.zeros((2, self.item_count), np.int64))

    @cached_property
    def _sizes(self) -> Ints:
        return np.array([(0, 0, 0), *self.map(_sizes)])

    @property
    def part_count(self) -> int:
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


class Here(Site):
    """All the rows, in this process."""

    def __init__(self, problem: Problem, crew: Crew) -> None:
        super().__init__(problem.item_count, problem.required, crew)
        self._problem = problem

    def with_crew(self, crew: Crew) -> Self:
        return type(self)(self._problem, crew)

    def map(self, function: Callable[[Problem, int], Outcome]) -> list[Outcome]:
        return [function(self._problem, self.crew.threads)]

    def transform(self, function: Callable[[Problem, int], Problem]) -> Self:
        return type(self)(function(self._problem, self.crew.threads), self.crew)

    def in_one_part(self) -> Self:
        return self

    def find_by_part(self, finder: Finder, collector: Collector, goal: Goal) -> None:
        finder(self._problem, self.crew, collector, goal)

    def find_by_shard(self, finder: ShardFinder, collector: Collector, goal: Goal) -> None:
        order = header_order(self.tallies(goal), goal, self.required)
        finder(self._problem, self.crew, collector, goal, Shard(order, range(len(order))))


def _sizes(problem: Problem, _threads: int) -> tuple[int, int, int]:
    return problem.row_count, len(problem.rows.items), problem.longest


def _gains(problem: Problem, _threads: int) -> int:
    return sum(int(np.maximum(piece.utilities, 0).sum(dtype=np.int64)) for piece in row_pieces(problem.rows))
