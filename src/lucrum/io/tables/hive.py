"""Columns that stand in the names of folders, as in Hive's `sales/store=7/month=3/part-0.parquet`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from lucrum.io.headers import folded, lookup
from lucrum.io.options import ReadOptions
from lucrum.io.tables.table import Chunk, Table

_NULL = "__HIVE_DEFAULT_PARTITION__"


def with_partitions(table: Table, file: Path, options: ReadOptions) -> Table:
    """Add the folders' columns that an option mentions. Others stay out, as any folder may have "=" in its name."""
    if options.layout == "wide" or "=" not in str(file):  # in a wide table they would be items
        return table
    mentioned = folded(options.mentions)
    values = {
        name: pl.lit(None if value == _NULL else unquote(value), pl.String)
        for name, _, value in (folder.partition("=") for folder in file.parent.parts if "=" in folder[1:])
        if re.search(rf"(?<!\w){re.escape(folded(name))}(?!\w)", mentioned)
        and lookup(table.columns, name, table.source) is None
    }

    def chunks(columns: Sequence[str]) -> Iterator[Chunk]:
        for chunk in table.chunks([column for column in columns if column not in values] or table.columns[:1]):
            yield replace(chunk, cells=chunk.cells.with_columns(**values))

    return replace(table, columns=[*table.columns, *values], chunks=chunks) if values else table
