"""Reaching a cluster, and making sure that it can do the work."""

import pkgutil
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from distributed import Client, KilledWorker
from distributed.client import FutureCancelledError
from distributed.comm import CommClosedError

from lucrum.errors import ClusterError, Option, QueryError

_PATIENCE_SECONDS = 5
# Keys are hashed by Polars, whose hashes hold only within one version.
_MUST_MATCH = ("lucrum", "polars")


def connect(address: str) -> Client:
    """A client of the scheduler at an address."""
    try:
        return Client(address, timeout=_PATIENCE_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise ClusterError(
            f"no Dask scheduler answers at {address}; give the address that 'dask scheduler' prints, as tcp://HOST:8786"
        ) from None


@contextmanager
def explained() -> Iterator[None]:
    """Turn the loss of a cluster into one line."""
    try:
        yield
    except KilledWorker:
        raise ClusterError("workers died on the same task again and again; give each thread more memory") from None
    except (FutureCancelledError, CommClosedError):
        raise ClusterError("the Dask scheduler was lost, or cancelled the work; connect and read again") from None


def check_cluster(client: Any) -> None:
    """Refuse a cluster without workers, or with other code than this process has."""
    if not isinstance(client, Client):
        raise QueryError(Option("client"), f" must be a distributed.Client, not {type(client).__name__}")
    if client.status != "running":
        raise ClusterError("the Dask client is closed; connect and read again")
    try:
        client.wait_for_workers(1, timeout=_PATIENCE_SECONDS)
    except TimeoutError:
        raise ClusterError("the Dask scheduler has no workers; start some with 'dask worker ADDRESS'") from None
    try:
        client.run_on_scheduler(pkgutil.resolve_name, "lucrum:__version__")  # it loads the tasks' functions too
    except ImportError:
        raise ClusterError("the Dask scheduler has no lucrum; install the same version there") from None
    for package in _MUST_MATCH:
        ours = pkgutil.resolve_name(name := f"{package}:__version__")
        for worker, theirs in client.run(pkgutil.resolve_name, name, on_error="return").items():
            if theirs != ours:
                has = f"no {package}" if isinstance(theirs, BaseException) else f"{package} {theirs}"
                raise ClusterError(f"the worker at {worker} has {has}; install {package} {ours} there")


def threads_of(client: Client) -> int:
    return max(sum(client.nthreads().values()), 1)


def memory_a_thread(client: Client) -> int:
    """The least that any worker may take for each of its threads, in bytes; 0 if none has a limit."""
    workers = client.scheduler_info(n_workers=-1)["workers"].values()
    return min((int(w["memory_limit"] // w["nthreads"]) for w in workers if w["memory_limit"]), default=0)
