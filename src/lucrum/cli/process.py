"""How the command starts and ends: exit statuses, errors and signals."""

import gc
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from contextlib import suppress
from contextvars import copy_context
from typing import NoReturn

from lucrum.cli.arguments import parse
from lucrum.cli.messages import say
from lucrum.errors import LucrumError, LucrumWarning, Message
from lucrum.machine import spare_address_space

REFUSED = 2
_SIGNALLED = 128


def main() -> NoReturn:
    """Run the command and end the process.

    Ending it directly skips the interpreter's teardown, which is slow and waits for worker threads.
    """
    gc.set_threshold(200_000)  # importing makes many objects and little garbage
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # NumPy would start threads that spin, and nothing needs them
    spare_address_space()
    received = _raise_on_signals()
    try:
        status = run(sys.argv[1:])
        with suppress(OSError, AttributeError):  # it may be a closed pipe, or missing altogether
            sys.stdout.flush()
    except BaseException:  # libraries turn a KeyboardInterrupt into errors of their own
        if not received:
            raise
    os._exit(_SIGNALLED + received[0] if received else status)


def run(arguments: Sequence[str]) -> int:
    """Run the command, and give its exit status. What it sets for its messages ends with it."""
    return copy_context().run(_status_of, arguments)


def _status_of(arguments: Sequence[str]) -> int:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("always", LucrumWarning)
            warnings.showwarning = _show_warning
            command, options = parse(arguments)
            command.run(**options)
    except SystemExit:  # after --help or --version
        return 0
    except LucrumError as error:
        if isinstance(error.__cause__, BrokenPipeError):  # as after `| head`: nothing is wrong
            return 0
        say(Message("error: ", error.message))
        return REFUSED
    except MemoryError:
        say("error: there is not enough memory for this job")
        return REFUSED
    return 0


def _show_warning(message: Warning | str, *_where: object, **_more: object) -> None:
    say(Message("warning: ", message.message if isinstance(message, LucrumWarning) else str(message)))


def _raise_on_signals() -> list[int]:
    """Make signals unwind the stack, so that temporary files are removed. The list given fills as they arrive."""
    received: list[int] = []

    def interrupt(number: int, _frame: object) -> None:
        received.append(number)
        raise KeyboardInterrupt

    def unraisable(event: "sys.UnraisableHookArgs") -> None:
        if received:  # it was raised in a callback, such as the compiler's, which cannot pass it on
            os._exit(_SIGNALLED + received[0])
        sys.__unraisablehook__(event)

    for number in (signal.SIGINT, signal.SIGTERM):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, interrupt)
    sys.unraisablehook = unraisable
    return received
