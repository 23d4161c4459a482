"""Threads that share searches, split them when one has nothing to do, and hand their families to a collector."""

import threading
from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol, Self

from lucrum.core.arrays import Ints
from lucrum.search.constraints import Constraints
from lucrum.search.families.collectors import Collector

_FIRST_EFFORT, _FULL_EFFORT = 2**15, 2**23  # about 10 microseconds and a few milliseconds
_PULSE_SECONDS = 0.1


class Search(Protocol):
    """A search that can pause."""

    @property
    def finished(self) -> bool: ...

    def advance(self, constraints: Constraints, effort: int) -> Ints:
        """Search for a while, and give the families found. They are valid until the next call."""

    def split(self) -> Self | None:
        """Give away about half of what is left, if that can be done."""

    def left(self) -> float:
        """Roughly which share of the whole job this search has yet to start."""


class Scheduler(NamedTuple):
    """The threads of one job."""

    threads: int
    report: Callable[[float, int], None]  # told now and then the share of a search done, and the itemsets so far
    turn: threading.Event | None = None  # if there is one, they work only while it is set

    def run(self, searches: Sequence[Search], constraints: Constraints, collector: Collector) -> None:
        """Run searches to their end. The calling thread only waits, so that it is free for Ctrl-C and progress."""
        if searches:
            _Run(searches, constraints, collector).run(self)


class _Run:
    def __init__(self, searches: Sequence[Search], constraints: Constraints, collector: Collector) -> None:
        self._waiting = list(reversed(searches))
        self._unfinished = list(searches)
        self._constraints, self._collector = constraints, collector
        self._idle = 0
        self._failure: BaseException | None = None
        self._changed = threading.Condition()

    def run(self, scheduler: Scheduler) -> None:
        workers = [
            threading.Thread(target=self._work, args=[scheduler.turn], name="lucrum", daemon=True)
            for _ in range(scheduler.threads)
        ]
        try:
            for worker in workers:
                worker.start()
            for worker in workers:
                worker.join(_PULSE_SECONDS)
                while worker.is_alive():
                    scheduler.report(
                        1 - sum(search.left() for search in self._unfinished.copy()), self._collector.itemsets
                    )
                    worker.join(_PULSE_SECONDS)
        except BaseException as failure:
            self._fail(failure)
        if self._failure is not None:
            raise self._failure

    def _fail(self, failure: BaseException) -> None:
        with self._changed:
            self._failure = self._failure or failure
            self._collector.halt()
            self._changed.notify_all()

    def _take(self) -> Search | None:
        with self._changed:
            self._idle += 1
            self._changed.wait_for(lambda: self._waiting or not self._unfinished or self._failure)
            self._idle -= 1
            return self._waiting.pop() if self._waiting and not self._failure else None

    def _work(self, turn: threading.Event | None) -> None:
        try:
            collect = self._collector.worker()
            # A top N starts with short steps, as each raises the threshold for the next.
            effort = _FIRST_EFFORT if self._collector.raises_threshold else _FULL_EFFORT // 8
            while search := self._take():
                while not search.finished and not self._failure:
                    if turn:
                        turn.wait()
                    constraints = self._collector.tighten(self._constraints)
                    collect(search.advance(constraints, effort), constraints)
                    effort = min(effort + effort // 2, _FULL_EFFORT)
                    if self._idle > len(self._waiting) and (half := search.split()):
                        self._share(half)
                with self._changed:
                    self._unfinished.remove(search)
                    self._changed.notify_all()
        except BaseException as failure:
            self._fail(failure)

    def _share(self, search: Search) -> None:
        with self._changed:
            self._waiting.append(search)
            self._unfinished.append(search)
            self._changed.notify()
