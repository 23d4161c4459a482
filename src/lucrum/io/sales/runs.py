"""Whose lines are whose: the transaction, customer, date and group of each run of lines."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np
import polars as pl

from lucrum.core.arrays import Bools, Ints
from lucrum.core.partition import NO_DATE
from lucrum.errors import InputError, Message, Option
from lucrum.io import headers
from lucrum.io.sales.coded import Coded, plain_integers, without_points
from lucrum.io.sales.evidence import Sample
from lucrum.io.sales.lines import Runs
from lucrum.io.sales.scope import Scope
from lucrum.io.sales.strays import MAYBE_NO_VALUE, NO_VALUE, require_cells
from lucrum.io.tables.table import Chunk
from lucrum.io.values.cells import TOTAL, check_ids, read_ids, says
from lucrum.io.values.expressions import Evaluator
from lucrum.io.values.notation import LEAVE_OUT

Value = TypeVar("Value")

_PICKED = {"customer": headers.CUSTOMER, "date": headers.DATE}


def optional_columns(columns: Sequence[str]) -> list[str]:
    """The columns that may be picked as the customer or the date."""
    return [column for column in columns if headers.candidates([column], (*headers.CUSTOMER, *headers.DATE))]


def run_starts(cells: pl.DataFrame) -> Bools:
    """Which rows differ from the row above."""
    starts = np.zeros(cells.height, np.bool_)
    starts[:1] = True
    for column in (column.alias("") for column in cells):  # Polars would take a name such as * for a pattern
        starts[1:] |= column.dtype == pl.Object or column[1:].ne_missing(column[:-1]).to_numpy()
    return starts


class RunReader:
    """Reads what a table says of its transactions. A column that nobody asked for is dropped if it cannot be read."""

    def __init__(self, scope: Scope, by_items: bool) -> None:
        """`by_items` says whether the groups may depend on a line's item."""
        self.scope, options = scope, scope.request.options
        self.by = scope.statement(options.by, "by", by_items)
        self.date = scope.statement(options.date, "date", of_items=False)
        table, name = scope.table, options.customer
        self.customer = None if name is None else headers.require(table.columns, name, "customer", table.source)
        self.keys: Sequence[str] = ()
        self.joins = False
        self.optional: set[str] = set()
        self.unread: dict[str, Message] = {}

    def pick(self, keys: Sequence[str], joins: bool, free: Sequence[str], sample: Sample) -> None:
        """Take these keys, and pick a customer and a date from the `free` columns, where no option names them."""
        self.keys, self.joins, options = keys, joins, self.scope.request.options
        picks = {}
        for role, names in _PICKED.items():
            fits = [column for tier in names for column in headers.candidates(free, [tier])]
            if getattr(options, role) is None and fits:
                picks[role] = fits[0] if len(fits) == 1 else min(fits, key=sample.is_empty)
        self.customer = self.customer or picks.get("customer")
        self.date = self.date or self.scope.statement(picks.get("date"), "date", of_items=False)
        self.optional = set(picks) - ({"date"} if options.period else set())
        if options.period and not self.date:
            among = f"{self.scope.table.source}: no date column found among {headers.listed(self.scope.table.columns)}"
            raise InputError(among, "; for ", Option("period"), ", name it with ", Option("date"))

    @property
    def columns(self) -> list[str]:
        statements = [column for statement in (self.date, self.by) if statement for column in statement.columns]
        return list(dict.fromkeys([*self.keys, *filter(None, [self.customer]), *statements]))

    def summary(self) -> dict[str, str]:
        """Each option that is in use, with its column or expression."""
        options = {"customer": self.customer, "date": self.date and self.date.text, "by": self.by and self.by.text}
        return {option: text.strip() for option, text in options.items() if text}

    def find(self, chunk: Chunk, evaluator: Evaluator, more: Sequence[str]) -> Runs:
        """The runs of a chunk with a row for each line, of which only the first is read. `more` columns end one too."""
        chunk = replace(chunk, cells=chunk.cells.select(pl.selectors.by_name(*self.columns, *more)))
        starts = run_starts(chunk.cells)
        return self.read(chunk.keep(pl.Series(starts)), np.diff(np.flatnonzero(starts), append=len(starts)), evaluator)

    def read(self, chunk: Chunk, lengths: Ints, evaluator: Evaluator) -> Runs:
        """The runs of a chunk with a row for each run."""
        customer, date = self.customer, self.date
        days = self._optional("date", lambda: evaluator.days(date, chunk)) if date else None
        return Runs(
            lengths.astype(np.min_scalar_type(int(lengths.max(initial=0)))),
            pl.DataFrame({str(at): self._key(chunk, key) for at, key in enumerate(self.keys)}) if self.keys else None,
            self._optional("customer", lambda: _customers(chunk, customer)) if customer else None,
            None if days is None else days.fill_null(NO_DATE).to_numpy(),
            Coded.of(evaluator.groups(self.by, chunk)) if self.by else None,
        )

    def _optional(self, role: str, read: Callable[[], Value]) -> Value | None:
        try:
            return None if role in self.unread else read()
        except InputError as error:
            if role not in self.optional:
                raise
            self.unread[role] = error.message
            return None

    def _key(self, chunk: Chunk, column: str) -> pl.Series:
        """One column of the keys, in as little memory as it can be held in."""
        keys = plain_integers(read_ids(chunk, column) if self.joins else chunk.cells[column].cast(pl.String))
        if self.joins:
            # Lines that have NULL for an order would make one big order. In a part of a key, NA may be a region.
            missing = says(keys, MAYBE_NO_VALUE if len(self.keys) == 1 else NO_VALUE)
            require_cells(chunk, column, keys.set(missing, None) if missing.any() else keys, "transaction")
            if not self.scope.table.verbatim and (totals := says(keys, TOTAL)).any():
                problem = f"{chunk.quote(row := totals.arg_true()[0], column)} is no sum of the other lines"
                raise chunk.error(row, f"{problem}; if it is a transaction, rename it, or else ", LEAVE_OUT)
            keys = check_ids(chunk, column, keys)
        # Text that was taken from a chunk keeps all of the chunk's text alive, until it is copied.
        return keys + "" if keys.dtype == pl.String else keys.shrink_dtype()


def _customers(chunk: Chunk, column: str) -> Coded:
    ids, codes = Coded.read(chunk, column)
    if ids.dtype == pl.String:
        ids = check_ids(chunk, column, ids.set(says(ids, MAYBE_NO_VALUE), None))
    return Coded(without_points(ids), codes)
