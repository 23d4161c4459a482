"""Long tables: a row for each sales line."""

from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lucrum.core.arrays import Ints
from lucrum.core.dataset import Origin
from lucrum.io.headers import folded
from lucrum.io.options import ReadOptions
from lucrum.io.sales.chunks import Outcome, filled, key_frame, read_chunks, require_cells
from lucrum.io.sales.lines import Batch, Lines, make_batch
from lucrum.io.sales.prices import Prices
from lucrum.io.sales.roles import pick_roles
from lucrum.io.tables.table import Chunk, Table
from lucrum.io.values.cells import TOTAL, check_ids, distinct, read_ids, says
from lucrum.io.values.expressions import Evaluator, times_margin
from lucrum.io.values.notation import Notation
from lucrum.io.values.numbers import Amounts
from lucrum.io.values.sql import Statement

# Within an order, a bare "Total" may well be a brand.
_TOTAL_IN_ORDER = "(?:sub|grand|order|invoice)[ -]?total"


def read_long(table: Table, options: ReadOptions, prices: Prices | None, origin: Origin) -> Lines:
    """Read the lines of one table."""
    reader = _Reader(table, options, prices)
    roles = reader.roles
    evaluator = Evaluator(Notation(options.decimal, table.points_expected), (*roles.transaction, roles.item))
    origin = replace(origin, columns=roles.summary())
    return read_chunks(table.chunks(reader.columns), reader.read, evaluator, origin, prices)


class _Reader:
    """Knows what the columns of one table mean, and reads its chunks."""

    def __init__(self, table: Table, options: ReadOptions, prices: Prices | None) -> None:
        self.prices = prices
        self.roles = roles = pick_roles(table.source, table.columns, options, bool(prices and prices.label))
        self.where = None if options.where is None else Statement(options.where, "where", table.columns, table.source)
        self.utility: Statement | None = None
        self.joined: list[str] = []  # the columns of the price table that `utility` uses
        self.numbers = [column for column in (roles.utility, roles.quantity, roles.price, roles.cost) if column]
        if roles.utility is not None:
            self._plan_utility(roles.utility, table)
        used = [*roles.transaction, roles.item, roles.label, *self.numbers, *(self.where.columns if self.where else ())]
        self.columns = [column for column in dict.fromkeys(used) if column is not None]

    def _plan_utility(self, utility: str, table: Table) -> None:
        """A column that both tables have is taken from the price table."""
        theirs = self.prices.cells.columns if self.prices else []
        hidden = {folded(column) for column in theirs}
        ours = [column for column in table.columns if folded(column) not in hidden]
        if utility not in ours:
            self.utility = Statement(utility, "utility", [*ours, *theirs], table.source)
            self.numbers = [column for column in self.utility.columns if column not in theirs]
            self.joined = [column for column in self.utility.columns if column in theirs]

    def read(self, chunk: Chunk, evaluator: Evaluator) -> Outcome:
        ids = {column: read_ids(chunk, column) for column in (*self.roles.transaction, self.roles.item)}
        skipped = filtered = 0
        if any(column.has_nulls() for column in ids.values()):
            is_sale = ids[self.roles.item].is_not_null() & filled(chunk, [*self.roles.transaction, *self.numbers])
            is_sale &= ~says(ids[self.roles.item], TOTAL) | filled(chunk, self.roles.transaction)
            skipped = int(filled(chunk.keep(~is_sale), chunk.cells.columns).sum())
            chunk, ids = chunk.keep(is_sale), {column: ids[column].filter(is_sale) for column in ids}
        if self.where is not None:
            wanted = evaluator.filter(self.where, chunk)
            filtered = len(wanted) - int(wanted.sum())
            chunk, ids = chunk.keep(wanted), {column: ids[column].filter(wanted) for column in ids}
        batch = self._batch(chunk, ids, evaluator)
        totals = chunk.cells.height - (len(batch.items) if batch else 0)
        return Outcome(batch, skipped + totals, filtered)

    def _batch(self, chunk: Chunk, ids: dict[str, pl.Series], evaluator: Evaluator) -> Batch | None:
        """The lines that are sales, if there are any."""
        if chunk.cells.is_empty():
            return None
        keys = {column: ids[column] for column in self.roles.transaction}
        for column, cells in keys.items():
            require_cells(chunk, column, cells, "transaction")
        starts = _run_starts(list(keys.values()))
        runs = key_frame(chunk, {column: cells.gather(starts) for column, cells in keys.items()})
        items, codes = distinct(ids[self.roles.item])
        lengths = np.diff(starts, append=len(codes))
        if (strays := self._strays(runs, lengths, items, codes)) is not None:
            is_sale = pl.Series(~strays)
            return self._batch(chunk.keep(is_sale), {column: ids[column].filter(is_sale) for column in ids}, evaluator)
        for column, cells in zip(keys, runs, strict=True):
            _refuse_placeholders(chunk, column, cells, starts, alone=len(keys) == 1)
        items = check_ids(chunk, self.roles.item, items)
        amounts = self._amounts(chunk, self.prices.rows_of(items, codes, chunk) if self.prices else codes, evaluator)
        labels = None if self.roles.label is None else _count_labels(chunk, self.roles.label, items, codes)
        return make_batch(runs, lengths, items, codes, amounts, labels)

    def _strays(self, runs: pl.DataFrame, lengths: Ints, items: pl.Series, codes: Ints) -> NDArray[np.bool_] | None:
        """The lines that are totals, or the header again, if there are any. Each run and item is looked at once."""
        total_runs = np.any([says(keys, TOTAL).to_numpy() for keys in runs], axis=0)
        total_items, header_items = (
            says(items, name).to_numpy() for name in (_TOTAL_IN_ORDER, _again(self.roles.item))
        )
        if not (total_runs.any() or total_items.any() or header_items.any()):
            return None
        header_runs = says(runs.to_series(), _again(self.roles.transaction[0])).to_numpy()
        strays = np.repeat(total_runs, lengths) | total_items[codes]
        strays |= np.repeat(header_runs, lengths) & header_items[codes]
        return strays if strays.any() else None

    def _amounts(self, chunk: Chunk, price_rows: Ints, evaluator: Evaluator) -> Amounts:
        if self.utility is not None:
            return self._evaluated(self.utility, chunk, price_rows, evaluator)
        if self.roles.utility is not None:
            return _required(chunk, [self.roles.utility], evaluator.notation)[0]
        ones = Amounts(pl.ones(chunk.cells.height, pl.Int16, eager=True), 0)
        quantities, *margin = _required(chunk, self.numbers, evaluator.notation) or [ones]
        return self.prices.value(quantities, price_rows) if self.prices else times_margin(quantities, *margin)

    def _evaluated(self, utility: Statement, chunk: Chunk, price_rows: Ints, evaluator: Evaluator) -> Amounts:
        if self.prices and self.joined:
            chunk = replace(chunk, cells=chunk.cells.with_columns(self.prices.cells[price_rows, self.joined]))
        amounts = evaluator.amounts(utility, chunk)
        if amounts.units.has_nulls():
            remedy = "look for an empty cell or a division by zero, or use COALESCE"
            raise chunk.error(amounts.units.is_null().arg_true()[0], f"`utility` gives no number; {remedy}")
        return amounts


def _required(chunk: Chunk, columns: list[str], notation: Notation) -> list[Amounts]:
    numbers = notation.read(chunk, columns)
    for column in columns:
        require_cells(chunk, column, numbers[column].units, "number")
    return [numbers[column] for column in columns]


def _run_starts(keys: list[pl.Series]) -> Ints:
    """The rows whose transaction is not that of the row above."""
    changes = np.zeros(len(keys[0]), np.bool_)
    changes[0] = True
    for cells in keys:
        changes[1:] |= (cells[1:] != cells[:-1]).to_numpy()
    return np.flatnonzero(changes)


def _again(column: str) -> str:
    """The pattern of a header further down, where files were joined."""
    return rf"\x{{feff}}?{pl.escape_regex(column.strip())}"


def _refuse_placeholders(chunk: Chunk, column: str, keys: pl.Series, starts: Ints, alone: bool) -> None:
    """Lines that have NULL for an order would make one big order. In a part of a key, NA may be a region."""
    missing = says(keys, r"null|\\n|nan|#?n/a" + ("|na|none|-" if alone else ""))
    if missing.any():
        row = int(starts[missing.arg_true()[0]])
        remedy = "fill it in, or leave the line out with `where`"
        raise chunk.error(row, f"{chunk.quote(row, column)} is no transaction; {remedy}")


def _count_labels(chunk: Chunk, column: str, items: pl.Series, codes: Ints) -> pl.DataFrame:
    counts = pl.DataFrame({"code": codes, "label": chunk.cells[column]}).group_by("code", "label").len("count")
    labels = read_ids(Chunk(chunk.source, counts.select(pl.col("label").alias(column)), lambda _: "a label"), column)
    ids = items.gather(counts["code"]).cast(pl.String)
    return pl.DataFrame({"id": ids, "label": labels.cast(pl.String), "count": counts["count"]})
