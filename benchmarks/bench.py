"""What all benchmarks share: data, clocks, tables and plots."""

import gzip
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

LUCRUM = [sys.executable, "-m", "lucrum"]
_ENOUGH_SECONDS = 0.4
QUEST = {"length": 40, "pattern_length": 30, "items": 4000, "seed": 1}


class Bench(NamedTuple):
    data: Path
    scratch: Path
    plots: Path
    cap: float

    def file(self, name: str) -> Path:
        """A data set as plain SPMF text."""
        plain = self.scratch / f"{Path(name).name}.txt"
        if not plain.exists():
            found = next(self.data.rglob(f"{name}.txt*"), None) or sys.exit(f"there is no {name}.txt in {self.data}")
            with (gzip.open if found.suffix == ".gz" else open)(found, "rb") as source, plain.open("wb") as target:
                shutil.copyfileobj(source, target)
        return plain

    def generated(self, name: str, **shape: int) -> Path:
        process([*LUCRUM, "generate", self.scratch / name, *flags(shape)])
        return self.scratch / name

    def panels(self, rows: int, columns: int) -> list[Any]:
        import matplotlib.pyplot as plt

        plt.switch_backend("agg")
        return list(plt.subplots(rows, columns, figsize=(3.6 * columns, 2.8 * rows), layout="constrained")[1].flat)

    def save(self, panels: Sequence[Any], name: str) -> None:
        for panel in panels:
            panel.grid(alpha=0.3)
            if panel.get_legend_handles_labels()[0]:
                panel.legend(fontsize="small")
        self.plots.mkdir(parents=True, exist_ok=True)
        panels[0].figure.savefig(self.plots / f"{name}.png", dpi=80)


def flags(options: dict[str, Any]) -> list[str]:
    """Python options as the command takes them."""
    return [f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}") for name, value in options.items()]


class Process(NamedTuple):
    seconds: float | None  # None if it was stopped at the cap
    megabytes: float
    output: str
    failed: bool


def process(command: Sequence[Any], cap: float = 3600, *, check: bool = True, **settings: Any) -> Process:
    """Run a command. GNU time gives its peak memory: a child of this process would start with this one's."""
    with tempfile.NamedTemporaryFile("r") as usage:
        wrapped = ["time", "-f", "%M", "-o", usage.name, "timeout", "-k", "2", str(cap), *map(str, command)]
        started = time.perf_counter()
        done = subprocess.run(wrapped, capture_output=True, text=True, **settings)
        seconds = time.perf_counter() - started
        megabytes = int(usage.read().split()[-1]) / 1024
    if check and done.returncode:
        sys.exit(f"{command} failed: {done.stderr}")
    return Process(seconds if seconds < cap else None, megabytes, done.stdout, bool(done.returncode))


class _OverError(Exception):
    pass


def _over(*_signal: Any) -> None:
    raise _OverError


def timed(work: Callable[[], Any], cap: float = 3600, runs: int = 3) -> float | None:
    """The least time of `runs` in this process (more if short), or None if the first is not done by the cap."""
    signal.signal(signal.SIGALRM, _over)
    times = []
    while len(times) < runs or (runs > 1 and sum(times) < _ENOUGH_SECONDS):
        started = time.perf_counter()
        signal.setitimer(signal.ITIMER_REAL, cap)
        try:
            work()
            times.append(time.perf_counter() - started)
        except _OverError:
            time.sleep(0.2)  # its threads are ending
            break
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
    return min(times, default=None)


def warm_up() -> None:
    """Compile all kernels that are missing, and load those of the engines."""
    import lucrum
    from lucrum.jit.building import fill_cache, kernel_modules
    from lucrum.jit.calling import host_target

    fill_cache(kernel_modules(), host_target())
    data = lucrum.generate(transactions=2000)
    for algorithm in ("huikm", "inter-transaction"):
        lucrum.mine(data, top=5, min_length=4, algorithm=algorithm)


def seconds(value: float | None, cap: float = 0) -> str:
    return f"over {cap:g} s" if value is None else f"{value:.3g} s" if value < 1000 else f"{value:.0f} s"


def table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    print("| " + " | ".join(header) + " |\n|" + "---|" * len(header))
    for row in rows:
        print("| " + " | ".join(f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in row) + " |", flush=True)
    print()
