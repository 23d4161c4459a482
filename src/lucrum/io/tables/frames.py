"""Tables with typed columns: Parquet files, and pandas, Polars and Arrow frames."""

import json
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import polars as pl

from lucrum.core.extras import require_extra
from lucrum.io.files.sources import File, name_of
from lucrum.io.headers import distinct_names
from lucrum.io.tables.objects import id_column
from lucrum.io.tables.table import CHUNK_CELLS, Chunk, Share, Table, reading

_FRAME = "the table"
_LEAST_ROWS = 256  # of a chunk, however wide it is

# Without this, Polars panics on a table with a time zone such as +05:30, even in a column that is not used.
os.environ.setdefault("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "1")


def is_frame(source: Any) -> bool:
    """Whether `open_frame` takes this."""
    is_arrow = hasattr(source, "__arrow_c_stream__") and not hasattr(source, "dtype")  # a lone column has a dtype
    return isinstance(source, pl.LazyFrame) or _is_pandas(source) or is_arrow


def open_parquet(file: File, share: Share) -> Table:
    """Open a Parquet file. Only the columns in use are read."""
    source, frame, first = name_of(file), pl.scan_parquet(file, glob=False), 0
    with reading(source, "Parquet", ValueError):
        # pandas saves an index as a column, unless it is a plain range, which it describes.
        index = json.loads(pl.read_parquet_metadata(file).get("pandas", "{}")).get("index_columns", ())
        if share.among > 1:
            size = frame.select(pl.len()).collect().item() // share.among + 1
            frame = frame.slice(first := share.number * size, size)
    table = _open_lazy(source, "Parquet", frame, first + 1)
    return replace(table, index=[name for name in index if name in table.columns])


def open_frame(frame: Any) -> Table:
    """Open a frame. Messages count its rows from 1."""
    if _is_pandas(frame):
        return _open_pandas(frame)
    with reading(_FRAME, "a table", TypeError, ValueError):
        lazy = frame if isinstance(frame, pl.LazyFrame) else pl.DataFrame(frame).lazy()
    return _open_lazy(_FRAME, "a table", lazy)


def _open_lazy(source: str, kind: str, frame: pl.LazyFrame, first_row: int = 1) -> Table:
    def chunks(columns: Sequence[str]) -> Iterator[Chunk]:
        with reading(source, kind):
            wanted = frame.select(pl.selectors.by_name(columns))
            yield from numbered(source, wanted.collect_batches(chunk_size=_chunk_rows(columns)), first_row)

    with reading(source, kind):
        return Table(source, frame.collect_schema().names(), chunks)


def _open_pandas(frame: Any) -> Table:
    # A pivot without `values` has the name of its one value column above the items.
    while frame.columns.nlevels > 1 and frame.columns.get_level_values(0).nunique() == 1:
        frame = frame.droplevel(0, axis="columns")
    levels = 0
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame, levels = frame.reset_index(allow_duplicates=True), frame.index.nlevels
    places = {name: place for place, name in enumerate(distinct_names(map(str, frame.columns)))}

    def chunks(columns: Sequence[str]) -> Iterator[Chunk]:
        step, wanted = _chunk_rows(columns), [places[column] for column in columns]
        slices = (frame.iloc[start : start + step, wanted] for start in range(0, len(frame), step))
        return numbered(_FRAME, (_from_pandas(rows, columns) for rows in slices))

    return Table(_FRAME, list(places), chunks, index=list(places)[:levels])


def _from_pandas(rows: Any, names: Sequence[str]) -> pl.DataFrame:
    columns: dict[str, Any] = {}
    for name, (_, column) in zip(names, rows.items(), strict=True):
        dense = column.sparse.to_dense() if hasattr(column, "sparse") else column
        try:
            columns[name] = pl.from_pandas(dense)
        except ImportError:
            require_extra("pandas", "reading this pandas frame")
            raise
        except (TypeError, ValueError, OverflowError, NotImplementedError, pl.exceptions.PolarsError):
            # Arrow has no type for a mixed column, such as the stock codes 71053 and "85123A".
            columns[name] = _from_mixed(dense)
    return pl.DataFrame(columns)


def _from_mixed(column: Any) -> pl.Series:
    """As pandas writes them, the item 7.0 would not be 7, and a long Decimal would pass for float noise."""
    kinds = set(map(type, column.dropna()))
    if kinds and kinds <= {list, tuple, set, frozenset}:
        return pl.Series([id_column(list(cell) if type(cell) in kinds else []).cast(pl.String) for cell in column])
    if kinds <= {int, str}:
        return pl.Series(pl.from_pandas(column.astype("string")))
    return id_column(column.astype(object).where(column.notna(), None).tolist())


def _is_pandas(source: Any) -> bool:
    return "pandas" in sys.modules and isinstance(source, sys.modules["pandas"].DataFrame)


def _chunk_rows(columns: Sequence[str]) -> int:
    return max(CHUNK_CELLS // max(len(columns), 1), _LEAST_ROWS)


def numbered(source: str, frames: Iterable[pl.DataFrame], first: int = 1) -> Iterator[Chunk]:
    """Frames as the chunks of one table, whose rows messages count from `first`."""
    for cells in frames:
        yield Chunk(source, cells, partial(_place, first))
        first += cells.height


def _place(first: int, row: int) -> str:
    return f"row {first + row}"
