"""Flat tables as Python objects: rows of tuples, and pandas frames."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import polars as pl

from lucrum.core.amounts import largest
from lucrum.core.flat_table import FlatTable
from lucrum.io.writers.columns import chunk_frame, map_chunks, to_frame

if TYPE_CHECKING:
    import pandas as pd

_ARROW_DIGITS = 18  # the widest decimal that Arrow can still multiply or divide by an int64


def python_rows(table: FlatTable) -> Iterator[tuple[Any, ...]]:
    """The cells of each row, with tuples for lists."""
    for frame in map_chunks(chunk_frame, [table], threads=1):
        yield from zip(*map(_cells, frame), strict=True)


def to_pandas(table: FlatTable, exact: bool) -> "pd.DataFrame":
    """Lists are tuples. Amounts with decimal places are floats, or if `exact` Arrow's decimals."""
    import pandas as pd

    def converted(values: pl.Series) -> "pd.Series":
        column = table[values.name]
        if column.kind == "amount" and table.decimals and not exact:
            values = values.cast(pl.List(pl.Float64) if column.offsets else pl.Float64)
        if column.offsets:
            return pd.Series(_cells(values), dtype=object)
        if values.dtype != pl.Decimal:
            return values.to_pandas()
        if table.decimals <= _ARROW_DIGITS and largest(column.values) < 10**_ARROW_DIGITS:
            values = values.cast(pl.Decimal(_ARROW_DIGITS, table.decimals))
        return values.to_pandas(use_pyarrow_extension_array=True)

    return pd.DataFrame({values.name: converted(values) for values in to_frame(table)})


def _cells(values: pl.Series) -> list[Any]:
    if not isinstance(values.dtype, pl.List):
        return values.to_list()
    if isinstance(values.dtype.inner, pl.List):
        return [tuple(map(tuple, cell)) for cell in values.to_list()]
    return list(map(tuple, values.to_list()))
