"""Files and frames as tables of cells, whatever the cells mean."""

from typing import Any

from lucrum.io.files.sources import File, kind_of
from lucrum.io.layouts import first_lines
from lucrum.io.options import ReadOptions
from lucrum.io.tables.delimited import open_delimited
from lucrum.io.tables.frames import open_frame, open_parquet
from lucrum.io.tables.json_lines import open_json_lines
from lucrum.io.tables.sheets import open_sheet
from lucrum.io.tables.table import WHOLE, Share, Table


def open_table(source: Any, options: ReadOptions, share: Share = WHOLE) -> Table:
    """Open one file or frame. Only its header is read. A frame or a sheet cannot be shared."""
    if not isinstance(source, File):
        return open_frame(source)
    kind = kind_of(source)
    if kind == "parquet":
        return open_parquet(source, share)
    if kind == "excel":
        return open_sheet(source, options)
    if kind == "jsonl" or (kind == "text" and "".join(first_lines(source, options.encoding)).startswith("{")):
        return open_json_lines(source, options, share)
    return open_delimited(source, options, share)
