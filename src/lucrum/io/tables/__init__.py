"""Files and frames as tables of cells, whatever the cells mean."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from lucrum.errors import InputError
from lucrum.io.files.sources import File, kind_of, name_of, paths_of
from lucrum.io.layouts import first_lines
from lucrum.io.options import ReadOptions
from lucrum.io.tables.delimited import open_delimited
from lucrum.io.tables.frames import open_frame, open_parquet
from lucrum.io.tables.hive import with_partitions
from lucrum.io.tables.json_lines import open_json_lines
from lucrum.io.tables.table import EXPORTED, WHOLE, Share, Table


def open_table(source: Any, options: ReadOptions, share: Share = WHOLE, of_sales: bool = True) -> Table:
    """Open a file or frame, of which only the header is read. Frames, sheets and databases ignore `share`."""
    if isinstance(source, Table):
        return source
    if not isinstance(source, File):
        return open_frame(source)
    table = replace(_open_file(source, options, share, of_sales), files=paths_of(source))
    if list(table.columns) in EXPORTED:
        table = replace(table, verbatim=True)
    return with_partitions(table, source, options) if isinstance(source, Path) else table


def _open_file(file: File, options: ReadOptions, share: Share, of_sales: bool) -> Table:
    kind = kind_of(file)
    if kind == "excel":
        from lucrum.io.tables.sheets import open_sheet

        return open_sheet(file, options, of_sales)
    if kind == "csv" or (kind == "text" and not "".join(first_lines(file, options.encoding)).startswith("{")):
        return open_delimited(file, options, share)
    options.refuse(["header"], f"{name_of(file)}, whose columns have names")
    if kind == "database":
        from lucrum.io.tables.databases import open_database

        if not isinstance(file, Path):
            raise InputError(f"{name_of(file)}: a database cannot be read from a stream; give its path")
        return open_database(file, options)
    return open_parquet(file, share) if kind == "parquet" else open_json_lines(file, options, share)
