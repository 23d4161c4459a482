"""Files with a record for each row of any table: CSV, TSV, JSON Lines and Parquet."""

from collections.abc import Iterable
from typing import BinaryIO

import polars as pl

from lucrum.core.flat_table import Column, FlatTable
from lucrum.io.writers.columns import Names, chunk_frame, flat_values, join_lists, map_chunks, names_of, peek
from lucrum.io.writers.names import as_json, escaped
from lucrum.io.writers.sinks import csv_bytes, write_frames


def write_csv(tables: Iterable[FlatTable], stream: BinaryIO, separator: str = ",") -> None:
    """Lists are JSON arrays. A spreadsheet takes no cell that starts with a bracket for a formula or a number.

    Any other name that a spreadsheet would run gets a space before it, which lucrum drops on reading.
    """

    def defused(names: pl.Series) -> pl.Series:
        if names.dtype != pl.String:
            return names
        return (escaped(names) if stream.isatty() else names).str.replace(r"^[=+\-@\t\r]", " $0")

    def cells(column: Column) -> pl.Series:
        if column.offsets:
            return _json(column, first.decimals, in_lists, ", ")
        return flat_values(column, first.decimals, alone)

    def lines(chunk: FlatTable) -> bytes:
        frame = pl.DataFrame({name: cells(chunk[name]) for name in chunk.columns})
        return csv_bytes(frame, separator=separator, float_scientific=False)

    first, tables = peek(tables)
    in_lists, alone = names_of(first, as_json), names_of(first, defused)
    stream.write(f"{separator.join(first.columns)}\n".encode())
    stream.writelines(map_chunks(lines, tables))


def write_tsv(tables: Iterable[FlatTable], stream: BinaryIO) -> None:
    """As `write_csv`, with tabs."""
    write_csv(tables, stream, "\t")


def write_jsonl(tables: Iterable[FlatTable], stream: BinaryIO) -> None:
    """Lines are put together here because Polars writes a Decimal as a JSON string."""

    def lines(chunk: FlatTable) -> bytes:
        frame = pl.DataFrame({name: _json(chunk[name], chunk.decimals, names, ",") for name in chunk.columns})
        template = "{{" + ",".join(f'"{name}":{{}}' for name in chunk.columns) + "}}"
        return csv_bytes(frame.select(pl.format(template, *frame.columns)), quote_style="never")

    first, tables = peek(tables)
    names = names_of(first, as_json)
    stream.writelines(map_chunks(lines, tables))


def write_parquet(tables: Iterable[FlatTable], stream: BinaryIO) -> None:
    """Amounts are Int64, or Decimal where there are decimal places."""
    write_frames(map_chunks(chunk_frame, tables), stream)


def _json(column: Column, decimals: int, names: Names, comma: str) -> pl.Series:
    """Each cell as JSON text. JSON has no infinity, so that is null."""
    values = flat_values(column, decimals, names)
    if values.dtype.is_float():
        values = values.set(values.is_infinite(), None)
    return join_lists(values.cast(pl.String).fill_null("null"), column.offsets, comma, comma, template="[{}]")
