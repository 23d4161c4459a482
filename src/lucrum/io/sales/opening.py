"""The first stage of reading tables: one source becomes lines. No source needs to know of another."""

from typing import Any

from lucrum.core.dataset import Origin
from lucrum.io.files.sources import File
from lucrum.io.sales.lines import Lines
from lucrum.io.sales.long import LongReader
from lucrum.io.sales.mappings import read_mappings
from lucrum.io.sales.scope import Request, Scope
from lucrum.io.sales.wide import WideReader
from lucrum.io.tables import open_table
from lucrum.io.tables.frames import is_frame
from lucrum.io.tables.table import Share, Table


def read_lines(source: Any, share: Share, request: Request) -> Lines:
    """Read a share of one file, or all of a frame, an open table or an iterable of mappings."""
    options = request.options
    if not isinstance(source, File | Table) and not is_frame(source):
        options.refuse_unused("mappings")
        return read_mappings(source, request)
    options.refuse_unused("frame" if options.layout in ("spmf", "baskets") else options.layout or "long")
    table, reader = open_table(source, options, share), WideReader if options.layout == "wide" else LongReader
    whole = open_table(source, options) if share.number else None
    return reader(Scope(table, request), whole).read(Origin(table.source, table.files))
