"""The few ways in which lucrum asks Dask for work."""

import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any

import dask
import dask.dataframe as dd
import pandas as pd
import pyarrow as pa
from distributed import Client, Future, get_worker

from lucrum.cluster.connection import explained

_PULSE_SECONDS = 0.1
_MESSAGES = {"target": "int64", "content": pd.ArrowDtype(pa.large_binary())}


def start(client: Client, function: Callable[..., Any], *arguments: Sequence[Any]) -> list[Future]:
    """Start `function` on each set of arguments. Dask drops the work once nothing refers to its future."""
    return list(client.map(function, *arguments, pure=False))


def results(futures: Iterable[Future], on_wait: Callable[[], None] = lambda: None) -> Iterator[Any]:
    """Each result as soon as it is there, so that the first error ends the wait, and Ctrl-C does too."""
    done: SimpleQueue[Future] = SimpleQueue()
    waiting = list(futures)
    for future in waiting:
        future.add_done_callback(done.put)
    with explained():
        for _ in waiting:
            while True:
                try:
                    future = done.get(timeout=_PULSE_SECONDS)
                    break
                except Empty:
                    on_wait()
            yield future.result()


def gathered(futures: Sequence[Future]) -> list[Any]:
    """The results in order."""
    for _ in results(futures):
        pass
    with explained():
        return [future.result() for future in futures]


def stop_if_cancelled(_done: float, _found: int) -> None:
    """A `Scheduler`'s report, inside a task. Dask cannot stop a running task, but marks it."""
    worker = get_worker()
    task = worker.state.tasks.get(worker.get_current_task())
    if task is None or task.state == "cancelled":
        raise CancelledError


def exchange(
    client: Client,
    send: Callable[..., Iterable[tuple[int, Any]]],
    sources: Iterable[tuple[Any, ...]],
    receive: Callable[[list[Any], int], Any],
    targets: int,
) -> list[Future]:
    """`receive(messages, target)` for each target, with all that `send(*source)` addressed to it.

    The messages travel as rows of a Dask DataFrame, for its shuffle, which streams them between workers and to disk.
    """
    pack, unpack = dask.delayed(partial(_pack, send)), dask.delayed(partial(_unpack, receive))
    frame = dd.from_delayed([pack(*source) for source in sources], meta=_frame([], []), verify_meta=False)
    shuffled = frame.set_index("target", divisions=[*range(targets), targets - 1], shuffle_method="p2p")
    return list(client.compute([unpack(part, target) for target, part in enumerate(shuffled.to_delayed())]))


def _frame(targets: list[int], contents: list[bytes]) -> pd.DataFrame:
    columns = {"target": targets, "content": contents}
    return pd.DataFrame({name: pd.array(values, dtype=_MESSAGES[name]) for name, values in columns.items()})


def _pack(send: Callable[..., Iterable[tuple[int, Any]]], *source: Any) -> pd.DataFrame:
    messages = {target: pickle.dumps(message, pickle.HIGHEST_PROTOCOL) for target, message in send(*source)}
    return _frame(list(messages), list(messages.values()))


def _unpack(receive: Callable[[list[Any], int], Any], frame: pd.DataFrame, target: int) -> Any:
    return receive([pickle.loads(content) for content in frame["content"]], target)
