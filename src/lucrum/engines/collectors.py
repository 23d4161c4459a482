"""What becomes of families: a count, a list of itemsets, or the top N."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from lucrum.arrays import Found, Ints, code_type
from lucrum.engines.expansion import SATURATED, Output, Walk, count_itemsets, list_itemsets, new_walk
from lucrum.engines.goal import Goal
from lucrum.engines.maximal import keep_maximal
from lucrum.engines.ordering import in_order, join, take


class Limit(NamedTuple):
    """The most that a result may hold."""

    itemsets: int
    items: int


class TooManyError(Exception):
    """The result is past its `Limit`. The argument is the field's name."""


class Collector(ABC):
    """Takes families from several threads at once."""

    raises_threshold = False

    def __init__(self, item_count: int, longest: int, limit: Limit) -> None:
        self.itemsets = 0  # so far
        self._items = 0
        self._code_type, self._longest, self._limit = code_type(item_count), longest, limit
        self._halt = np.zeros(1, np.int64)
        self._lock = threading.Lock()

    def worker(self) -> Callable[[Ints, Goal], None]:
        """A function that collects families, for one thread."""
        return partial(self._collect, new_walk(self._longest, self._halt))

    def tighten(self, goal: Goal) -> Goal:
        """The goal, less what could no longer be part of the result."""
        return goal

    def halt(self) -> None:
        """Make running kernels return at once. The result is void."""
        self._halt[0] = 1

    @abstractmethod
    def _collect(self, walk: Walk, families: Ints, goal: Goal) -> None: ...

    def _admit(self, itemsets: int, items: int) -> None:
        with self._lock:
            self.itemsets += itemsets
            self._items += items
            if self.itemsets > self._limit.itemsets:
                raise TooManyError("itemsets")
            if self._items > self._limit.items:
                raise TooManyError("items")

    def _count(self, walk: Walk, families: Ints, goal: Goal) -> tuple[int, int]:
        allowed = min(self._limit.itemsets - self.itemsets, SATURATED - 1)
        return count_itemsets(families, len(families), goal, walk, allowed)

    def _new_output(self, itemsets: int, items: int, last: Ints | None = None) -> Output:
        offsets = np.empty(itemsets + 1, np.int64)
        offsets[0] = 0
        found = Found(offsets, np.empty(items, self._code_type), *np.empty((2, itemsets), np.int64))
        return Output(found, np.zeros(1, np.int64), itemsets, items, found.items if last is None else last)


def _listed(output: Output) -> Found:
    found, used = output.found, output.used[0]
    items = found.items[: found.offsets[used]]
    return Found(found.offsets[: used + 1], items, found.utilities[:used], found.supports[:used])


class Counter(Collector):
    """Stores nothing."""

    def _collect(self, walk: Walk, families: Ints, goal: Goal) -> None:
        self._admit(self._count(walk, families, goal)[0], 0)


class Lister(Collector):
    """Counts before it lists, so that a family of 2**100 itemsets is refused without filling memory."""

    def __init__(self, item_count: int, longest: int, limit: Limit) -> None:
        super().__init__(item_count, longest, limit)
        self._pieces = [_listed(self._new_output(0, 0))]

    def _collect(self, walk: Walk, families: Ints, goal: Goal) -> None:
        itemsets, items = self._count(walk, families, goal)
        self._admit(itemsets, items)
        if itemsets:
            output = self._new_output(itemsets, items)
            list_itemsets(families, 0, len(families), goal, walk, output)
            self._pieces.append(output.found)

    def found(self) -> Found:
        """All that was collected, in no order. To be called once."""
        pieces, self._pieces = self._pieces, []
        return join(pieces)


class MaximalLister(Lister):
    """Lists each family's maximal itemsets, and drops those that another contains whenever the list has grown."""

    _FEWEST_SIFTED = 2**20

    def __init__(self, item_count: int, longest: int, limit: Limit) -> None:
        super().__init__(item_count, longest, limit)
        self._sift_at = self._FEWEST_SIFTED

    def _collect(self, walk: Walk, families: Ints, goal: Goal) -> None:
        room = len(families)
        while True:
            output = self._new_output(room, 4 * room + self._longest)
            if list_itemsets(families, 0, len(families), goal, walk, output) == len(families) or self._halt[0]:
                break
            if output.used[0] > max(self._limit.itemsets, self._FEWEST_SIFTED) or 4 * room > self._limit.items:
                raise TooManyError("itemsets" if output.used[0] > self._limit.itemsets else "items")
            room *= 2
        with self._lock:
            self._pieces.append(take(_listed(output), np.arange(output.used[0])))
            self.itemsets += int(output.used[0])
            if self.itemsets > self._sift_at:
                self._pieces = [self.found()]
                self._sift_at = 2 * self.itemsets + self._FEWEST_SIFTED
                # Later itemsets may yet contain these, so only a list that is far too long is refused here.
                if self.itemsets > 4 * max(self._limit.itemsets, self._FEWEST_SIFTED):
                    raise TooManyError("itemsets")
                if len(self._pieces[0].items) > self._limit.items:
                    raise TooManyError("items")

    def found(self) -> Found:
        found = keep_maximal(super().found())
        self.itemsets = len(found.utilities)
        return found


class CandidateLister(MaximalLister):
    """Keeps whole families, whatever the goal's lengths."""

    def _collect(self, walk: Walk, families: Ints, goal: Goal) -> None:
        super()._collect(walk, families, Goal(0))


class TopLister(Collector):
    """Keeps the first N itemsets in order. The last of them is the bar that later ones must clear."""

    raises_threshold = True

    def __init__(self, item_count: int, longest: int, limit: Limit, top: int) -> None:
        super().__init__(item_count, longest, limit)
        self._top = top
        self._pieces = [_listed(self._new_output(0, 0))]
        self._bar: tuple[int, Ints] | None = None  # a utility and codes that at least N itemsets reach
        self._trim_at = top

    @property
    def is_full(self) -> bool:
        return self.itemsets >= self._top

    def tighten(self, goal: Goal) -> Goal:
        return self._goal_for(goal, self._bar)

    @staticmethod
    def _goal_for(goal: Goal, bar: tuple[int, Ints] | None) -> Goal:
        return goal._replace(threshold=bar[0], tie_length=len(bar[1])) if bar and bar[0] >= goal.threshold else goal

    def _collect(self, walk: Walk, families: Ints, goal: Goal) -> None:
        itemsets = min(self._top, 2**16) + 2048
        items = 16 * itemsets + self._longest
        while len(families) and not self._halt[0]:
            bar = self._bar
            output = self._new_output(itemsets, items, bar[1] if bar else None)
            complete = list_itemsets(families, 0, len(families), self._goal_for(goal, bar), walk, output) == len(
                families
            )
            found = _listed(output)
            if complete:
                if len(found.utilities):
                    self._keep(found)
                return
            # What did fit raises the bar, and the families are listed again against it.
            if len(found.utilities) > self._top:
                with self._lock:
                    self._raise_bar(in_order(found, top=self._top))
            if len(found.utilities) < 4 * self._top + 2048:
                self._check(found)
                itemsets, items = (
                    2 * itemsets,
                    2 * items if len(found.utilities) < itemsets else max(items, 32 * itemsets),
                )

    def _check(self, found: Found) -> None:
        kept = min(len(found.utilities), self._top)
        if kept > self._limit.itemsets:
            raise TooManyError("itemsets")
        if found.offsets[kept] > self._limit.items:
            raise TooManyError("items")

    def _keep(self, found: Found) -> None:
        with self._lock:
            self._pieces.append(found)
            self.itemsets += len(found.utilities)
            if self.itemsets >= min(self._trim_at, self._limit.itemsets + 1):
                self._pieces = [best := self.found()]
                self._raise_bar(best)
                self.itemsets, self._trim_at = self._top, self._top + self._top // 4 + 1

    def _raise_bar(self, best: Found) -> None:
        utility, codes = int(best.utilities[-1]), best.items[best.offsets[-2] :].copy()
        bar = self._bar
        if bar is None or (-utility, len(codes), codes.tolist()) < (-bar[0], len(bar[1]), bar[1].tolist()):
            self._bar = (utility, codes)

    def found(self) -> Found:
        best = in_order(join(self._pieces), top=self._top)
        self._check(best)
        return best
