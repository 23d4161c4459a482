"""Running a kernel over a range of independent tasks on the scheduler, within the memory that there is."""

from collections.abc import Callable
from functools import partial
from typing import Self

from lucrum.core.arrays import Ints
from lucrum.machine import free_memory
from lucrum.search.scheduler import Scheduler, Search

Step = Callable[[int, int, int], int]
"""`step(first, stop, effort)` does tasks from `first` on, at least one, and gives the first that it has not done."""

ONE_THREAD = Scheduler(1, lambda _done, _found: None)
_FEW_BYTES = 2**26  # not worth asking the system about


def check_memory(size: int) -> None:
    """Refuse to take so many more bytes, where the system would sooner kill the process than say no."""
    if size > _FEW_BYTES and (free := free_memory()) is not None and size > free:
        raise MemoryError


def run_steps(scheduler: Scheduler, tasks: range, make_step: Callable[[], Step]) -> None:
    """Do all tasks. Each thread calls `make_step` for a step with scratch arrays of its own."""
    if tasks:
        scheduler.run([_RangeSearch(tasks, len(tasks), make_step)])


def run_kernel(scheduler: Scheduler, tasks: range, kernel: Callable[..., int], *arguments: object) -> None:
    """Do all tasks with a step that takes these arguments first, and needs no scratch arrays."""
    run_steps(scheduler, tasks, lambda: partial(kernel, *arguments))


def collecting(run: Callable[[int, int, int], tuple[int, int]], output: Ints, keep: Callable[[Ints], None]) -> Step:
    """A step from a kernel that also gives how much it wrote to `output`."""

    def step(first: int, stop: int, effort: int) -> int:
        first, written = run(first, stop, effort)
        keep(output[:written].copy())
        return first

    return step


class _RangeSearch(Search):
    def __init__(self, tasks: range, total: int, make_step: Callable[[], Step]) -> None:
        self._tasks, self._total, self._make_step, self._step = tasks, total, make_step, make_step()

    @property
    def finished(self) -> bool:
        return not self._tasks

    def advance(self, effort: int) -> None:
        self._tasks = range(self._step(self._tasks.start, self._tasks.stop, effort), self._tasks.stop)

    def split(self) -> Self | None:
        if not (half := len(self._tasks) // 2):
            return None
        self._tasks, given = self._tasks[:half], self._tasks[half:]
        return type(self)(given, self._total, self._make_step)

    def left(self) -> float:
        return len(self._tasks) / self._total
