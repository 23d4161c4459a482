"""A sheet of a workbook as a table."""

from collections.abc import Iterator, Sequence
from datetime import date, datetime, time
from operator import itemgetter
from typing import Any

import polars as pl

from lucrum.errors import InputError, Option
from lucrum.io import headers
from lucrum.io.files.sources import File, name_of
from lucrum.io.headers import distinct_names, folded, listed
from lucrum.io.options import ReadOptions
from lucrum.io.tables.objects import id_column
from lucrum.io.tables.table import (
    HEAD_ROWS,
    SURE_NAMES,
    Chunk,
    Table,
    are_alike,
    column_names,
    find_header,
    reading,
    refuse_lines_above,
    refuse_other_header,
)
from lucrum.io.tables.workbooks import Grid, OldWorkbook, ZippedWorkbook

_TYPES = {float: pl.Float64, str: pl.String, bool: pl.Boolean, date: pl.Date, datetime: pl.Datetime, time: pl.Time}


def open_sheet(file: File, options: ReadOptions, of_sales: bool) -> Table:
    """Open the one sheet that `sheet` names, or else the one among those not hidden that looks like the sales."""
    source = name_of(file)
    # The libraries fail on damaged files in any number of ways.
    with reading(source, "a workbook", Exception):
        data = file if isinstance(file, bytes) else file.read_bytes()
        book = ZippedWorkbook(data, source) if data.startswith(b"PK") else OldWorkbook(data)
        wanted = [_find(book.names, sheet, source) for sheet in options.sheets] or book.shown
        grids = {name: book.grid(name, f"{source}, sheet {name!r}") for name in wanted}
    heads = {name: list(map(_texts, grid.rows[:HEAD_ROWS])) for name, grid in grids.items()}
    sheet = _likeliest(heads, options, source, of_sales)
    source = f"{source}, sheet {sheet!r}"
    if options.header is False:
        return _table(grids[sheet], source, 0)
    refuse_lines_above(heads[sheet], row := find_header(heads[sheet], options.names).row, source)
    return _table(grids[sheet], source, row + 1)


def _find(names: list[str], wanted: str | int, source: str) -> str:
    by_name = [name for name in names if folded(name) == folded(str(wanted))]
    by_number = [name for number, name in enumerate(names, 1) if str(number) == str(wanted)]
    if not by_name and not by_number:
        raise InputError(f"{source}: there is no sheet {wanted!r}; the sheets are {listed(names)}")
    return (by_name or by_number)[0]


def _likeliest(heads: dict[str, list[list[str]]], options: ReadOptions, source: str, of_sales: bool) -> str:
    """The only sheet that may hold sales, by its header or by rows like those of one that does."""
    found = {name: header for name, rows in heads.items() if (header := find_header(rows, options.names)).width}
    if not found:
        raise InputError(f"{source}: sheet {listed(list(heads))} is empty")

    def has(name: str, *roles: headers.Names) -> bool:
        return any(headers.candidates(heads[name][found[name].row], names) for names in roles)

    enough = min(max(header.known for header in found.values()), SURE_NAMES)
    fitting = [name for name in found if found[name].known >= enough]
    if sales := [name for name in found if has(name, headers.TRANSACTION) and has(name, headers.ITEM)]:
        # Beside them, a sheet with neither quantities nor amounts lists products.
        sales += [name for name in fitting if not of_sales or has(name, headers.QUANTITY, headers.UTILITY)]
        last_rows = [heads[name][-1] for name in sales]
        sales += [name for name in found if any(are_alike(heads[name][0], row) for row in last_rows)]
        fitting = [name for name in found if name in sales]
    if len(fitting) > 1:
        problem = f"{source}: the data may be on any of {listed(fitting)}; name one, as in "
        raise InputError(problem, Option("sheet", fitting[0]), ", or several, as in ", Option("sheet", fitting))
    return fitting[0]


def _table(grid: Grid, source: str, top: int) -> Table:
    """The rows from `top` on, under the names in the row above them."""
    rows, named = grid.rows[top:], grid.rows[max(top - 1, 0) :]
    used = [at for at in range(len(named[0])) if any(row[at] is not None for row in named)]
    if not top:  # columns are numbered from the first that is used, the empty ones after it too
        used = list(range(used[0], used[-1] + 1))
    names = distinct_names(_texts([named[0][at] for at in used])) if top else column_names(len(used))
    _spell_out_currencies(grid, top)
    name_at, merged = dict(zip(used, names, strict=True)), dict[str, str]()
    for (first, column), (last, _) in grid.merged:
        if top <= first < min(last, len(grid.rows) - 1) and column in name_at:
            merged.setdefault(name_at[column], f"row {first + 1}")
            for row in grid.rows[first + 1 : last + 1]:
                row[column] = grid.rows[first][column]

    def chunks(columns: Sequence[str]) -> Iterator[Chunk]:
        wanted = {at: name for at, name in name_at.items() if name in columns}
        for row, column in grid.uncalculated:
            if row >= top and column in wanted:
                problem = f"a formula in column {wanted[column].strip()!r} has no stored value"
                raise InputError(f"{source}, row {row + 1}: {problem}; open the workbook in Excel, and save it")
        if rows:
            cells = pl.DataFrame({name: _column(list(map(itemgetter(at), rows))) for at, name in wanted.items()})
            yield refuse_other_header(Chunk(source, cells, lambda row: f"row {top + row + 1}"), names)

    return Table(source, names, chunks, merged=merged)


def _spell_out_currencies(grid: Grid, top: int) -> None:
    """Where number formats show several currencies, make text of those cells, so that no sum mixes them."""
    shown = {
        (row, column): currency
        for (row, column), currency in grid.currencies.items()
        if top <= row < len(grid.rows) and column < len(grid.rows[row]) and type(grid.rows[row][column]) is float
    }
    for (row, column), currency in shown.items() if len(set(shown.values())) > 1 else ():
        digits = repr(grid.rows[row][column])
        grid.rows[row][column] = f"{currency} {digits}{'0' * (digits[-4:-3] == '.')}"  # 1.234 might have thousands


def _texts(row: list[Any]) -> list[str]:
    return ["" if cell is None else str(cell).removesuffix(".0" * isinstance(cell, float)) for cell in row]


def _column(cells: list[Any]) -> pl.Series:
    """Cells of one type as that type, and others as text in which numbers are marked."""
    kinds = set(map(type, cells)) - {type(None)}
    if kinds == {date, datetime}:  # a time of midnight comes as a date
        return pl.Series([datetime.combine(cell, time()) if type(cell) is date else cell for cell in cells])
    if bool in kinds and len(kinds) > 1:  # TRUE among amounts is not 1
        return id_column([str(cell) if type(cell) is bool else cell for cell in cells])
    return pl.Series(cells, dtype=_TYPES[kinds.pop()]) if len(kinds) == 1 and kinds <= set(_TYPES) else id_column(cells)
