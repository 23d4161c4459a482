"""The first stage of reading tables: one source becomes lines. No source needs to know of another."""

from pathlib import Path
from typing import Any

from lucrum.core.dataset import Origin
from lucrum.io.files.sources import File, name_of
from lucrum.io.options import ReadOptions
from lucrum.io.sales.lines import Lines
from lucrum.io.sales.long import read_long
from lucrum.io.sales.mappings import read_mappings
from lucrum.io.sales.prices import Prices
from lucrum.io.sales.wide import read_wide
from lucrum.io.tables import open_table
from lucrum.io.tables.frames import is_frame
from lucrum.io.tables.hive import with_partitions
from lucrum.io.tables.table import WHOLE, Share


def read_lines(source: Any, options: ReadOptions, prices: Prices | None = None, share: Share = WHOLE) -> Lines:
    """Read one file, frame or iterable of mappings. `prices` is what `read_prices(options)` gave."""
    is_file = isinstance(source, File)
    origin = Origin(
        name_of(source) if is_file else "data", (source,) if isinstance(source, Path) else (), where=options.where
    )
    if not is_file and not is_frame(source):
        options.refuse_unused("mappings")
        return read_mappings(source, options, prices, origin)
    options.refuse_unused("frame" if options.layout in ("spmf", "baskets") else options.layout or "long")
    table = open_table(source, options, share)
    if isinstance(source, Path):
        table = with_partitions(table, source, options)
    return (read_wide if options.layout == "wide" else read_long)(table, options, prices, origin)
