"""The errors that input or a query can cause, and the messages that they and summaries are made of.

A message is one line: where, what is wrong, and what to do. The options that it names are data, so that Python and the
command can each spell them in their own way.
"""

import sys
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby
from typing import Self


@dataclass(frozen=True)
class Option:
    """An option that a message names, perhaps with a value to try."""

    name: str
    value: object = None

    def __str__(self) -> str:
        return f"`{self.name}`" if self.value is None else f"`{self.name}={_literal(self.value)}`"


@dataclass(frozen=True)
class ReadCall:
    """A whole call to try: `lucrum.read` in Python, and the running command on the command line."""

    source: str | None  # None if the data is no file
    options: tuple[Option, ...]

    def __str__(self) -> str:
        source = "data" if self.source is None else _literal(self.source)
        return f"lucrum.read({', '.join([source, *(f'{one.name}={_literal(one.value)}' for one in self.options)])})"


@dataclass(frozen=True)
class Verb:
    """Another verb to try, such as `bundles`."""

    name: str

    def __str__(self) -> str:
        return f"lucrum.{self.name}()"


Part = str | Option | ReadCall | Verb


class Message(str):
    """Text in Python's spelling that keeps the parts it was made of. A part may be a message itself.

    An f-string or `str.join` would drop the parts, so messages are joined only by nesting them.
    """

    parts: tuple[Part, ...]

    def __new__(cls, *parts: Part) -> Self:
        message = super().__new__(cls, "".join(map(str, parts)))
        message.parts = tuple(leaf for part in parts for leaf in (part.parts if isinstance(part, Message) else [part]))
        return message

    @classmethod
    def joined(cls, separator: str, parts: Iterable[Part]) -> Self:
        """Like `separator.join(parts)`."""
        return cls(*[each for part in parts for each in (separator, part)][1:])

    def lines(self) -> list[Self]:
        """The message cut at each part that is a line break. One inside a user's text is no such part."""
        pieces = groupby(self.parts, lambda part: part == "\n")
        return [type(self)(*parts) for is_break, parts in pieces if not is_break]


def _literal(value: object) -> str:
    if isinstance(value, int):
        return repr(value)
    if isinstance(value, str) and value.replace("-", "").isalnum():
        return f'"{value}"'
    import json  # only here, as every run prepares advice with numbers and plain words

    return json.dumps(value, ensure_ascii=False, default=str)


class LucrumError(Exception):
    """The base of every error that input or a query can cause."""

    def __init__(self, *parts: Part) -> None:
        self.message = Message(*parts)
        super().__init__(self.message)

    @property
    def options(self) -> dict[str, object]:
        """The options that the message names, each with the value that it suggests, or None."""
        parts = [one for part in self.message.parts for one in (part.options if isinstance(part, ReadCall) else [part])]
        return {part.name: part.value for part in parts if isinstance(part, Option)}


class InputError(LucrumError):
    """The data cannot be read, or could be read in more than one way."""


class QueryError(LucrumError, ValueError):
    """An option is out of range, or contradicts another."""


class LimitError(LucrumError):
    """The job is past a stated limit."""


class ClusterError(LucrumError):
    """A Dask cluster cannot be reached, or cannot do the work."""


class OutputError(LucrumError):
    """A result cannot be written where, or as, it was asked for."""


class LucrumWarning(UserWarning):
    """Something was probably not meant, or could not be kept, but the answer stands."""

    def __init__(self, *parts: Part) -> None:
        self.message = Message(*parts)
        super().__init__(self.message)


def warn(*parts: Part) -> None:
    """Give a `LucrumWarning` that points to the line of the program that called lucrum."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("lucrum."):
        frame, level = frame.f_back, level + 1
    warnings.warn(LucrumWarning(*parts), stacklevel=level)
