"""Evaluating the expressions of options on the chunks of one table."""

from dataclasses import dataclass, field

import polars as pl

from lucrum.errors import Option, QueryError
from lucrum.io.tables.table import Chunk
from lucrum.io.values.cells import SHEET_ERROR, check_ids, read_ids, says
from lucrum.io.values.currencies import require_one_currency
from lucrum.io.values.evaluation import Evaluation
from lucrum.io.values.kinds import Columns
from lucrum.io.values.notation import LEAVE_OUT, Notation
from lucrum.io.values.numbers import Amounts
from lucrum.io.values.rationals import Rationals
from lucrum.io.values.sql import Statement
from lucrum.io.values.syntax import Kind


@dataclass
class Evaluator:
    """Evaluates statements, and keeps what it learns about the table's columns."""

    notation: Notation
    ids: tuple[str, ...] = ()  # columns whose text is never a number: item 007 is not item 7
    kinds: dict[str, Kind] = field(default_factory=dict)
    date_orders: dict[str, str] = field(default_factory=dict)

    def copy(self) -> "Evaluator":
        """An evaluator that knows as much, and learns on its own."""
        return Evaluator(self.notation.copy(), self.ids, dict(self.kinds), dict(self.date_orders))

    def filter(self, where: Statement | None, chunk: Chunk) -> pl.Series:
        """Which rows meet a condition."""
        if where is None or chunk.cells.is_empty():
            return pl.repeat(True, chunk.cells.height, eager=True)
        evaluation = self._start(where, chunk)
        if evaluation.kind(where.tree) not in ("flag", None):
            raise QueryError(Option("where"), " must be a condition, such as Country = 'France' or Quantity > 0")
        return evaluation.series(where.tree, "flag").fill_null(False)

    def amounts(self, utility: Statement, chunk: Chunk) -> Amounts:
        """The value of an expression in each row."""
        evaluation = self._start(utility, chunk)
        if utility.tree.operation != "column" and evaluation.kind(utility.tree) not in ("number", "text", None):
            remedy = " must be a column or an expression that gives a number, such as price * quantity"
            raise QueryError(Option(utility.option), remedy)
        amounts, read = evaluation.numbers(utility.tree).amounts(), evaluation.columns.amounts.values()
        return amounts._replace(
            units=evaluation.filled(amounts.units),
            rounded=amounts.rounded or evaluation.rounded or any(part.rounded for part in read),
            currency=" and ".join(sorted({part.currency for part in read} - {""})),
        )

    def groups(self, statement: Statement, chunk: Chunk) -> pl.Series:
        """The value of an expression in each row, as `read_ids` gives a column."""
        name = statement.tree.value if statement.tree.operation == "column" else statement.text
        if statement.tree.operation != "column":
            values = self._start(statement, chunk).series(statement.tree, None)
            chunk = Chunk(chunk.source, values.to_frame(name), chunk.place)
        ids = check_ids(chunk, name, read_ids(chunk, name))
        if statement.option != "by" and (failed := says(ids, SHEET_ERROR)).any():  # it would join unrelated items
            problem = f"{chunk.quote(row := failed.arg_true()[0], name)} is a spreadsheet's error, not a category"
            raise chunk.error(row, f"{problem}; correct its formula, or ", LEAVE_OUT)
        return ids

    def days(self, statement: Statement, chunk: Chunk) -> pl.Series:
        """The date in each row, as days since 1970."""
        return self._start(statement, chunk).series(statement.tree, "day").to_physical()

    def _start(self, statement: Statement, chunk: Chunk) -> Evaluation:
        return Evaluation(Columns(chunk, statement, self.notation, self.ids, self.kinds, self.date_orders))


def times_margin(quantity: Amounts, price: Amounts, cost: Amounts | None = None) -> Amounts:
    """Quantity times price, less the cost if there is one."""
    margin, rounded, currency = Rationals.of(price), quantity.rounded or price.rounded, price.currency
    if cost is not None:
        require_one_currency({currency: "the price", cost.currency: "the cost"})
        margin, rounded, currency = margin - Rationals.of(cost), rounded or cost.rounded, currency or cost.currency
    amounts = (Rationals.of(quantity) * margin).amounts()
    return amounts._replace(rounded=rounded or amounts.rounded, currency=currency)
