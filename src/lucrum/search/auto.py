"""`algorithm="auto"`: a favourite from the shape of the data and query, and a second try where that may be wrong."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, wait
from typing import Generic, TypeVar

from lucrum.core.rows import row_totals
from lucrum.errors import LimitError
from lucrum.jit.decorators import is_compiling
from lucrum.search.backend import Backend, LocalBackend
from lucrum.search.constraints import Constraints
from lucrum.search.problem import Problem
from lucrum.search.scheduler import Scheduler

Answer = TypeVar("Answer")

_ROWS_A_LENGTH_IN_DOUBT = 64
_LONGEST_EASY_ROW = 16  # either engine is done at once, and one is enough to compile
_SHORTEST_FOR_ROWS = 7
_HEAD_START_SECONDS, _FAVOURITE_SECONDS, _OTHER_SECONDS = 0.5, 0.1, 0.02


def solve(backend: Backend, constraints: Constraints, work: Callable[[Backend, str], Answer]) -> tuple[Answer, str]:
    """What `work(backend, algorithm)` gives, and the algorithm that gave it.

    On few, long rows either engine can take a thousand times as long as the other. So a favourite that is not done
    soon gives a sixth of the time to the other engine, and the first answer counts. Both would give the same.
    """
    if backend.row_count**2 > _ROWS_A_LENGTH_IN_DOUBT * backend.cell_count or backend.longest <= _LONGEST_EASY_ROW:
        return work(backend, "huikm"), "huikm"
    first, second = ("inter-transaction", "huikm")[:: 1 if _favours_rows(backend, constraints) else -1]
    if not isinstance(backend, LocalBackend):
        return work(backend, first), first
    return _race(_Runner(backend, first, work), _Runner(backend, second, work))


def _favours_rows(backend: Backend, constraints: Constraints) -> bool:
    rows, supports = backend.row_count, backend.tallies(Constraints(0))[1] / backend.row_count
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


class _Runner(Generic[Answer]):
    """One engine at work on threads of its own, while it has the turn."""

    def __init__(self, backend: LocalBackend, algorithm: str, work: Callable[[Backend, str], Answer]) -> None:
        self.algorithm, self.answer, self.turn = algorithm, Future[Answer](), threading.Event()
        self._scheduler, self._stopped = backend.scheduler, False
        self._progress = (0.0, 0)
        own = backend.with_scheduler(Scheduler(backend.scheduler.threads, self._note, lambda _: self.turn.wait()))
        self._thread = threading.Thread(target=self._run, args=(work, own), name="lucrum", daemon=True)

    def take_turn(self, seconds: float) -> bool:
        """True once it is done. Compiling does not count as its time."""
        self.turn.set()
        if self._thread.ident is None:
            self._thread.start()
        deadline = time.monotonic() + seconds
        while not wait([self.answer], min(seconds, _FAVOURITE_SECONDS)).done and time.monotonic() < deadline:
            if is_compiling():
                deadline = time.monotonic() + seconds
        self.turn.clear()
        return self.answer.done()

    def report(self) -> None:
        self._scheduler.report(*self._progress)

    def stop(self) -> None:
        self._stopped = True
        self.turn.set()

    def _note(self, done: float, found: int) -> None:
        if self._stopped:
            raise CancelledError
        self._progress = (done, found)

    def _run(self, work: Callable[[Backend, str], Answer], backend: Backend) -> None:
        try:
            self.answer.set_result(work(backend, self.algorithm))
        except BaseException as failure:
            self.answer.set_exception(failure)


def _race(favourite: _Runner[Answer], other: _Runner[Answer]) -> tuple[Answer, str]:
    turns = [(favourite, _FAVOURITE_SECONDS), (other, _OTHER_SECONDS)]
    try:
        favourite.take_turn(_HEAD_START_SECONDS)
        while True:
            for runner, seconds in turns.copy():
                if runner.take_turn(seconds):
                    if len(turns) == 1 or not isinstance(runner.answer.exception(), LimitError | MemoryError):
                        return runner.answer.result(), runner.algorithm
                    turns.remove((runner, seconds))  # the other may need less memory
            turns[0][0].report()
    finally:
        favourite.stop()
        other.stop()
