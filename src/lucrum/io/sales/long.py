"""Long tables: a row for each sales line, or for each list of items."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from lucrum.core.dataset import Note, Origin
from lucrum.errors import InputError, Message, Option
from lucrum.io import headers
from lucrum.io.sales.chunks import ChunkReader, sampled
from lucrum.io.sales.coded import Coded, join_ids
from lucrum.io.sales.evidence import Sample
from lucrum.io.sales.lines import Lines, LineStats, join_lines
from lucrum.io.sales.lists import ROW, split_lists
from lucrum.io.sales.picker import Picker
from lucrum.io.sales.roles import Roles, candidates, pick_roles
from lucrum.io.sales.runs import optional_columns, run_starts
from lucrum.io.sales.scope import Scope
from lucrum.io.sales.strays import filled, find_strays, refuse_totals, require_cells, without_placeholders
from lucrum.io.tables.table import Chunk, Table
from lucrum.io.values.cells import check_ids
from lucrum.io.values.expressions import Evaluator, times_margin
from lucrum.io.values.numbers import Amounts

_UNITS = Note(Message("the utilities are quantities; for money, add ", Option("prices")))
_NAMED = Note("took the name for the item on ", "line", " with no id")


class LongReader(ChunkReader):
    """Knows what the columns of one long table mean, and reads its chunks."""

    def __init__(self, scope: Scope, whole: Table | None) -> None:
        super().__init__(scope, by_items=True)
        table, options = self.table, self.options
        self.utility = scope.statement(options.utility, "utility")
        mentioned = [*self.runs.columns, *(name for statement in scope.statements for name in statement.columns)]
        wanted = [*candidates(table.columns, options), *optional_columns(table.columns), *scope.own(mentioned)]
        self.chunks, sample = sampled(table, list(dict.fromkeys(wanted)), whole)
        self.roles = roles = self._pick(sample)
        self.label, self.continues = roles.label, whole is not None
        if roles.utility is not None and self.utility is None:
            self.utility = scope.statement(roles.utility, "utility")
        factors = [name for name in (roles.quantity, roles.price, roles.cost) if name]
        self.numbers = self.utility.columns if self.utility else factors
        self.own_numbers = scope.own(self.numbers)
        table.check_amounts(self.own_numbers)
        free = [column for column in table.columns if column not in (roles.item, roles.label)]
        self.runs.pick(roles.transaction, bool(roles.transaction), free, sample)
        self.has_lists = options.item_separator is not None or sample.holds_lists(roles.item)
        if self.has_lists:
            self._check_lists()
        sold = pl.Series(dtype=pl.String)
        if scope.request.item_tables:
            sold = Coded.read(self._split(Chunk(table.source, sample.cells, str)), roles.item).values
        self.bind(roles.item, sold.drop_nulls().cast(pl.String), self.numbers)

    def _pick(self, sample: Sample) -> Roles:
        table, options = self.table, self.options
        if table.verbatim and options.item is None:  # even if all its items are called NA
            options = replace(options, item="item")
        named = [*options.keys, options.item, options.utility, options.quantity, options.price, options.cost]
        # A price or a cost that an option names may be a column of `products`.
        theirs = [
            self.scope.column(getattr(options, name), name) for name in ("price", "cost") if options.prices is None
        ]
        columns = [*table.columns, *(name for name in theirs if name and name not in table.columns)]
        picker = Picker(table.source, columns, sample, [name for name in named if isinstance(name, str)])
        roles = pick_roles(picker, options, self.scope.request.typed)
        self.lacks_ids = bool(headers.candidates(picker.misfits, headers.PRODUCT_ID)) and roles.label is None
        return roles

    def _check_lists(self) -> None:
        source, by = self.table.source, self.runs.by
        if self.own_numbers:
            problem = f"a line's {self.own_numbers[0].strip()!r} cannot be shared out among its items"
            raise InputError(f"{source}: {problem}; count them with ", Option("utility", "1"))
        if (
            by
            and not self.roles.transaction
            and (self.roles.item in by.columns or self.scope.own(by.columns) != by.columns)
        ):
            raise InputError(f"{source}: to split lists of items with ", Option("by"), ", give ", Option("transaction"))

    def _refuse_two_prices(self) -> None:
        """A price that was only picked may be the table's or the lines'. A mapping has no column to confuse."""
        if not self.prices or self.options.price is not None or isinstance(self.options.prices, Mapping):
            return
        if own := headers.lookup(self.table.columns, self.prices.summary["price"], self.table.source):
            factors = [f"lines.{headers.in_sql(name)}" for name in (self.roles.quantity, own) if name]
            raise InputError(
                f"{self.table.source}: both the lines and {self.prices.source} have a column {own.strip()!r}; add ",
                Option("price", self.prices.summary["price"]),
                " for the table's, or ",
                Option("utility", " * ".join(factors)),
                " for the lines'",
            )

    def read(self, origin: Origin) -> Lines:
        """The lines of the table."""
        self._refuse_two_prices()
        roles = {**vars(self.roles), "transaction": ", ".join(key.strip() for key in self.roles.transaction)}
        roles["utility"] = self.utility.text if self.utility else roles["utility"]
        origin = replace(origin, columns={option: column.strip() for option, column in roles.items() if column})
        if self.options.utility is None and headers.candidates([roles["utility"] or ""], headers.QUANTITY):
            origin = origin.noting(_UNITS)
        return self.read_all(self.chunks, self._read, (*self.roles.transaction, self.roles.item), origin)

    def _read(self, chunk: Chunk, evaluator: Evaluator) -> Lines:
        roles, parts = self.roles, [Lines([], LineStats(Origin()))]
        chunk = self._split(chunk)
        ids = Coded.read(chunk, roles.item)
        if not self.table.verbatim:
            chunk, ids = without_placeholders(chunk, ids, roles)
        starts = run_starts(chunk.cells[list(roles.transaction or [ROW])])
        strays = find_strays(chunk, ids, starts, roles, self.own_numbers, self.table.verbatim, self.continues)
        self.continues = True  # the first chunk is read before any other
        if strays.any():
            skipped = filled(chunk.keep(pl.Series(strays)), [name for name in chunk.cells.columns if name != ROW])
            parts = [Lines([], LineStats(Origin(skipped_lines=int(skipped.sum()))))]
            chunk, ids = chunk.keep(pl.Series(~strays)), ids.at(~strays)
        wanted, left_out = self.filter(chunk, ids, evaluator)
        if wanted is not None:
            chunk, ids, parts = chunk.keep(pl.Series(wanted)), ids.at(wanted), parts + left_out
        if not chunk.cells.is_empty():
            parts += self._sales(chunk, ids, evaluator)
        return join_lines(parts) if len(parts) > 1 else parts[0]

    def _split(self, chunk: Chunk) -> Chunk:
        """A row for each item, where a cell holds several."""
        return split_lists(chunk, self.roles.item, self.options.item_separator) if self.has_lists else chunk

    def _sales(self, chunk: Chunk, ids: Coded, evaluator: Evaluator) -> list[Lines]:
        """The lines of a chunk in which each row is a sale."""
        roles, origin, seen = self.roles, Origin(), {}
        items = Coded(check_ids(chunk, roles.item, ids.values), ids.codes)
        if ids.values.has_nulls() and roles.label:  # a line with a name and no id is that named item
            no_id = pl.Series(ids.marked(ids.values.is_null()))
            names = Coded.read(chunk.keep(no_id), roles.label)
            codes = items.codes.astype(np.int64)
            codes[no_id.to_numpy()] = names.codes.astype(np.int64) + len(items.values)
            items = Coded(join_ids([items.values, names.values]), codes).at(np.arange(len(codes)))
            origin, seen["name"] = origin.noting(_NAMED, len(names.codes)), names.values.cast(pl.String)
        needs_item = not self.level or self.prices or self.scope.own(self.level.columns) != self.level.columns
        if items.values.has_nulls() and needs_item:
            return [self._without_items(chunk, items, evaluator)]
        if not self.table.verbatim:
            refuse_totals(chunk, items, seen.get("name"))
        if self.lacks_ids:  # another file may have them
            seen["name"] = items.values.cast(pl.String)
        if roles.currency:
            seen["currency"] = Coded.read(chunk, roles.currency).values.cast(pl.String).str.to_uppercase()
        amounts = self._amounts(chunk, items, evaluator)
        cells = self.joiner.of_lines(self.runs.columns, chunk, items)
        runs = self.runs.find(cells, evaluator, [] if roles.transaction else [ROW])
        return [self.batch(chunk, items, amounts, runs, evaluator), Lines([], LineStats(origin, seen=seen))]

    def _without_items(self, chunk: Chunk, items: Coded, evaluator: Evaluator) -> Lines:
        lacking = items.marked(items.values.is_null())
        chunk, has_amounts = chunk.keep(pl.Series(lacking)), not self.prices and self.numbers == self.own_numbers
        amounts = self._amounts(chunk, items.at(lacking), evaluator) if has_amounts else None
        named = [f"{headers.in_sql(column)} IS NOT NULL" for column in (self.roles.item, self.roles.label) if column]
        condition = f"({' OR '.join(named)})" if len(named) > 1 else named[0]
        return self.unplaced(chunk, amounts, f"there is no item in column {self.roles.item.strip()!r}", condition)

    def _amounts(self, chunk: Chunk, items: Coded, evaluator: Evaluator) -> Amounts:
        chunk = self.joiner.of_lines(self.numbers, chunk, items)
        if self.utility and self.utility.tree.operation != "column":
            amounts = evaluator.amounts(self.utility, chunk)
            if amounts.units.has_nulls():
                remedy = " gives no number; look for an empty cell or a division by zero, or use COALESCE"
                raise chunk.error(amounts.units.is_null().arg_true()[0], Message(Option("utility"), remedy))
            return amounts
        numbers = evaluator.notation.read(chunk, self.numbers)
        for column in self.numbers:
            require_cells(chunk, column, numbers[column].units, "number")
        ones = [Amounts(pl.ones(chunk.cells.height, pl.Int16, eager=True), 0)] if not self.numbers else []
        first, *margin = ones or [numbers[column] for column in self.numbers]
        if self.prices:
            return self.prices.value(first, items, chunk)
        return times_margin(first, *margin) if margin else first
