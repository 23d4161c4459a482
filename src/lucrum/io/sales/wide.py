"""Wide tables: a row for each transaction, a column for each item."""

from dataclasses import replace
from functools import partial
from itertools import takewhile

import numpy as np
import polars as pl

from lucrum.core.arrays import Ints
from lucrum.core.dataset import Origin
from lucrum.errors import InputError, Message, Option
from lucrum.io import headers
from lucrum.io.sales.chunks import ChunkReader, sampled
from lucrum.io.sales.coded import Coded
from lucrum.io.sales.evidence import Sample, rough_numbers
from lucrum.io.sales.lines import Lines, LineStats, join_lines
from lucrum.io.sales.picker import ID_ENDING
from lucrum.io.sales.runs import optional_columns
from lucrum.io.sales.scope import ITEM, Scope
from lucrum.io.sales.strays import filled
from lucrum.io.tables.table import Chunk, Table
from lucrum.io.values.cells import TOTAL, as_text, says
from lucrum.io.values.expressions import Evaluator
from lucrum.io.values.notation import Notation
from lucrum.io.values.numbers import Amounts

_ROW_NUMBERS = ("unnamed0", "index", "indexlevel0")  # as pandas saves its index
_ID_NAMES = frozenset(["row", "sample", "customer", "client", "user", "patient"]).union(*headers.TRANSACTION)
_TOTAL_ROW = f"{TOTAL}|all"  # pandas calls its margins "All"
_TOTAL_COLUMN = f"{_TOTAL_ROW}|tu|transaction utility"
_PRICE_ROW = "(?:unit[ _]?)?(?:price|profit|cost)s?|external utility"
_NOTE = r"```.*|[(\[].*[)\]]|#\s.*|.*:\s.*|units?"
_WAY_OUT = Message("remove the column if it is no item; if it is the row's id, name it in ", Option("transaction"))
_FEWEST_SERIAL_ROWS = 7  # so many amounts ascend by chance once in 5,040 tables
_SERIAL_OVER_CELL = 10_000  # in fewer rows, an id must also dwarf the cells beside it
_YES = [spell(word) for word in ("true", "t", "yes", "y") for spell in (str.lower, str.title, str.upper)]
_NO = ["0", "?", *(spell(word) for word in ("false", "f", "no", "n") for spell in (str.lower, str.title, str.upper))]


class WideReader(ChunkReader):
    """Knows which columns of one table are items, and reads the cells that are neither zero nor empty."""

    def __init__(self, scope: Scope, whole: Table | None) -> None:
        super().__init__(scope, by_items=False)
        table, options = self.table, self.options
        self.chunks, sample = sampled(table, table.columns, whole)
        keys = [headers.require(table.columns, key, "transaction", table.source) for key in options.keys]
        self.names = list(dict.fromkeys([*keys, *_id_columns(table)]))
        dates = [name for name in optional_columns(table.columns) if _holds_dates(sample, name)]
        # An id column that was only guessed joins no rows: each file may number its own from 0.
        ids = list(dict.fromkeys(keys)) or [name for name in self.names if not _is_row_number(name)]
        self.runs.pick(ids, bool(keys), [*self.names, *dates], sample)
        notes = headers.candidates(table.columns, headers.REMARKS)
        self.remarks = [
            name for name in notes if rough_numbers(sample.values(name)).count() == 0 and not sample.holds_flags(name)
        ]
        others = {*self.names, *dates, *self.remarks, *self.runs.columns}
        self.unnamed = [name for name in table.columns if not name.strip() and name not in others]
        self.items = [name for name in table.columns if name.strip() and name not in others]
        self.total = self.items.pop() if says(pl.Series(self.items[-1:]), _TOTAL_COLUMN).any() else ""
        if not self.items:
            raise InputError(f"{table.source}: a wide table needs a column for each item, and has none")
        table.check_amounts(self.items)
        self._check_items(sample)
        self.ids = pl.Series(self.items).str.strip_chars().str.normalize("NFC")
        self.bind(options.item, self.ids)
        # A condition on the columns of an item table is one on cells, and any other is one on rows.
        self.filters_cells = bool(self.where and not all(name in table.columns for name in self.where.columns))

    def _check_items(self, sample: Sample) -> None:
        """Refuse a header that is a row of cells, and a first item that looks like the number of each row."""
        source, names = self.table.source, [name.strip() for name in self.items]
        if len(set(names)) < len(names) and rough_numbers(pl.Series(names)).count() == len(names):
            raise InputError(
                f"{source}: the first row looks like data, as its numbers repeat; add ", Option("header", False)
            )
        if self.names or len(names) < 2 or sample.cells.height < 2:
            return
        first, second = (rough_numbers(sample.cells[name]).to_numpy() for name in self.items[:2])
        is_clear = len(first) >= _FEWEST_SERIAL_ROWS or first[0] > _SERIAL_OVER_CELL * np.nanmax(abs(second), initial=1)
        if is_clear and (np.diff(first) > 0).all() and (first % 1 == 0).all():
            problem = f"{source}: column {names[0]!r} rises from row to row, as an id does; if it is one, add "
            raise InputError(problem, Option("transaction", names[0]), ", or else put a column of ids before it")

    def read(self, origin: Origin) -> Lines:
        """The lines of the table."""
        parts = {
            "transaction": ", ".join(name.strip() for name in self.names if name.strip()),
            "total": self.total.strip(),
            "remarks": ", ".join(name.strip() for name in self.remarks),
        }
        origin = replace(origin, columns={part: columns for part, columns in parts.items() if columns})
        return self.read_all(self.chunks, self._read, self.names, origin, _WAY_OUT)

    def _read(self, chunk: Chunk, evaluator: Evaluator) -> Lines:
        if (stray := filled(chunk, self.unnamed)).any():
            raise chunk.error(stray.arg_true()[0], "a cell stands in a column without a name; name its item")
        chunk = chunk.keep(_has_cells(chunk))
        skipped = self._totals_and_notes(chunk)
        chunk = chunk.keep(~skipped)
        wanted = evaluator.filter(None if self.filters_cells else self.where, chunk)
        origin = Origin(skipped_lines=int(skipped.sum()), filtered_lines=len(wanted) - int(wanted.sum()))
        counts = Lines([], LineStats(origin, seen={"filtered": self.ids} if origin.filtered_lines else {}))
        return join_lines([counts, *self._sales(chunk.keep(wanted), evaluator)]) if wanted.any() else counts

    def _totals_and_notes(self, chunk: Chunk) -> pl.Series:
        """Which rows are no transaction. A note, or a row of units, has no number for any item."""
        first = as_text(chunk, (self.names or self.items)[0])
        found = says(first, _NOTE)
        if self.names:
            found |= ~filled(chunk, self.names)
        if found.any():
            cells = _stacked(chunk.keep(found), self.items).cast(pl.String)
            has_number = cells.str.contains(r"^[^\pL]*[0-9]|^(?i:true|t|yes|y)$").fill_null(False).to_numpy()
            found = found.scatter(found.arg_true(), ~np.any(has_number.reshape(len(self.items), -1), axis=0))
        for name in self.names:
            found |= says(as_text(chunk, name), _TOTAL_ROW)
        return found

    def _require_ids(self, chunk: Chunk) -> None:
        """Numbers without an id, among rows that have one, are likely totals. Prices are no transaction either."""
        named = filled(chunk, self.names)
        if named.any() and not named.all():
            raise chunk.error((~named).arg_true()[0], "the row has no id; give it one, or call it Total to skip it")
        for name in self.names:
            if (priced := says(as_text(chunk, name), _PRICE_ROW)).any():
                row = priced.arg_true()[0]
                remedy = "move the row to a table of its own, and give that as "
                raise chunk.error(
                    row, Message(f"{chunk.quote(row, name)} is no transaction; {remedy}", Option("prices"))
                )

    def _sales(self, chunk: Chunk, evaluator: Evaluator) -> list[Lines]:
        """The lines of a chunk in which each row is a transaction."""
        self._require_ids(chunk)
        rows, columns, amounts = self._present(chunk, evaluator.notation)
        items = Coded(self.ids, columns).at(np.arange(len(rows)))
        names = [name for each in (self.where, self.level, *self.taxonomy) if each for name in each.columns]
        used = chunk.cells.select(pl.selectors.by_name(set(self.scope.own(names))))
        cells = pl.DataFrame({ITEM: items.codes, **{column.name: column.gather(rows) for column in used}})
        lines = Chunk(chunk.source, cells, partial(_place, chunk, rows))
        wanted, parts = self.filter(lines, items, evaluator) if self.filters_cells else (None, [])
        if wanted is not None:
            kept, lines = np.flatnonzero(wanted), lines.keep(pl.Series(wanted))
            items, amounts, rows = items.at(kept), amounts.gather(kept), rows[kept]
        if self.prices:
            amounts = self.prices.value(amounts, items, lines)
        runs = self.runs.read(chunk, np.bincount(rows, minlength=chunk.cells.height), evaluator)
        return [*parts, self.batch(lines, items, amounts, runs, evaluator)]

    def _present(self, chunk: Chunk, notation: Notation) -> tuple[Ints, Ints, Amounts]:
        """The row, column and number of each cell that has one, row by row."""
        height, cells = chunk.cells.height, _stacked(chunk, self.items)
        places = (~cells.is_in(_NO) if cells.dtype == pl.String else cells != 0).arg_true().to_numpy()
        places = places[np.argsort(places % height, kind="stable")]
        columns, rows = np.divmod(places, height)
        cells = cells.gather(places)
        if cells.dtype == pl.String:
            cells = cells.set(cells.is_in(_YES), "1")
        # One long column reads far quicker than thousands of short ones.
        stack = Chunk(
            chunk.source,
            cells.to_frame(""),
            place=partial(_place, chunk, rows),
            heading=lambda at: self.items[columns[at]],
        )
        amounts = notation.read(stack, [""])[""]
        present = (amounts.units != 0).arg_true().to_numpy()
        return rows[present], columns[present], amounts.gather(present)


def _id_columns(table: Table) -> list[str]:
    """Only the first column after any row numbers is an id on a weak sign: further on, "Ticket" may be an item."""
    columns = table.columns
    numbers = list(filter(_is_row_number, columns[:1]))
    rest = columns[len(numbers) :]
    weak = [name for name in rest[:1] if headers.squeezed(name) in _ID_NAMES and all(map(_is_row_number, table.index))]
    strong = [*takewhile(ID_ENDING.search, rest), *headers.candidates(rest, headers.TRANSACTION[:1])]
    return [*table.index, *numbers, *weak, *strong]


def _holds_dates(sample: Sample, column: str) -> bool:
    """No item is sold by the ten thousand in every row: those are a spreadsheet's day numbers, or 20240131."""
    days = sample.values(column).str.contains(r"^(?:[345]\d{4}|(?:19|20)\d{6})(?:\.\d+)?$")
    return sample.holds_dates(column) or (
        len(days) > 0 and days.all() and bool(headers.candidates([column], headers.DATE))
    )


def _is_row_number(column: str) -> bool:
    return not column.strip() or headers.squeezed(column) in _ROW_NUMBERS


def _place(chunk: Chunk, rows: Ints, line: int) -> str:
    return chunk.place(int(rows[line]))


def _has_cells(chunk: Chunk) -> pl.Series:
    """Which rows are not empty. The first column nearly always settles it."""
    found = filled(chunk, chunk.cells.columns[:1])
    return found if found.all() else found.scatter((~found).arg_true(), filled(chunk.keep(~found), chunk.cells.columns))


def _stacked(chunk: Chunk, names: list[str]) -> pl.Series:
    """The columns end to end, in a type that holds them all exactly."""
    columns = [chunk.cells.get_column(name) for name in names]
    types = {column.dtype for column in columns}
    if all(kind in (pl.Boolean, pl.Null) or (kind.is_integer() and kind != pl.UInt64) for kind in types):
        columns = [column.cast(pl.Int128 if pl.Int128 in types else pl.Int64) for column in columns]
    elif len(types) > 1 or not (pl.String in types or columns[0].dtype.is_numeric()):
        flags = [name for name, column in zip(names, columns, strict=True) if column.dtype == pl.Boolean]
        numbers = Chunk(chunk.source, chunk.cells.cast(dict.fromkeys(flags, pl.Int8)), chunk.place)
        columns = [as_text(numbers, name) for name in names]
    return pl.concat(columns, rechunk=True)
