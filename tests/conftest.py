"""Fixtures that several test files share."""

import signal

import pytest

from lucrum.jit.building import fill_cache, kernel_modules
from lucrum.jit.calling import host_target


@pytest.fixture(scope="session", autouse=True)
def interruptible():
    """A shell starts a background job with Ctrl-C ignored, and the tests of Ctrl-C would then never end."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def compiled():
    """All kernels at once, so that no test finds the line about compiling among its messages."""
    fill_cache(kernel_modules(), host_target())


@pytest.fixture(scope="module")
def client():
    """A real cluster of two worker processes, on loopback."""
    from distributed import Client, LocalCluster

    # Without a dashboard the scheduler still serves HTTP, by default on a fixed port.
    no_dashboard = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    settings = {"host": "127.0.0.1", "scheduler_kwargs": no_dashboard, "silence_logs": 50}
    with LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster, Client(cluster) as client:
        yield client
