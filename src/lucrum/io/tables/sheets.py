"""Excel workbooks."""

import logging
from collections.abc import Iterator, Sequence
from typing import Any

import fastexcel
import polars as pl

from lucrum.errors import InputError
from lucrum.io.files.sources import File, name_of
from lucrum.io.headers import distinct_names, folded, listed
from lucrum.io.options import ReadOptions
from lucrum.io.tables.table import HEAD_ROWS, Chunk, Header, Table, find_header, reading

# It warns of every empty column, and Python prints warnings that nothing handles.
logging.getLogger("fastexcel").addHandler(logging.NullHandler())


def open_sheet(file: File, options: ReadOptions) -> Table:
    """Open the sheet that `sheet` names, or else the one that looks like the sales."""
    with reading(name_of(file), "a workbook", fastexcel.FastExcelError):
        book = fastexcel.read_excel(file if isinstance(file, bytes) else file.read_bytes())
        heads = {
            name: _head(book, name)
            for name in _sheets(book.sheet_names, next(iter(options.sheets), None), name_of(file))
        }
    found = {name: find_header(rows, options.names) for name, rows in heads.items()}
    sheet = _likeliest(found, name_of(file))
    source, top = f"{name_of(file)}, sheet {sheet!r}", found[sheet].row + 1
    names = distinct_names(heads[sheet][top - 1])

    def chunks(columns: Sequence[str]) -> Iterator[Chunk]:
        with reading(source, "a sheet", fastexcel.FastExcelError):
            cells = _body(book, sheet, top, sorted(map(names.index, columns)))
        if cells.height:
            cells.columns = sorted(columns, key=names.index)
            yield Chunk(source, cells, lambda row: f"row {top + row + 1}")

    return Table(source, names, chunks)


def _sheets(names: list[str], wanted: str | int | None, source: str) -> list[str]:
    if wanted is None:
        return names
    by_name = [name for name in names if folded(name) == folded(str(wanted))]
    by_number = [name for number, name in enumerate(names, 1) if str(number) == str(wanted)]
    if not by_name and not by_number:
        raise InputError(f"{source}: no sheet {wanted!r} for `sheet`; the sheets are {listed(names)}")
    return (by_name or by_number)[:1]


def _likeliest(found: dict[str, Header], source: str) -> str:
    """The only sheet with a header of known names, where the others have too few to be sales."""
    filled = {name: header.known for name, header in found.items() if header.width}
    if not filled:
        raise InputError(f"{source}: the sheet is empty")
    enough = min(max(filled.values()), 3)
    fitting = [name for name, known in filled.items() if known >= enough]
    if len(fitting) > 1:
        raise InputError(
            f'{source}: the data may be on any of {listed(fitting)}; add `sheet="{fitting[0]}"` or the like'
        )
    return fitting[0]


def _load(book: fastexcel.ExcelReader, sheet: str, **options: Any) -> pl.DataFrame:
    """Without `skip_rows`, empty rows at the top would be dropped, and row numbers would be off."""
    return pl.DataFrame(book.load_sheet(sheet, header_row=None, **options).to_polars())


def _head(book: fastexcel.ExcelReader, sheet: str) -> list[tuple[str, ...]]:
    return _load(book, sheet, skip_rows=0, n_rows=HEAD_ROWS, dtypes="string").fill_null("").rows()


def _body(book: fastexcel.ExcelReader, sheet: str, top: int, places: list[int]) -> pl.DataFrame:
    def load(**options: Any) -> pl.DataFrame:
        return _load(book, sheet, skip_rows=top, use_columns=lambda column: column.index in places, **options)

    cells = load(schema_sample_rows=None)
    if pl.String not in cells.dtypes:
        return cells
    # In a column that also has text, numbers come as text cut to nine decimals. Their floats have the rest.
    floats = load(dtypes="float")
    for text in cells.select(pl.col(pl.String)):
        cut = (text.cast(pl.Float64, strict=False) != floats[text.name]).fill_null(False)
        cells = cells.with_columns(floats[text.name].cast(pl.String).zip_with(cut, text))
    return cells
