"""What becomes of families: a count here, and itemsets in `listers.py`."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from lucrum.core.arrays import Int64s
from lucrum.search.constraints import Constraints
from lucrum.search.families.counting import SATURATED, count_itemsets
from lucrum.search.families.refining import Refiner
from lucrum.search.families.walk import Walk, new_walk
from lucrum.search.relations import NO_RELATIONS, Relations

_MOST_BRIEF = 2**18  # itemsets


class Limit(NamedTuple):
    """The most that a result may hold."""

    itemsets: int
    items: int

    def check(self, itemsets: int, items: int) -> None:
        if itemsets > self.itemsets:
            raise TooManyError("itemsets")
        if items > self.items:
            raise TooManyError("items")


class TooManyError(Exception):
    """The result is past its `Limit`. The argument is the field's name."""


class Intake(NamedTuple):
    """One thread's scratch for collecting."""

    walk: Walk
    refiner: Refiner | None


class Collector(ABC):
    """Takes families from several threads at once."""

    raises_threshold = False

    def __init__(self, item_count: int, longest: int, limit: Limit, relations: Relations = NO_RELATIONS) -> None:
        self.relations = relations
        self.itemsets = 0  # so far
        self._items = 0
        self._item_count, self._longest, self._limit = item_count, longest, limit
        self._halt = np.zeros(1, np.int64)
        self._lock = threading.Lock()

    def intake(self) -> Intake:
        refiner = Refiner(self.relations, self._longest) if self.relations.has_any else None
        return Intake(new_walk(self._longest, self._halt), refiner)

    def is_brief(self, intake: Intake, families: Int64s, constraints: Constraints) -> bool:
        """Whether collecting these is sure to take too little time to hold up Ctrl-C."""
        if threading.current_thread() is not threading.main_thread():
            return True
        return count_itemsets(families, constraints, intake.walk, _MOST_BRIEF, False)[0] <= _MOST_BRIEF

    def collect(self, intake: Intake, families: Int64s, constraints: Constraints, effort: int) -> bool:
        """Take in the itemsets of the families that meet the constraints and the relations.

        Relations can take any effort. False if it ran out: the next call must then have the same families.
        """
        is_done = True
        if intake.refiner:
            families, is_done = intake.refiner.refine(families, self.tighten(constraints), effort)
        if len(families):
            self._collect(intake.walk, families, constraints)
        return is_done

    def tighten(self, constraints: Constraints) -> Constraints:
        """The constraints, less what could no longer be part of the result."""
        return constraints

    def halt(self) -> None:
        """Make running kernels return at once. The result is void."""
        self._halt[0] = 1

    def blank(self) -> Callable[[], "Collector"]:
        """What makes an empty collector like this one, in another process."""
        return partial(type(self), self._item_count, self._longest, self._limit, self.relations)

    @abstractmethod
    def outcome(self) -> Any:
        """All that was collected, for a like collector to `absorb`. To be called once."""

    @abstractmethod
    def absorb(self, outcome: Any) -> None: ...

    @abstractmethod
    def _collect(self, walk: Walk, families: Int64s, constraints: Constraints) -> None: ...

    def _admit(self, itemsets: int, items: int) -> None:
        with self._lock:
            self.itemsets += itemsets
            self._items += items
            self._limit.check(self.itemsets, self._items)

    def _count(self, walk: Walk, families: Int64s, constraints: Constraints, *, with_items: bool) -> tuple[int, int]:
        allowed = min(self._limit.itemsets - self.itemsets, SATURATED - 1)
        return count_itemsets(families, constraints, walk, allowed, with_items)


class Counter(Collector):
    """Stores nothing."""

    def _collect(self, walk: Walk, families: Int64s, constraints: Constraints) -> None:
        self._admit(self._count(walk, families, constraints, with_items=False)[0], 0)

    def outcome(self) -> int:
        return self.itemsets

    def absorb(self, outcome: int) -> None:
        self._admit(outcome, 0)
