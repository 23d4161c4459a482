"""The progress bar of a long search."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

_PATIENCE_SECONDS = 0.7


@contextmanager
def progress_bar(wanted: bool | None) -> Iterator[Callable[[float, int], None]]:
    """A function to tell the share done and the itemsets found. By default the bar shows only on a terminal."""
    if wanted is None:
        wanted = sys.stderr is not None and sys.stderr.isatty()
    started = time.monotonic()
    with ExitStack() as cleanup:

        @cache
        def open_bar() -> Callable[[float, int], None]:
            from rich import console, progress  # slow to import, and most searches end before they need it

            bar = progress.Progress(
                "mining",
                progress.BarColumn(),
                progress.TaskProgressColumn(),
                progress.TimeElapsedColumn(),
                "{task.description}",
                console=console.Console(stderr=True),
                transient=True,
                redirect_stdout=False,
            )
            task = cleanup.enter_context(bar).add_task("", total=1)
            return lambda done, found: bar.update(task, completed=min(done, 0.99), description=f"{found:,} itemsets")

        def report(done: float, found: int) -> None:
            if wanted and time.monotonic() - started > _PATIENCE_SECONDS:
                open_bar()(done, found)

        yield report
