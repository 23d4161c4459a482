"""Columns of ids, held as their different values and a small number for each cell."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import polars as pl

from lucrum.core.arrays import Bools, Ints, code_type
from lucrum.io.tables.table import Chunk
from lucrum.io.values.cells import composed, distinct, places_in, read_ids


class Coded(NamedTuple):
    """The column `values[codes]`. Work that is done on the values is done once for all their cells."""

    values: pl.Series  # integers or text; a null is an empty cell. A value may be there twice
    codes: Ints

    @classmethod
    def of(cls, cells: pl.Series) -> "Coded":
        """Integers or text. Text loses its padding, and has its accents composed."""
        if cells.dtype != pl.String and not cells.has_nulls():
            return cls(*distinct(cells))
        values, codes = distinct(cells.cast(pl.String).fill_null(""))
        values = composed(values.str.strip_chars())
        return cls(values.set(values == "", None), codes)

    @classmethod
    def read(cls, chunk: Chunk, column: str) -> "Coded":
        """A column of any plain type."""
        cells = chunk.cells[column]
        return cls.of(cells if cells.dtype == pl.String else read_ids(chunk, column))

    def at(self, cells: Ints) -> "Coded":
        """The cells at some places or under a mask, with only the values that they use."""
        codes = self.codes[cells]
        used = np.zeros(len(self.values), np.bool_)
        used[codes] = True
        return Coded(self.values.filter(used), (np.cumsum(used) - 1).astype(code_type(int(used.sum())))[codes])

    def marked(self, values: pl.Series) -> Bools:
        """The mask of the cells, from one of the values."""
        mask: Bools = values.to_numpy()[self.codes]
        return mask

    def places_in(self, names: pl.Series, missing: int = -1) -> Ints:
        """For each value, its place among names that are there once each."""
        places = places_in(names, self.values.cast(names.dtype))
        return places.cast(pl.Int32).fill_null(missing).to_numpy()


def join_ids(columns: Iterable[pl.Series]) -> pl.Series:
    """Ids end to end: as text, unless all are integers."""
    columns = [column for column in columns if len(column)] or [pl.Series(dtype=pl.Int64)]
    kind = pl.Int64 if all(column.dtype.is_integer() for column in columns) else pl.String
    return pl.concat([column.cast(kind) for column in columns])


def without_points(ids: pl.Series) -> pl.Series:
    """pandas writes the id 7 as 7.0 in a column that has gaps."""
    return plain_integers(ids.str.replace(r"^(\d+)\.0$", "${1}")) if ids.dtype == pl.String else ids


def plain_integers(ids: pl.Series) -> pl.Series:
    """Ids as integers, if all are written as plain ones: 007 is not 7."""
    if ids.dtype != pl.String:
        return ids
    numbers = ids.cast(pl.Int64, strict=False)
    return numbers if numbers.null_count() == ids.null_count() and numbers.cast(pl.String).equals(ids) else ids
