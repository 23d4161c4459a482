"""Cells as ids: of items and of transactions."""

import polars as pl

from lucrum.core.arrays import Ints, code_type
from lucrum.core.numbering import Numbering
from lucrum.errors import InputError
from lucrum.io.tables.table import Chunk

# How a spreadsheet saves a long number, such as a barcode, once it has dropped the last digits.
_SHORTENED = r"^[1-9][.,][0-9]{1,10}E\+[1-9][0-9]$"

TOTAL = r"(?:(?:sub|grand|order|invoice)[ -]?)?totals?|sum"
"""What a row or column of totals is called."""

SHEET_ERROR = "#N/A|#[A-Z/0]+[!?]"
"""What a spreadsheet shows where a formula failed."""


def says(cells: pl.Series, pattern: str) -> pl.Series:
    """Which cells are text that fits a pattern, whatever their case, padding and closing colon."""
    if cells.dtype != pl.String:
        return pl.repeat(False, len(cells), eager=True)
    return cells.str.contains(rf"(?i)^\s*(?:{pattern}):?\s*$").fill_null(False)


def as_text(chunk: Chunk, column: str) -> pl.Series:
    """A column of any plain type as text."""
    cells = chunk.cells[column]
    try:
        return cells.cast(pl.String)
    except pl.exceptions.PolarsError:
        remedy = "give each line one plain value there"
        raise InputError(f"{chunk.source}: column {column.strip()!r} holds {cells.dtype}; {remedy}") from None


def read_ids(chunk: Chunk, column: str) -> pl.Series:
    """A column of ids as Int64, or else as text without padding. An empty cell gives a null."""
    cells = chunk.cells[column]
    if cells.dtype.is_decimal():  # as databases export their NUMBER columns: 7.0000000000 is 7
        text = cells.cast(pl.String).str.replace(r"\.0*$|(\.[0-9]*[1-9])0+$", "${1}")
        integers = text.cast(pl.Int64, strict=False)
        return integers if integers.null_count() == text.null_count() else text
    if cells.dtype.is_float():
        # Spreadsheets and pandas turn integers into floats, which hold them exactly only so far.
        cells = cells.fill_nan(None)
        if (vague := cells.abs() >= 2.0 ** (53 if cells.dtype == pl.Float64 else 24)).any():
            raise _lost_digits(chunk, vague.arg_true()[0], column)
        if not (cells == cells.floor()).all():
            return cells.cast(pl.String).str.strip_suffix(".0")
    if cells.dtype.is_integer() or cells.dtype.is_float():
        integers = cells.cast(pl.Int64, strict=False)
        if integers.null_count() == cells.null_count():
            return integers
    text = as_text(chunk, column).str.strip_chars()
    empty = text == ""
    return text.set(empty, None) if empty.any() else text


def check_ids(chunk: Chunk, column: str, ids: pl.Series) -> pl.Series:
    """Some of a column's ids, with their accents composed so that equal names compare equal."""
    if ids.dtype != pl.String:
        return ids
    shortened = ids.filter(ids.str.contains(_SHORTENED))
    if len(shortened):
        raise _lost_digits(chunk, (read_ids(chunk, column) == shortened[0]).arg_true()[0], column)
    return composed(ids)


def composed(text: pl.Series) -> pl.Series:
    """Text in Unicode's NFC. That is slow, and changes no character before the first combining one."""
    return text.str.normalize("NFC") if text.str.contains(r"[^\x00-\u02ff]").any() else text


def distinct(values: pl.Series) -> tuple[pl.Series, Ints]:
    """The different values of an Int64 or text column without nulls, as they first appear, and each cell's place."""
    if values.dtype == pl.String:
        different = values.unique(maintain_order=True)  # so that an error names the same row each time
        places = values.cast(pl.Enum(different)).to_physical().to_numpy()
    else:
        numbering = Numbering()
        places = numbering.add(values.to_numpy())
        different = pl.Series(numbering.keys)
    return different, places.astype(code_type(len(different)), copy=False)


def places_in(different: pl.Series, values: pl.Series) -> pl.Series:
    """The place of each value in a column of the same type without repeats; null if it is not there."""
    if values.dtype.is_integer() and not (different.has_nulls() or values.has_nulls()):
        numbering = Numbering()
        numbering.add(different.to_numpy())
        places = pl.Series(numbering.add(values.to_numpy()))
        return places.set(places >= len(different), None)
    numbered = different.to_frame("value").with_row_index("place")
    return values.to_frame("value").join(numbered, on="value", how="left", maintain_order="left")["place"]


def _lost_digits(chunk: Chunk, row: int, column: str) -> InputError:
    return chunk.error(row, f"{chunk.quote(row, column)} is an id that has lost digits; export the column as text")
