"""`algorithm="auto"`: a favourite from the shape of the data and query, and a second try where that may be wrong."""

import math
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, wait
from typing import Generic, TypeVar

from lucrum.core.rows import row_totals
from lucrum.errors import LimitError
from lucrum.search.backend import Backend, LocalBackend
from lucrum.search.constraints import Constraints
from lucrum.search.problem import Problem
from lucrum.search.scheduler import PULSE_SECONDS, Scheduler

Answer = TypeVar("Answer")

_ROWS_A_LENGTH_IN_DOUBT = 64  # HUIKM is sure to be quicker when rows > 64 x the mean row length
_LONGEST_EASY_ROW = 16  # either engine is done at once
_SHORTEST_FOR_ROWS = 7  # a tree is quick for any shorter itemsets
_HEAD_START, _TURN = 2**31, 2**26  # in effort: about half a second on two threads, and a fiftieth
_RIVALS_SHARE = 0.2  # of the favourite's effort


def solve(backend: Backend, constraints: Constraints, work: Callable[[Backend, str], Answer]) -> tuple[Answer, str]:
    """What `work(backend, algorithm)` gives, and the algorithm that gave it.

    On few, long rows either engine can take a thousand times as long as the other. So a favourite that is not done
    soon gives a sixth of the work to the other engine, and the first answer counts. Both would give the same. Turns
    go by effort, not by the clock, so the load on the machine does not decide which one is reported.
    """
    if backend.row_count**2 > _ROWS_A_LENGTH_IN_DOUBT * backend.cell_count or backend.longest <= _LONGEST_EASY_ROW:
        return work(backend, "huikm"), "huikm"
    first, second = ("inter-transaction", "huikm")[:: 1 if _favours_rows(backend, constraints) else -1]
    if not isinstance(backend, LocalBackend):
        return work(backend, first), first
    rival = _Rival(backend, lambda own: work(own, second))
    try:
        try:
            return work(backend.with_scheduler(backend.scheduler._replace(meter=rival.earn)), first), first
        except (_OvertakenError, LimitError, MemoryError):  # the rival may need less memory
            pass
        return rival.finish(), second
    finally:
        rival.stop()


def _favours_rows(backend: Backend, constraints: Constraints) -> bool:
    rows, supports = backend.row_count, backend.supports / backend.row_count
    overlap = float(supports @ supports)  # how many items two rows share
    if constraints.min_length >= max(2 * overlap, _SHORTEST_FOR_ROWS):
        return True  # few pairs of rows share that many
    if rows**2 > backend.cell_count or constraints.max_length - len(backend.required) < max(
        overlap / 2, _SHORTEST_FOR_ROWS
    ):
        return False
    # A tree stays shallow if an itemset needs more rows than two items are likely to share.
    needed_rows = max(constraints.min_support, constraints.threshold / max(backend.map(_heaviest_row)))
    return needed_rows < max(3, 2 * rows * (overlap * rows / backend.cell_count) ** 2)


def _heaviest_row(problem: Problem, _threads: int) -> int:
    return int(row_totals(problem.rows).max(initial=1))


class _OvertakenError(Exception):
    """The rival has the answer."""


class _Rival(Generic[Answer]):
    """The other engine, on threads of its own. It works only on the credit that the favourite's steps earn it."""

    def __init__(self, backend: LocalBackend, work: Callable[[Backend], Answer]) -> None:
        self.answer = Future[Answer]()
        self._scheduler, self._progress = backend.scheduler, (0.0, 0)
        own = backend.with_scheduler(Scheduler(backend.scheduler.threads, self._note, self._spend))
        self._thread = threading.Thread(target=self._run, args=(work, own), name="lucrum", daemon=True)
        self._credit: float = -_HEAD_START * _RIVALS_SHARE
        self._starved, self._stopped = True, False
        self._changed = threading.Condition()

    def earn(self, effort: int) -> None:
        """The favourite's meter: hold it up while the rival takes a turn."""
        with self._changed:
            self._credit += effort * _RIVALS_SHARE
            if self._credit >= _TURN:
                self._wake()
            self._changed.wait_for(lambda: self._starved or self._stopped or self.answer.done())
        if self.answer.done() and not isinstance(self.answer.exception(), LimitError | MemoryError):
            raise _OvertakenError

    def finish(self) -> Answer:
        """Work on alone."""
        with self._changed:
            self._credit = math.inf
            self._wake()
        while not wait([self.answer], PULSE_SECONDS).done:
            self._scheduler.report(*self._progress)
        return self.answer.result()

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
            raise CancelledError
        self._progress = (done, found)

    def _run(self, work: Callable[[Backend], Answer], backend: Backend) -> None:
        try:
            self.answer.set_result(work(backend))
        except BaseException as failure:
            self.answer.set_exception(failure)
        with self._changed:
            self._changed.notify_all()
