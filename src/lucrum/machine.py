"""What this process may use of the machine, which in a container is less than the machine has."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from lucrum.errors import LucrumError

_PROCESS, _CONTROL_GROUPS = Path("/proc/self"), Path("/sys/fs/cgroup")
_FORKED_WITHOUT_EXEC = 0x40  # PF_FORKNOEXEC, among the flags in /proc/self/stat
_POLARS_PATIENCE_SECONDS = 2  # it needs a millisecond


def all_cores() -> int:
    """How many cores this process may use: those that it can run on, or its container's quota if that is less."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, cpu_quota() or cores)


@cache
def cpu_quota() -> int | None:
    """The cores that Linux's control groups allow, rounded up."""
    quotas = [
        _numbers(group / "cpu.max") or _numbers(group / "cpu.cfs_quota_us") + _numbers(group / "cpu.cfs_period_us")
        for group in _control_groups("cpu")
    ]
    return min((-(quota[0] // -quota[1]) for quota in quotas if len(quota) == 2 and quota[0] > 0), default=None)


def free_memory() -> int | None:
    """How many more bytes this process can take before a limit refuses them or has it killed. Known only on Linux."""
    status = _figures(_PROCESS / "status")
    if not status:
        return None
    free = [1024 * _figures(_PROCESS.with_name("meminfo"))["MemAvailable:"]]
    free += [most - 1024 * status[used] for used, most in address_limits().items()]
    for group in _control_groups("memory"):
        for most in _numbers(group / "memory.max") + _numbers(group / "memory.limit_in_bytes"):
            usage = _figures(group / "memory.stat")  # cached files are left out, as they give way
            free.append(most - usage.get("anon", usage.get("total_rss", 0)))
    return max(min(free), 0)


def address_limits() -> dict[str, int]:
    """The limits of `ulimit -v` and `-d`, under which untouched memory counts too, by their names in /proc."""
    if sys.platform != "linux":
        return {}
    import resource

    limits = {"VmSize:": resource.getrlimit(resource.RLIMIT_AS), "VmData:": resource.getrlimit(resource.RLIMIT_DATA)}
    return {used: most for used, (most, _) in limits.items() if most != resource.RLIM_INFINITY}


def spare_address_space() -> None:
    """Under such a limit, have Polars unmap what it has freed. That holds only if Polars is yet to be imported."""
    if address_limits():
        os.environ.setdefault("_RJEM_MALLOC_CONF", "retain:false")


def refuse_after_fork() -> None:
    """A fork copies Polars' pool of threads but not the threads, and all work that is given to it waits for ever."""
    if "polars" in sys.modules and _polars_hangs(os.getpid()):
        raise LucrumError(
            "this process was forked after Polars had started its threads, so it would hang; "
            'start it by spawn, as in multiprocessing.get_context("spawn")'
        )


@cache
def _polars_hangs(_process_id: int) -> bool:
    fields = _text(_PROCESS / "stat").rpartition(")")[2].split()
    if not fields or not int(fields[6]) & _FORKED_WITHOUT_EXEC:
        return False
    frame = sys.modules["polars"].DataFrame({"key": [2, 1, 2]})
    trial = threading.Thread(target=lambda: frame.group_by("key").len().sort("key"), daemon=True)
    trial.start()
    trial.join(_POLARS_PATIENCE_SECONDS)
    return trial.is_alive()


def _control_groups(controller: str) -> Iterator[Path]:
    """The folders of this process's groups and of those above them, in versions 1 and 2 of the interface."""
    for line in _text(_PROCESS / "cgroup").splitlines():
        _, controllers, name = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            group = Path(name.lstrip("/"))
            yield from (_CONTROL_GROUPS / controllers / folder for folder in (group, *group.parents))


def _numbers(path: Path) -> list[int]:
    """The numbers in a file; none if it is missing or says "max"."""
    words = _text(path).split()
    return [] if "max" in words else [int(word) for word in words]


def _figures(path: Path) -> dict[str, int]:
    lines = (line.split() for line in _text(path).splitlines())
    return {words[0]: int(words[1]) for words in lines if words[1:] and words[1].isdecimal()}


def _text(path: Path) -> str:
    with suppress(OSError):
        return path.read_text(errors="replace")
    return ""
