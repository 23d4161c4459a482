"""Any frames as the sheets of an Excel workbook. Text stays text, and no number loses a digit."""

import io
import math
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from functools import partial
from typing import Any, BinaryIO

import polars as pl

from lucrum.core.flat_table import FlatTable
from lucrum.errors import OutputError
from lucrum.io.writers.columns import chunk_frame, map_chunks
from lucrum.io.writers.names import PLUS, delimited

SHEET_ROWS = 1_048_576
SHEET_COLUMNS = 16_384
CELL_LENGTH = 32_767  # in UTF-16 units
NUMBER_DIGITS = 15

_FIRST_DATE = date(1900, 3, 1)  # Excel has no dates before 1900, and takes that year for a leap year
_WIDEST_COLUMN, _WIDEST_PROSE = 60, 110  # in characters
_CAPITAL_WIDTH = 1.2  # Excel's unit is the width of a digit
_FILTER_BUTTON = 4  # the room that it takes in a heading, in characters
_LINE_HEIGHT = 15  # in points
_MOST_LINES = 27  # a row is at most 409 points high


@dataclass(frozen=True)
class Sheet:
    """A table, with its column names as headings that stay in view."""

    name: str
    frames: Iterable[pl.DataFrame]  # one or more, of one schema
    formats: Mapping[str, str] = field(default_factory=dict)  # Excel's number formats, where the type's will not do
    frozen_columns: int = 0
    prose: bool = False  # long text wraps, and there is no filter row


def write_workbook(sheets: Iterable[Sheet], stream: BinaryIO) -> None:
    """Write the sheets. What does not fit Excel is refused before the slow part starts."""
    tables = [(sheet, _table(sheet.frames)) for sheet in sheets]
    with _workbook(stream) as book:
        for sheet, table in tables:
            _add_sheet(book, sheet, table)


def write_tables(tables: Iterable[FlatTable], stream: BinaryIO) -> None:
    """Write tables of sales lines as one sheet. Ids are text, so that Excel leaves their digits alone."""

    def frame(chunk: FlatTable) -> pl.DataFrame:
        ids = [name for name in chunk.columns if chunk[name].kind == "id"]
        return chunk_frame(chunk).cast(dict.fromkeys(ids, pl.String))

    write_workbook([Sheet("Lines", map_chunks(frame, tables))], stream)


def check_size(rows: int, columns: int = 0) -> None:
    """Refuse a table that no sheet can hold."""
    _refuse_past(rows, SHEET_ROWS - 1, "sheet", "rows")
    _refuse_past(columns, SHEET_COLUMNS, "sheet", "columns")


def decimal_format(places: int) -> str:
    """The number format with thousands separators and this many decimal places, of which Excel allows 30."""
    return ("#,##0." + "0" * min(places, 30)).rstrip(".")


def _refuse_past(size: int, limit: int, place: str, what: str) -> None:
    if size > limit:
        raise OutputError(f"an Excel {place} holds only {limit:,} {what}; write .csv or .parquet")


def _table(frames: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """The frames as one, of the types that Excel has."""
    chunks, rows = [], 0
    for frame in frames:
        check_size(rows := rows + frame.height, frame.width)
        chunks.append(pl.DataFrame([_cells(column) for column in frame]))
    return pl.concat(chunks)


def _cells(column: pl.Series) -> pl.Series:
    if column.dtype.is_numeric() or column.dtype in (pl.Boolean, pl.Date):
        return column
    if column.dtype == pl.List:
        names = pl.element().map_batches(delimited, pl.String, is_elementwise=True)
        column = column.list.eval(names).list.join(PLUS)
    text = column.cast(pl.String)
    units = text.str.len_chars() + text.str.count_matches("[\U00010000-\U0010ffff]")
    _refuse_past(int(units.fill_null(0).to_numpy().max(initial=0)), CELL_LENGTH, "cell", "characters")
    return text


def _add_sheet(book: Any, sheet: Sheet, table: pl.DataFrame) -> None:
    page = book.add_worksheet(sheet.name)
    heading = {"bold": True, "bg_color": "#E8EEF5", "bottom": 1, "text_wrap": True, "valign": "top"}
    heading_lines = 1
    for place, column in enumerate(table):
        number_format = sheet.formats.get(column.name) or _default_format(column.dtype)
        width = min(_width(column, number_format), _WIDEST_PROSE if sheet.prose else _WIDEST_COLUMN)
        style = {"num_format": number_format} | ({"text_wrap": True, "valign": "top"} if sheet.prose else {})
        page.set_column(place, place, width, book.add_format(style))
        # The indent keeps a heading on the right clear of its filter button.
        side = {"align": "right", "indent": 2} if column.dtype.is_numeric() else {}
        page.write_string(0, place, column.name, book.add_format(heading | side))
        heading_lines = max(heading_lines, math.ceil(len(column.name) / (width - _FILTER_BUTTON)))
    page.set_row(0, _LINE_HEIGHT * heading_lines + 2)
    page.freeze_panes(1, sheet.frozen_columns)
    page.repeat_rows(0)
    page.set_landscape()
    if not sheet.prose:
        page.autofilter(0, 0, table.height, table.width - 1)

    writers = [_cell_writer(page, kind) for kind in table.dtypes]
    for row, cells in enumerate(table.iter_rows(), start=1):
        if sheet.prose:  # not every program fits a row to its wrapped text
            lines = max(math.ceil(len(str(cell)) * _CAPITAL_WIDTH / _WIDEST_PROSE) for cell in cells)
            page.set_row(row, _LINE_HEIGHT * min(lines, _MOST_LINES) + 2)
        for place, cell in enumerate(cells):
            if cell is not None:
                writers[place](row, place, cell)


def _default_format(kind: pl.DataType) -> str:
    if isinstance(kind, pl.Decimal):
        return decimal_format(kind.scale)
    if kind.is_integer():
        return "0"
    # The text format keeps a name as text when its cell is edited.
    return "@" if kind == pl.String else "yyyy-mm-dd" if kind == pl.Date else "General"


def _width(column: pl.Series, number_format: str) -> float:
    """Room for the longest cell, as Excel shows a number that does not fit as ####, and for a heading on two lines."""
    if column.dtype.is_numeric():
        sizes = column.cast(pl.Float64).abs().to_numpy()
        largest = sizes[sizes < math.inf].max(initial=0) * (100 if "%" in number_format else 1)
        longest = len(f"-{largest:,.0f}.") + len(number_format.partition(".")[2])
    else:
        longest = int(column.cast(pl.String).str.len_chars().fill_null(0).to_numpy().max(initial=0))
    heading = max([len(column.name) // 2 + 2, *map(len, column.name.split())]) + _FILTER_BUTTON + 1
    return max(longest * _CAPITAL_WIDTH + 1, heading, 11)


def _cell_writer(page: Any, kind: pl.DataType) -> Callable[[int, int, Any], object]:
    if kind.is_numeric():
        return partial(_write_float if kind.is_float() else _write_exact, page)
    if kind == pl.Date:
        return partial(_write_date, page)
    return page.write_boolean if kind == pl.Boolean else page.write_string  # type: ignore[no-any-return]


def _write_exact(page: Any, row: int, column: int, value: int | Decimal) -> None:
    """A number that Excel would round is written as text."""
    digits = str(value) if isinstance(value, int) else f"{value:f}"
    whole, _, fraction = digits.partition(".")
    if len((whole + fraction.rstrip("0")).lstrip("-0")) <= NUMBER_DIGITS:
        page.write_number(row, column, value)
    else:
        page.write_string(row, column, digits)


def _write_float(page: Any, row: int, column: int, value: float) -> None:
    if math.isfinite(value):
        page.write_number(row, column, value)
    else:
        page.write_string(row, column, str(value))


def _write_date(page: Any, row: int, column: int, value: date) -> None:
    if value >= _FIRST_DATE:
        page.write_number(row, column, (value - date(1899, 12, 30)).days)
    else:
        page.write_string(row, column, value.isoformat())


@contextmanager
def _workbook(stream: BinaryIO) -> Iterator[Any]:
    """An XlsxWriter workbook that goes to the stream once it is complete. A failure to write is an OSError."""
    import xlsxwriter

    packed = io.BytesIO()
    with tempfile.TemporaryDirectory(prefix="lucrum-", ignore_cleanup_errors=True) as scratch:
        book = xlsxwriter.Workbook(packed, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        yield book
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None  # the OSError that it wraps
    stream.write(packed.getbuffer())
