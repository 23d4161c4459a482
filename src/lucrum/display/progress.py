"""The progress bar of a long search."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import cache
from typing import TYPE_CHECKING

from lucrum.core.text import counted, printable
from lucrum.errors import Message, Part

if TYPE_CHECKING:
    from rich.progress import Progress

_PATIENCE_SECONDS = 0.7
_LONG_SECONDS = 3.0

spelling: ContextVar[Callable[[Message], str]] = ContextVar("spelling", default=str)
"""How the options in the bar's advice are spelled. The command sets its own way."""


@contextmanager
def progress_bar(
    wanted: bool | None, noun: str = "itemset", remedy: Part = "narrow the query"
) -> Iterator[Callable[[float, int], None]]:
    """A function to tell the share done and the rows found. By default the bar shows only on a terminal.

    When the search has been long, `remedy` is shown once, as the way to shorten it.
    """
    if wanted is None:
        wanted = sys.stderr is not None and sys.stderr.isatty()
    started, spell = time.monotonic(), spelling.get()
    with ExitStack() as cleanup:

        @cache
        def bar() -> "Progress":
            from rich import console, progress  # slow to import, and most searches end before they need it

            opened = progress.Progress(
                "mining",
                progress.BarColumn(),
                progress.TaskProgressColumn(),
                progress.TimeElapsedColumn(),
                "{task.description}",
                console=console.Console(stderr=True),
                transient=True,
                redirect_stdout=False,
            )
            cleanup.enter_context(opened).add_task("", total=1)
            return opened

        @cache
        def advise() -> None:
            advice = printable(spell(Message("lucrum: this is a long search; to shorten it, ", remedy)))
            bar().console.out(advice, highlight=False)

        def report(done: float, found: int) -> None:
            seconds = time.monotonic() - started
            if wanted and seconds > _PATIENCE_SECONDS:
                bar().update(bar().task_ids[0], completed=min(done, 0.99), description=counted(found, noun))
                if seconds > _LONG_SECONDS:
                    advise()

        yield report
