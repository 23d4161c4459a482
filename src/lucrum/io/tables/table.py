"""A table that is read a chunk at a time, and knows where each row stood."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import polars as pl

from lucrum.errors import InputError, LucrumError, Part
from lucrum.io.headers import count_known, folded

POLARS_ERRORS = (pl.exceptions.PolarsError, pl.exceptions.PanicException)

NUMBER = re.compile(r"\s*[-+]?\d[\d.,]*\s*")
BLOCK_BYTES = 4 << 20
CHUNK_CELLS = 3 << 19
FEW_ROWS = 100  # Python gets through so many sooner than Polars can be asked to
SURE_NAMES = 3  # so many known names make a row a likely header
_HEADER_ROWS = 3  # how far below a likely header a better one may be
HEAD_ROWS = 50
"""A header is looked for in this many rows."""

EXPORTED = (["transaction", "item", "utility"], ["transaction", "item", "utility", "label"])
"""The headers of the sales lines that lucrum writes."""

TRUE_NUMBER = "\u2009\u2009"
"""Ends a cell of a text column that was a number with decimals, in a workbook or JSON. Its mark is then a point.

These are blanks, so they survive filters and joins, and go when ids and names are stripped.
"""


@dataclass(frozen=True)
class Chunk:
    """Some rows of a table."""

    source: str
    cells: pl.DataFrame
    place: Callable[[int], str]  # where a row stands in the source, such as "line 12"; called only for errors
    heading: Callable[[int], str] | None = None  # each row's column, where cells of many are stacked in one

    def error(self, row: int, *problem: Part) -> InputError:
        """An error about one row."""
        return InputError(f"{self.source}, {self.place(row)}: ", *problem)

    def quote(self, row: int, column: str) -> str:
        """A cell, for a message."""
        heading = self.heading(row) if self.heading else column
        return f"{str(self.cells[column][row]).removesuffix(TRUE_NUMBER)[:60]!r} in column {heading.strip()!r}"

    def keep(self, wanted: pl.Series) -> "Chunk":
        """The rows that a mask without nulls asks for."""
        if wanted.all():
            return self
        return Chunk(self.source, self.cells.filter(wanted), lambda row: self.place(wanted.arg_true()[row]))


@dataclass(frozen=True)
class Table:
    """An open table. `chunks(columns)` gives its rows, with those columns at least."""

    source: str
    columns: Sequence[str]
    chunks: Callable[[Sequence[str]], Iterator[Chunk]]
    points_expected: bool = True  # False where a decimal comma is as likely as a point
    index: Sequence[str] = ()  # the columns that were a pandas index
    files: tuple[Path, ...] = ()
    verbatim: bool = False  # it has the shape of lucrum's own export, in which no row is a total
    merged: Mapping[str, str] = field(default_factory=dict)  # by column, where a merged cell was copied down it

    def check_amounts(self, columns: Iterable[str]) -> None:
        """Refuse to take amounts from merged cells: one may hold for each of its rows, or for all together."""
        for column in filter(self.merged.__contains__, columns):
            problem = f"column {column.strip()!r} has merged cells; unmerge them, and give each line its own number"
            raise InputError(f"{self.source}, {self.merged[column]}: {problem}")


class Share(NamedTuple):
    """One of several disjoint sets of a file's rows, for readers that work side by side."""

    number: int = 0
    among: int = 1

    def takes(self, block: int) -> bool:
        return block % self.among == self.number


WHOLE = Share()


class Header(NamedTuple):
    """A row that may be the header."""

    known: int  # how many well-known names it has, if it has several
    width: int
    row: int

    @property
    def likelihood(self) -> tuple[int, bool, int, int]:
        """For choosing among several ways to split the same lines."""
        return self.known, self.width > 1, -self.row, self.width


def find_header(rows: Sequence[Sequence[str]], given: Sequence[str]) -> Header:
    """The header among the first rows: the first with the most known names, or else the first of full width."""
    filled = [sum(1 for cell in row if cell.strip()) for row in rows]
    widest = max(filled, default=0)
    # Numbers are no names, and a wide table has thousands in each row.
    known: list[int] = []
    for cells in rows:
        known.append(count_known((cell for cell in cells if not cell[:1].isdigit()), given))
        if max(known[:-_HEADER_ROWS], default=0) >= SURE_NAMES:
            break
    if max(known, default=0) >= 2:
        row = known.index(max(known))
        return Header(known[row], filled[row], row)
    row = next((row for row, count in enumerate(filled) if count >= max(widest - 1, min(widest, 2))), 0)
    return Header(0, filled[row] if rows else 0, row)


def are_alike(one: Sequence[str], other: Sequence[str]) -> bool:
    """Whether two rows look like lines of one table: numbers, text and empty cells stand in the same columns."""
    kinds = [[bool(NUMBER.fullmatch(cell)) if cell.strip() else None for cell in row] for row in (one, other)]
    return kinds[0] == kinds[1] and any(kinds[0]) and len(kinds[0]) - kinds[0].count(None) >= SURE_NAMES


def refuse_lines_above(rows: Sequence[Sequence[str]], header: int, source: str) -> None:
    """What stands above the header is ignored, so it must not be data, as it is where a file was sorted whole."""
    for number, row in enumerate(rows[:header], 1):
        if any(are_alike(row, below) for below in rows[header + 1 :]):
            raise InputError(f"{source}, row {number}: this looks like data, but the header is below it; move that up")


def column_names(width: int) -> list[str]:
    """What the columns of a table without a header are called."""
    return [f"column_{number}" for number in range(1, width + 1)]


def refuse_other_header(chunk: Chunk, columns: Sequence[str]) -> Chunk:
    """Where files were joined, a header may come again. If it differs, the rows below it have other columns."""
    names = {name.strip() for name in columns if name.strip() and not name[0].isdigit()}
    spellings = {spelling for name in names for spelling in (name, name.lower(), name.upper(), name.title())}
    known = set(map(folded, names))
    for cells in chunk.cells.get_columns()[:2]:  # even the first may be new, but hardly the second too
        if cells.dtype != pl.String or not names or (len(cells) <= FEW_ROWS and spellings.isdisjoint(cells.to_list())):
            continue
        for row in cells.is_in(spellings).arg_true():
            named = chunk.cells.row(row, named=True)
            found = {folded(name): folded(str(cell).lstrip("\ufeff")) for name, cell in named.items()}
            differs = any(name != cell for name, cell in found.items() if name and cell not in ("", "none"))
            if 2 * len(known.intersection(found.values())) > len(found) > 1 and differs:
                raise chunk.error(row, "a second header has other columns, or another order; save the rows below apart")
    return chunk


def first_line_of(error: BaseException) -> str:
    """A library's complaint, cut to fit into a message."""
    return str(error).strip().partition("\n")[0][:200]


@contextmanager
def reading(source: str, kind: str, *errors: type[Exception]) -> Iterator[None]:
    """Turn a library's failure to read a source into one line."""
    try:
        yield
    except (LucrumError, MemoryError):
        raise
    except BaseException as error:
        # Each library that is written in Rust has a class of its own for a panic.
        if not isinstance(error, (*POLARS_ERRORS, OSError, *errors)) and type(error).__name__ != "PanicException":
            raise
        raise InputError(f"{source}: cannot be read as {kind}: {first_line_of(error) or 'it is damaged'}") from None
