"""Cells that hold several items."""

import polars as pl

from lucrum.errors import InputError
from lucrum.io.tables.table import Chunk
from lucrum.io.values.cells import as_text

ROW = "\0row"
"""The column that tells which row a listed item came from."""


def split_lists(chunk: Chunk, column: str, separator: str | None) -> Chunk:
    """A row for each item in a column of lists, or of text with separators. An empty list gives an empty cell."""
    lists = chunk.cells[column]
    if separator is not None and not lists.dtype.is_nested():
        lists = split_text(as_text(chunk, column), separator)
    if isinstance(lists.dtype, pl.List | pl.Array) and lists.dtype.inner.is_nested():
        problem = f"column {column.strip()!r} holds lists of records or of lists, not of items"
        raise InputError(f"{chunk.source}: {problem}; give each sales line a row of its own")
    rows = chunk.cells.with_columns(lists).with_row_index(ROW)
    cells = rows.explode(column, empty_as_null=True) if isinstance(lists.dtype, pl.List | pl.Array) else rows
    return Chunk(chunk.source, cells, lambda row: chunk.place(cells[ROW][row]))


def split_text(cells: pl.Series, separator: str) -> pl.Series:
    """Lists of the items in cells. One that was saved from Python or JSON loses its brackets and quotes."""
    cell, item = pl.first().str.strip_chars(), pl.element().str.strip_chars()
    is_bracketed = cell.str.contains(r"(?s)^(?:\[.*\]|\{.*\})$")
    marks = "".join(rf"\x{{{ord(mark):x}}}" for mark in separator.strip() or separator)
    piece = rf"""'[^']*'|"[^"]*"|[^{marks}\s][^{marks}]*"""
    unquoted = item.str.replace(r"""(?s)^'(.*)'$|^"(.*)"$""", "${1}${2}")
    lists = (
        pl.when(is_bracketed)
        .then(cell.str.slice(1).str.head(-1).str.extract_all(piece).list.eval(unquoted))
        .otherwise(cell.str.split(separator))
    )
    return cells.to_frame().select(lists.list.filter(item != "").alias(cells.name)).to_series()
