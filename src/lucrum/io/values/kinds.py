"""A chunk's columns, read as numbers, text, dates or truth values.

The cells of a CSV file have no types. So each mention of a column is read as the expression around it asks, and where
that leaves a choice, as most of the column's cells look.
"""

from contextlib import suppress
from dataclasses import dataclass, field

import polars as pl

from lucrum.errors import InputError
from lucrum.io.tables.table import Chunk
from lucrum.io.values.cells import as_text, composed, read_ids, says
from lucrum.io.values.currencies import CURRENCY
from lucrum.io.values.dates import LOOKS_LIKE_DATE, read_times
from lucrum.io.values.notation import Notation, is_missing
from lucrum.io.values.numbers import Amounts
from lucrum.io.values.sql import Statement
from lucrum.io.values.syntax import Kind

_LOOKS_LIKE_NUMBER = rf"^[-+(\u2212]?\s*{CURRENCY}?\s*-?[\d.,][\d.,\s']*(?:[eE][-+]?\d+)?\s*{CURRENCY}?[-)%]?$"
_SHAPES: dict[Kind, str] = {"time": LOOKS_LIKE_DATE, "number": _LOOKS_LIKE_NUMBER, "flag": "(?i)^(?:true|false)$"}
_SAMPLE = 1000


def kind_of_type(dtype: pl.DataType) -> Kind | None:
    """The kind of the values of a Polars type."""
    if dtype.is_numeric() or dtype == pl.Null:
        return "number" if dtype.is_numeric() else None
    if isinstance(dtype, pl.Date | pl.Datetime):
        return "time"
    return "flag" if dtype == pl.Boolean else "other" if dtype.is_temporal() or dtype.is_nested() else "text"


@dataclass
class Columns:
    """The columns of one chunk, for one statement. `Evaluator` explains the next four fields."""

    chunk: Chunk
    statement: Statement
    notation: Notation
    ids: tuple[str, ...]
    kinds: dict[str, Kind]
    date_orders: dict[str, str]
    amounts: dict[str, Amounts] = field(default_factory=dict)  # the columns that were read as numbers

    def kind(self, column: str) -> Kind | None:
        """The kind of most of a column's cells, or None if they are all empty."""
        kind = self._look(column)
        is_id = column in self.ids and not self.chunk.cells[column].dtype.is_numeric()
        return "text" if kind == "number" and is_id else kind

    def _look(self, column: str) -> Kind | None:
        if (kind := kind_of_type(self.chunk.cells[column].dtype)) != "text":
            return kind
        if column not in self.kinds:
            text = as_text(self.chunk, column).drop_nulls()
            text = text if is_missing(text.head(_SAMPLE)).all() else text.head(_SAMPLE)
            sample = text.filter(~is_missing(text)).head(_SAMPLE).str.strip_chars()
            if sample.is_empty():
                return None
            fits = (kind for kind, shape in _SHAPES.items() if 2 * sample.str.contains(shape).sum() > len(sample))
            self.kinds[column] = next(fits, "text")
        return self.kinds[column]

    def is_null(self, column: str) -> pl.Series:
        """Among numbers and dates NA is a null too. Among text it may be Namibia."""
        cells = self.chunk.cells[column]
        if kind_of_type(cells.dtype) != "text":
            return (cells.fill_nan(None) if cells.dtype.is_float() else cells).is_null()
        return read_ids(self.chunk, column).is_null() if self._look(column) == "text" else is_missing(cells.cast(str))

    def numbers(self, column: str, needed: pl.Series | None) -> Amounts:
        """A column as numbers. Those that look like numbers are read together, to settle each other's decimal mark."""
        summed = self.statement.option == "utility"
        if column not in self.amounts:
            others = [other for other in self.statement.columns if self.kind(other) == "number" and not self.amounts]
            with suppress(InputError):
                self.amounts |= self.notation.read(self.chunk, list(dict.fromkeys([column, *others])), summed)
        if column in self.amounts:
            return self.amounts[column]
        amounts = self.notation.read(self._only(column, needed), [column], summed)[column]
        self.amounts[f"{column}\0{len(self.amounts)}"] = amounts  # its currency counts, but it serves no other mention
        return amounts

    def read(self, column: str, kind: Kind, needed: pl.Series | None) -> pl.Series:
        """A column as any kind but numbers."""
        try:
            return self.convert(self.chunk, column, kind)
        except InputError:
            if needed is None:
                raise
        return self.convert(self._only(column, needed), column, kind)

    def _only(self, column: str, needed: pl.Series | None) -> Chunk:
        """The column without the cells that a guard keeps from being looked at, as those may hold anything."""
        if needed is None:
            return self.chunk
        cells = self.chunk.cells.select(pl.when(needed).then(self.chunk.cells[column]).alias(column))
        return Chunk(self.chunk.source, cells, self.chunk.place)

    def convert(self, chunk: Chunk, column: str, kind: Kind) -> pl.Series:
        """A column of any chunk as any kind but numbers."""
        if kind in ("day", "time"):
            times = read_times(chunk, column, self.date_orders, self.statement.option)
            return times.dt.date() if kind == "day" else times
        if kind == "text":
            return composed(read_ids(chunk, column).cast(pl.String))
        cells = chunk.cells[column]
        return cells if kind == "other" or cells.dtype == pl.Boolean else _read_flags(chunk, column)


def _read_flags(chunk: Chunk, column: str) -> pl.Series:
    text = as_text(chunk, column)
    yes, no = says(text, r"true|t|yes|y|1(?:\.0+)?"), says(text, r"false|f|no|n|0(?:\.0+)?")
    if (other := ~(yes | no | is_missing(text))).any():
        row = other.arg_true()[0]
        raise chunk.error(row, f"{chunk.quote(row, column)} is neither true nor false; compare it with text in quotes")
    return yes.set(~(yes | no), None)
