"""Running kernels side by side."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import TypeVar

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")


def stream(work: Callable[[Task], Outcome], tasks: Iterable[Task], threads: int) -> Iterator[Outcome]:
    """Give `work(task)` for each task, in order, working only a few tasks ahead so that memory stays bounded.

    Ctrl-C does not wait for the running tasks, and drops the others.
    """
    remaining = iter(tasks)
    first = list(islice(remaining, 2))
    if threads == 1 or len(first) < 2:
        yield from map(work, chain(first, remaining))
        return
    from concurrent.futures import Future, ThreadPoolExecutor  # it imports logging, which a small job can do without

    pool = ThreadPoolExecutor(threads, thread_name_prefix="lucrum")
    running: deque[Future[Outcome]] = deque()
    try:
        for task in chain(first, remaining):
            running.append(pool.submit(work, task))
            if len(running) > 2 * threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def run_all(work: Callable[[Task], Outcome], tasks: Iterable[Task], threads: int) -> list[Outcome]:
    """`work(task)` for each task, in order."""
    return list(stream(work, tasks, threads))
