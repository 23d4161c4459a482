"""Threads that share searches, and split them when one thread has nothing to do."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

# Effort is counted in cells visited, at a few to the nanosecond.
_FIRST_EFFORT = 2**15  # the first step of a search with short first steps
_FULL_EFFORT = 2**23  # a few milliseconds: soon enough for Ctrl-C, and long beside Python's share of a step
_EFFORT_BEFORE_THREADS = 2**21  # a few times what it costs to start them
PULSE_SECONDS = 0.1  # between reports


class Search(ABC):
    """A search that can pause. One thread at a time advances or splits it, and it keeps what it finds itself."""

    is_brief = True
    """Whether the next step will keep to its effort. If not, the calling thread leaves it to another."""

    @property
    @abstractmethod
    def finished(self) -> bool: ...

    @abstractmethod
    def advance(self, effort: int) -> None:
        """Search on for about `effort` cells."""

    @abstractmethod
    def split(self) -> Self | None:
        """Give away about half of what is left, if that can be done."""

    @abstractmethod
    def left(self) -> float:
        """Roughly which share of the whole job this search has yet to start. Any thread may ask at any time."""


class Scheduler(NamedTuple):
    """The threads of one job."""

    threads: int
    report: Callable[[float, int], None]  # told now and then the share done, and how much was found; it may raise
    meter: Callable[[int], object] = int  # told the effort of each step beforehand; it may wait or raise

    def run(
        self,
        searches: Sequence[Search],
        found: Callable[[], int] = int,
        halt: Callable[[], object] = int,
        short_first_steps: bool = False,
    ) -> None:
        """Run searches to their end. A job that ends in its first steps starts no thread.

        After those steps the calling thread only waits, so that it is free for Ctrl-C and progress. `found` counts
        the results so far. `halt` is called on a failure, to cut long steps short. Short first steps suit a top N,
        where each step raises the threshold for the next.
        """
        waiting, effort, spent = list(reversed(searches)), _FIRST_EFFORT if short_first_steps else _FULL_EFFORT // 8, 0
        while waiting and waiting[-1].is_brief and spent < _EFFORT_BEFORE_THREADS:
            if not waiting[-1].finished:
                self.meter(effort)
                waiting[-1].advance(effort)
                spent, effort = spent + effort, _next_effort(effort)
            if waiting[-1].finished:
                waiting.pop()
        if len(waiting) == 1 and self.threads > 1 and (half := waiting[0].split()):
            waiting.append(half)
        if waiting:
            _Run(self, waiting, effort, halt).run(found)


def _next_effort(effort: int) -> int:
    return min(effort + effort // 2, _FULL_EFFORT)


class _Run:
    def __init__(self, scheduler: Scheduler, waiting: list[Search], effort: int, halt: Callable[[], object]) -> None:
        self._scheduler, self._first_effort, self._halt = scheduler, effort, halt
        self._waiting, self._unfinished = waiting, waiting.copy()
        self._idle = 0
        self._failure: BaseException | None = None
        self._changed = threading.Condition()

    def run(self, found: Callable[[], int]) -> None:
        workers = [
            threading.Thread(target=self._work, name="lucrum", daemon=True) for _ in range(self._scheduler.threads)
        ]
        try:
            for worker in workers:
                worker.start()
            for worker in workers:
                worker.join(PULSE_SECONDS)
                while worker.is_alive():
                    self._scheduler.report(1 - sum(search.left() for search in self._unfinished.copy()), found())
                    worker.join(PULSE_SECONDS)
        except BaseException as failure:
            self._fail(failure)
        if self._failure is not None:
            raise self._failure

    def _fail(self, failure: BaseException) -> None:
        with self._changed:
            self._failure = self._failure or failure
            self._halt()
            self._changed.notify_all()

    def _take(self) -> Search | None:
        with self._changed:
            self._idle += 1
            self._changed.wait_for(lambda: self._waiting or not self._unfinished or self._failure)
            self._idle -= 1
            return self._waiting.pop() if self._waiting and not self._failure else None

    def _work(self) -> None:
        try:
            effort = self._first_effort
            while search := self._take():
                while not search.finished and not self._failure:
                    self._scheduler.meter(effort)
                    search.advance(effort)
                    effort = _next_effort(effort)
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
