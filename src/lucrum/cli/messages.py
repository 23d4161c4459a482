"""Lines for standard error, with options respelled from Python's way to the command's."""

import shlex
import sys
from contextlib import suppress
from contextvars import ContextVar

from lucrum.core.text import printable
from lucrum.errors import Message, Option, Part, ReadCall, Verb

running: ContextVar[str] = ContextVar("running", default="mine")
"""The name of the command, for advice that is a whole command to try."""


def say(*lines: Part) -> None:
    """Print lines to standard error."""
    if sys.stderr is not None:
        with suppress(OSError):
            sys.stderr.writelines(f"lucrum: {printable(respell(line))}\n" for line in lines)
            sys.stderr.flush()


def show(text: str) -> None:
    """Print text to standard output."""
    from lucrum.io.files.replacing import STANDARD_OUTPUT, replacing

    with replacing(STANDARD_OUTPUT) as stream:
        stream.write(f"{text}\n".encode())


def respell(part: Part) -> str:
    """A message with its options as the command takes them: --decimal ',' for `decimal=","`."""
    match part:
        case Message():
            return "".join(map(respell, part.parts))
        case Option(name, value):
            return _as_option(name, True if value is None else value)
        case ReadCall(source, options):
            return " ".join(["lucrum", running.get(), shlex.quote(source or "-"), *map(respell, options)])
        case Verb(name):
            return f"lucrum {name}"
    return part


def _as_option(name: str, value: object) -> str:
    flag = "scheduler" if name == "client" else name.replace("_", "-")
    if isinstance(value, bool):
        return f"--{flag}" if value else f"--no-{flag}"
    if isinstance(value, list | tuple):
        return " ".join(_as_option(name, each) for each in value)
    # A bare mark would look like the sentence's own punctuation.
    text = repr(value) if value in (".", ",") else shlex.quote(str(value))
    return f"--{flag}={text}" if text.startswith("-") else f"--{flag} {text}"
