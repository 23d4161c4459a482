"""Letting a second engine take turns with the favourite, by effort and not by the clock."""

import math
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Generic, TypeVar

from lucrum.errors import LimitError
from lucrum.search.backend import Backend
from lucrum.search.scheduler import PULSE_SECONDS, Scheduler

Answer = TypeVar("Answer")

_HEAD_START, _TURN = 2**31, 2**26  # in effort: about half a second on two threads, and a fiftieth


def race(
    backend: Backend, work: Callable[[Backend, str], Answer], favourite: str, other: str, odds: float
) -> tuple[Answer, str]:
    """The first answer that `work` gives with either algorithm, and that algorithm.

    After the favourite's head start, the other gets `odds` times its effort.
    """
    rival = _Rival(backend, lambda own: work(own, other), odds)
    try:
        with suppress(_LostError, LimitError, MemoryError):  # the rival may need less memory
            return work(backend.with_scheduler(backend.scheduler._replace(meter=rival.earn)), favourite), favourite
        return rival.finish(), other
    finally:
        rival.stop()


class _LostError(Exception):
    """The other side of the race has the answer."""


class _Rival(Generic[Answer]):
    """The other engine, on threads of its own. It works only on the credit that the favourite's steps earn it."""

    def __init__(self, backend: Backend, work: Callable[[Backend], Answer], odds: float) -> None:
        self._answers: list[Answer] = []
        self._failure: BaseException | None = None
        self._scheduler, self._progress = backend.scheduler, (0.0, 0)
        own = backend.with_scheduler(Scheduler(backend.scheduler.threads, self._note, self._spend))
        self._thread = threading.Thread(target=self._run, args=(work, own), name="lucrum", daemon=True)
        self._odds, self._credit = odds, -_HEAD_START * odds
        self._starved, self._stopped = True, False
        self._changed = threading.Condition()

    def earn(self, effort: int) -> None:
        """The favourite's meter: hold it up while the rival takes a turn."""
        with self._changed:
            self._credit += effort * self._odds
            if self._credit >= _TURN:
                self._wake()
            self._changed.wait_for(lambda: self._starved or self._stopped)
        if self._answers or (self._failure and not isinstance(self._failure, LimitError | MemoryError)):
            raise _LostError

    def finish(self) -> Answer:
        """Work on alone."""
        with self._changed:
            self._credit = math.inf
            self._wake()
        while self._thread.is_alive():
            self._thread.join(PULSE_SECONDS)
            self._scheduler.report(*self._progress)
        if self._failure:
            raise self._failure
        return self._answers[0]

    def stop(self) -> None:
        with self._changed:
            self._stopped = True
            self._changed.notify_all()

    def _wake(self) -> None:
        self._starved = False
        self._changed.notify_all()
        if self._thread.ident is None:
            self._thread.start()

    def _spend(self, effort: int) -> None:
        with self._changed:
            while self._credit <= 0 and not self._stopped:
                self._starved = True
                self._changed.notify_all()
                self._changed.wait_for(lambda: not self._starved or self._stopped)
            self._credit -= effort
        self._note(*self._progress)

    def _note(self, done: float, found: int) -> None:
        if self._stopped:
            raise _LostError
        self._progress = (done, found)

    def _run(self, work: Callable[[Backend], Answer], backend: Backend) -> None:
        try:
            self._answers.append(work(backend))
        except BaseException as failure:
            self._failure = failure
        self.stop()
