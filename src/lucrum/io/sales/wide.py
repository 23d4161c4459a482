"""Wide tables: a row for each transaction, a column for each item."""

import re
from dataclasses import replace
from itertools import takewhile

import numpy as np
import polars as pl

from lucrum.core.arrays import Ints, code_type
from lucrum.core.dataset import Origin
from lucrum.errors import InputError
from lucrum.io import headers
from lucrum.io.options import ReadOptions
from lucrum.io.sales.chunks import Outcome, filled, key_frame, read_chunks, require_cells
from lucrum.io.sales.lines import Batch, Lines, make_batch
from lucrum.io.sales.prices import Prices
from lucrum.io.tables.table import Chunk, Table
from lucrum.io.values.cells import TOTAL, as_text, read_ids, says
from lucrum.io.values.expressions import Evaluator
from lucrum.io.values.notation import Notation
from lucrum.io.values.numbers import Amounts
from lucrum.io.values.sql import Statement

_ROW_NUMBERS = ("unnamed0", "index", "indexlevel0")  # as pandas saves its index
_ID_NAMES = frozenset(["row", "sample", "customer", "client", "user", "patient"]).union(*headers.TRANSACTION)
_ID_ENDING = re.compile(r"(?i:(?:^|[ _.-]|customer|user|sample)id|^(?:no|nr))\.?\s*$|[a-z]I[Dd]\s*$")
_TOTAL_ROW = f"{TOTAL}|all"  # pandas calls its margins "All"
_TOTAL_COLUMN = f"{_TOTAL_ROW}|tu|transaction utility"
_PRICE_ROW = "(?:unit[ _]?)?(?:price|profit|cost)s?|external utility"
_NOTE = r"```.*|[(\[].*[)\]]|#\s.*|.*:\s.*|units?"


def read_wide(table: Table, options: ReadOptions, prices: Prices | None, origin: Origin) -> Lines:
    """Read the cells of one table that are neither zero nor empty."""
    reader = _Reader(table, options, prices)
    evaluator = Evaluator(Notation(options.decimal, table.points_expected), tuple(reader.names))
    named = ", ".join(name.strip() for name in reader.names if name.strip())
    parts = {"transaction": named, "total": reader.total.strip()}
    origin = replace(origin, columns={part: columns for part, columns in parts.items() if columns})
    return read_chunks(table.chunks(table.columns), reader.read, evaluator, origin, prices)


class _Reader:
    """Knows which columns of one table are items, and reads its chunks."""

    def __init__(self, table: Table, options: ReadOptions, prices: Prices | None) -> None:
        self.prices = prices
        self.where = None if options.where is None else Statement(options.where, "where", table.columns, table.source)
        self.keys = [headers.require(table.columns, key, "transaction", table.source) for key in options.keys]
        # An id column that was only guessed joins no rows: each file may number its own from 0.
        self.names = list(dict.fromkeys([*self.keys, *_id_columns(table)]))
        self.unnamed = [name for name in table.columns if not name.strip() and name not in self.names]
        self.items = [name for name in table.columns if name.strip() and name not in self.names]
        self.total = self.items.pop() if says(pl.Series(self.items[-1:]), _TOTAL_COLUMN).any() else ""
        if not self.items:
            raise InputError(f"{table.source}: a wide table needs a column for each item, and has none")
        self.ids = pl.Series(self.items).str.strip_chars().str.normalize("NFC")

    def read(self, chunk: Chunk, evaluator: Evaluator) -> Outcome:
        if (stray := filled(chunk, self.unnamed)).any():
            raise chunk.error(stray.arg_true()[0], "a cell stands in a column without a name; name its item")
        chunk = chunk.keep(_has_cells(chunk))
        skipped = self._totals_and_notes(chunk)
        chunk = chunk.keep(~skipped)
        wanted = evaluator.filter(self.where, chunk)
        batch = self._batch(chunk.keep(wanted), evaluator.notation) if wanted.any() else None
        return Outcome(batch, int(skipped.sum()), len(wanted) - int(wanted.sum()))

    def _totals_and_notes(self, chunk: Chunk) -> pl.Series:
        """Which rows are no transaction. A note, or a row of units, has no number for any item."""
        first = as_text(chunk, (self.names or self.items)[0])
        found = says(first, _NOTE)
        if self.names:
            found |= ~filled(chunk, self.names)
        if found.any():
            cells = _stacked(chunk.keep(found), self.items).cast(pl.String)
            has_number = cells.str.contains(r"^[^\pL]*[0-9]|^(?i:true)$").fill_null(False).to_numpy()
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
                remedy = "move the row to a table of its own, and give that as `prices`"
                raise chunk.error(row, f"{chunk.quote(row, name)} is no transaction; {remedy}")

    def _batch(self, chunk: Chunk, notation: Notation) -> Batch:
        keys = {column: read_ids(chunk, column) for column in self.keys}
        for column, cells in keys.items():
            require_cells(chunk, column, cells, "transaction")
        self._require_ids(chunk)
        rows, columns, amounts = self._present(chunk, notation)
        if self.prices:
            amounts = self.prices.value(amounts, self.prices.rows_of(self.ids, columns, chunk, rows))
        used = np.bincount(columns, minlength=len(self.ids)) > 0
        codes = (np.cumsum(used) - 1).astype(code_type(int(used.sum())))[columns]
        lengths = np.bincount(rows, minlength=chunk.cells.height)
        return make_batch(key_frame(chunk, keys) if keys else None, lengths, self.ids.filter(used), codes, amounts)

    def _present(self, chunk: Chunk, notation: Notation) -> tuple[Ints, Ints, Amounts]:
        """The row, column and number of each cell that has one, row by row."""
        height, cells = chunk.cells.height, _stacked(chunk, self.items)
        places = (cells != ("0" if cells.dtype == pl.String else 0)).arg_true().to_numpy()
        places = places[np.argsort(places % height, kind="stable")]
        columns, rows = np.divmod(places, height)
        # One long column reads far quicker than thousands of short ones.
        stack = Chunk(
            chunk.source,
            cells.gather(places).to_frame(""),
            place=lambda at: chunk.place(int(rows[at])),
            heading=lambda at: self.items[columns[at]],
        )
        amounts = notation.read(stack, [""])[""]
        present = (amounts.units != 0).arg_true().to_numpy()
        return rows[present], columns[present], amounts.gather(present)


def _id_columns(table: Table) -> list[str]:
    """Only the first column after any row numbers is an id on a weak sign: further on, "Ticket" may be an item."""
    columns = table.columns
    numbers = [name for name in columns[:1] if not name.strip() or headers.squeezed(name) in _ROW_NUMBERS]
    rest = columns[len(numbers) :]
    weak = [name for name in rest[:1] if headers.squeezed(name) in _ID_NAMES and not table.index]
    strong = [*takewhile(_ID_ENDING.search, rest), *headers.candidates(rest, headers.TRANSACTION[:1])]
    return [*table.index, *numbers, *weak, *strong]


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
