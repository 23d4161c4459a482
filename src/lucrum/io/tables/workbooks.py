"""The cells of Excel's files, as Python values.

Calamine reads zipped workbooks. It lays a sheet out as one grid, and ends the process if that does not fit in memory,
so the extent is checked first. A damaged xls can make it do the same, so xlrd reads those.
"""

import io
import re
import struct
import zipfile
from collections.abc import Iterator
from typing import Any, NamedTuple
from xml.etree import ElementTree

from lucrum.errors import InputError, LimitError
from lucrum.io.values.currencies import currencies_of_formats

MAX_SHEET_CELLS = 40_000_000
MAX_UNPACKED_BYTES = 2**31

_LETTERS, _LAST_ROW = 26, 2**20
_FILLED_CELL = re.compile(rb' r="([A-Z]+)(\d+)"[^>/]*>')
_FAR_CELL = re.compile(rb' r="[A-Z](?:[A-Z]+\d+|\d{7,})"[^>/]*>')  # without one, no sheet reaches the limit
_STYLED_CELL = re.compile(rb'<(?:\w+:)?c\b(?=[^>]* r="([A-Z]+)(\d+)")[^>]* s="(\d+)"')
_FORMULA = re.compile(
    rb' r="([A-Z]+)(\d+)"([^>/]*)>\s*<(?:\w+:)?f\b[^>]*?(?:/>|>[^<]*</(?:\w+:)?f>)\s*(?:<(?:\w+:)?v\b[^>/]*>([^<]*))?'
)
_DIMENSION, _RANGE = re.compile(rb"(?s)\x94\x01\x10(.{16})"), struct.Struct("<4I")  # the record BrtWsDim
_ODS_TAG = re.compile(rb"<table:(?:covered-)?table-(row|cell)((?:\s[^>]*)?)/?>")
_REPEATED = re.compile(rb'-repeated="(\d+)"')

Place = tuple[int, int]
"""A row and a column, from 0."""


class Grid(NamedTuple):
    """A sheet from its first row and column. An empty cell is None, and an error its text, such as "#DIV/0!"."""

    rows: list[list[Any]]  # all of one length
    merged: list[tuple[Place, Place]]  # first and last cell
    uncalculated: list[Place]  # formulas with no stored value
    currencies: dict[Place, str]  # that number formats show. They are looked for only if the workbook has several


class ZippedWorkbook:
    """An xlsx or xlsm file. Calamine also takes xlsb and ods, whose formulas are not looked at."""

    def __init__(self, data: bytes, source: str) -> None:
        from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

        self._archive = zipfile.ZipFile(io.BytesIO(data))
        members = self._archive.namelist()
        if "[Content_Types].xml" not in members and "content.xml" not in members:
            raise InputError(f"{source}: this is a zip archive, not a workbook; unpack it")
        if sum(member.file_size for member in self._archive.infolist()) > MAX_UNPACKED_BYTES:
            raise LimitError(f"{source}: the workbook unpacks to over {MAX_UNPACKED_BYTES >> 30} GB; save it as CSV")
        self._is_ods = "content.xml" in members
        if self._is_ods and re.search(rb'rows-spanned="(?!1")', self._archive.read("content.xml")):
            raise InputError(f"{source}: merged cells are not read from ods; save it as xlsx")
        for rows, columns in self._other_extents():
            _check_extent(rows, columns, source)
        self._book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = self._book.sheets_metadata
        self.names = [sheet.name for sheet in sheets]
        self.shown = [
            s.name for s in sheets if (s.visible, s.typ) == (SheetVisibleEnum.Visible, SheetTypeEnum.WorkSheet)
        ]

    def grid(self, name: str, source: str) -> Grid:
        from python_calamine import CellError

        is_xml = "xl/workbook.xml" in self._archive.namelist()
        uncalculated, currencies = self._inspect(name, source) if is_xml else ([], {})
        sheet = self._book.get_sheet_by_name(name, load_merged_cells=not self._is_ods)
        rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
        for row in rows:
            if CellError in map(type, row):
                row[:] = [cell.value if type(cell) is CellError else cell for cell in row]
        return Grid(rows, [] if self._is_ods else sheet.merged_cell_ranges, uncalculated, currencies)

    def _other_extents(self) -> Iterator[tuple[int, int]]:
        """The rows and columns of each sheet of an xlsb file, as it states them, or of an ods file."""
        for member in self._archive.namelist():
            if re.fullmatch(r"xl/worksheets/[^/]+\.bin", member):
                with self._archive.open(member) as stream:
                    for _, last_row, _, last_column in map(_RANGE.unpack, _DIMENSION.findall(stream.read(2**10))[:1]):
                        yield last_row + 1, last_column + 1
        for sheet in self._archive.read("content.xml").split(b"<table:table ")[1:] if self._is_ods else ():
            row = column = rows = columns = 0
            for kind, attributes in _ODS_TAG.findall(sheet):
                times = int(match[1]) if (match := _REPEATED.search(attributes)) else 1
                row, column = (row + times, 0) if kind == b"row" else (row, column + times)
                if b"value-type=" in attributes:
                    rows, columns = row, max(columns, column)
            yield rows, columns

    def _number_formats(self) -> list[str]:
        """That of each cell style. The built-in ones name no currency, unless the file spells them out."""
        if "xl/styles.xml" not in self._archive.namelist():
            return []
        styles = ElementTree.fromstring(self._archive.read("xl/styles.xml"))
        codes = {tag.get("numFmtId"): tag.get("formatCode", "") for tag in styles.iterfind("{*}numFmts/{*}numFmt")}
        return [codes.get(tag.get("numFmtId"), "") for tag in styles.iterfind("{*}cellXfs/{*}xf")]

    def _inspect(self, name: str, source: str) -> tuple[list[Place], dict[Place, str]]:
        """Check a sheet's extent, as its stated one may be wrong. Gives `Grid.uncalculated` and `Grid.currencies`."""
        book, links = (self._archive.read(f"xl/{file}") for file in ("workbook.xml", "_rels/workbook.xml.rels"))
        sheet = next(tag for tag in ElementTree.fromstring(book).iterfind(".//{*}sheet") if tag.get("name") == name)
        link = next(value for key, value in sheet.items() if key.endswith("}id"))
        target = next(tag.attrib["Target"] for tag in ElementTree.fromstring(links) if tag.get("Id") == link)
        xml = self._archive.read(target[1:] if target.startswith("/") else f"xl/{target}")
        if _FAR_CELL.search(xml):
            columns, last_row = set(), 0
            for cell in _FILLED_CELL.finditer(xml):
                columns.add(cell[1])
                last_row = max(last_row, int(cell[2]))
            _check_extent(last_row, max(map(_column, columns)) + 1, source)
        formulas = _FORMULA.findall(xml) if b"f>" in xml else []
        # XlsxWriter stores 0 for every formula, and asks Excel to work them out on opening.
        are_stand_ins = b'fullCalcOnLoad="1"' in book and all(value in (b"0", b"") for *_, value in formulas)
        uncalculated = [
            (int(row) - 1, _column(letters))
            for letters, row, attributes, value in formulas
            if are_stand_ins or not (value or b't="str"' in attributes)  # which marks an empty text as the value
        ]
        styles = _currencies_by_style(self._number_formats())
        cells = _STYLED_CELL.findall(xml) if styles else []
        return uncalculated, {
            (int(row) - 1, _column(letters)): styles[int(style)]
            for letters, row, style in cells
            if int(style) in styles
        }


class OldWorkbook:
    """An xls file, whose format has room for fewer cells than the limit."""

    def __init__(self, data: bytes) -> None:
        import xlrd.compdoc

        # xlrd would follow a chain of small sectors for ever if damage has made a circle of it.
        container = xlrd.compdoc.CompDoc(data, logfile=io.StringIO())
        for entry in container.dirlist:
            if entry.name.lower() in ("workbook", "book") and entry.tot_size < container.min_size_std_stream:
                sector = entry.first_SID
                for _ in container.SSAT:
                    sector = container.SSAT[sector] if sector >= 0 else sector
                if sector >= 0:
                    raise ValueError("it is damaged")
        self._book = xlrd.open_workbook(
            file_contents=data, formatting_info=True, logfile=io.StringIO(), ragged_rows=True
        )
        self.names = self._book.sheet_names()
        self.shown = [sheet.name for sheet in self._book.sheets() if not sheet.visibility]

    def grid(self, name: str, _source: str) -> Grid:
        import xlrd

        readers = {
            xlrd.XL_CELL_DATE: lambda days: xlrd.xldate_as_datetime(days, self._book.datemode),
            xlrd.XL_CELL_BOOLEAN: bool,
            xlrd.XL_CELL_ERROR: xlrd.error_text_from_code.__getitem__,
            xlrd.XL_CELL_EMPTY: lambda _: None,
            xlrd.XL_CELL_BLANK: lambda _: None,
        }
        sheet, rows = self._book.sheet_by_name(name), []
        for at in range(sheet.nrows):
            cells = zip(sheet.row_types(at), sheet.row_values(at), strict=True)
            rows.append([readers[kind](value) if kind in readers else value for kind, value in cells])
            rows[-1] += [None] * (sheet.ncols - len(rows[-1]))
        styles = _currencies_by_style(
            [self._book.format_map[xf.format_key].format_str or "" for xf in self._book.xf_list]
        )
        places = ((row, column) for row in range(sheet.nrows if styles else 0) for column in range(sheet.row_len(row)))
        currencies = {place: styles[style] for place in places if (style := sheet.cell_xf_index(*place)) in styles}
        merged = [((top, left), (end - 1, right - 1)) for top, end, left, right in sheet.merged_cells]
        return Grid(rows, merged, [], currencies)


def _currencies_by_style(formats: list[str]) -> dict[int, str]:
    styles = {style: currency for style, currency in enumerate(currencies_of_formats(formats)) if currency}
    return styles if len(set(styles.values())) > 1 else {}


def _check_extent(rows: int, columns: int, source: str) -> None:
    if rows * columns > MAX_SHEET_CELLS or rows > _LAST_ROW:
        extent = f"its cells reach row {rows:,} and column {columns:,}, and at most {MAX_SHEET_CELLS:,} are read"
        raise LimitError(f"{source}: {extent}; clear any stray ones far from the table, or save it as CSV")


def _column(letters: bytes) -> int:
    """A column's number from 0, such as 26 for AA."""
    return sum((letter - ord("A") + 1) * _LETTERS**place for place, letter in enumerate(reversed(letters))) - 1
