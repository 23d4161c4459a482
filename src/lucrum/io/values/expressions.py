"""Evaluating `where` and `utility` on the chunks of one table, with exact decimals."""

from dataclasses import dataclass, field

import polars as pl

from lucrum.errors import QueryError
from lucrum.io.tables.table import POLARS_ERRORS, Chunk, first_line_of
from lucrum.io.values.cells import as_text, read_ids, says
from lucrum.io.values.dates import LOOKS_LIKE_DATE, read_times
from lucrum.io.values.notation import NOT_A_VALUE, Notation
from lucrum.io.values.numbers import MAX_DIGITS, Amounts, from_numbers
from lucrum.io.values.sql import Kind, Statement, View

_LOOKS_LIKE_NUMBER = r"^[-+(\u2212]?\s*\p{Sc}?\s*-?[\d.,][\d.,\s']*(?:[eE][-+]?\d+)?\s*\p{Sc}?[-)]?$"
_SHAPES: dict[Kind, str] = {"time": LOOKS_LIKE_DATE, "number": _LOOKS_LIKE_NUMBER, "flag": "(?i)^(?:true|false)$"}
_SAMPLE = 1000
_SPARE_DECIMALS = 6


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
        sql, views, _ = self._prepare(where, chunk)
        verdicts = _evaluate(sql, views, where.option, chunk.cells.height)
        if verdicts.dtype not in (pl.Boolean, pl.Null):
            raise QueryError("`where` must be a condition, such as Country = 'France' or Quantity > 0")
        return verdicts.cast(pl.Boolean).fill_null(False)

    def amounts(self, utility: Statement, chunk: Chunk) -> Amounts:
        """The value of an expression in each row."""
        sql, views, rounded = self._prepare(utility, chunk)
        amounts = calculate(sql, views, chunk.cells.height)
        return amounts._replace(rounded=rounded or amounts.rounded)

    def _prepare(self, statement: Statement, chunk: Chunk) -> tuple[str, list[pl.Series], bool]:
        sql, views = statement.bind(lambda column: self._natural_kind(chunk, column))
        wanted = [view.column for view in views if view.kind == "number"]
        numbers = self.notation.read(chunk, wanted, summed=statement.option == "utility")
        columns = [numbers[v.column].to_decimal() if v.kind == "number" else self._view(chunk, v) for v in views]
        return sql, columns, any(amounts.rounded for amounts in numbers.values())

    def _view(self, chunk: Chunk, view: View) -> pl.Series:
        if view.kind == "flag":
            return _read_flags(chunk, view.column)
        if view.kind != "text":
            times = read_times(chunk, view.column, self.date_orders)
            return times.dt.date() if view.kind == "day" else times
        cells = chunk.cells[view.column]
        return cells if cells.dtype == pl.Boolean else read_ids(chunk, view.column).cast(pl.String).str.normalize("NFC")

    def _natural_kind(self, chunk: Chunk, column: str) -> Kind:
        dtype = chunk.cells[column].dtype
        if dtype.is_numeric():
            return "number"
        if isinstance(dtype, pl.Date | pl.Datetime):
            return "time"
        if column not in self.kinds:
            text = as_text(chunk, column).str.strip_chars().drop_nulls()
            sample = text.filter(~text.str.to_lowercase().is_in(NOT_A_VALUE)).head(_SAMPLE)
            if sample.is_empty():
                return "number"
            fits = (kind for kind, shape in _SHAPES.items() if 2 * sample.str.contains(shape).sum() > len(sample))
            kind: Kind = next(fits, "text")
            self.kinds[column] = "text" if kind == "number" and column in self.ids else kind
        return self.kinds[column]


def _read_flags(chunk: Chunk, column: str) -> pl.Series:
    text = as_text(chunk, column).str.strip_chars().str.to_lowercase()
    yes, no = says(text, r"true|t|yes|y|1(?:\.0+)?"), says(text, r"false|f|no|n|0(?:\.0+)?")
    if (other := ~(yes | no | text.is_in(NOT_A_VALUE).fill_null(True))).any():
        row = other.arg_true()[0]
        raise chunk.error(row, f"{chunk.quote(row, column)} is neither true nor false; compare it with text in quotes")
    return yes.set(~(yes | no), None)


def times_margin(quantity: Amounts, price: Amounts, cost: Amounts | None = None) -> Amounts:
    """Quantity times price, less the cost if there is one."""
    parts = [quantity, price] if cost is None else [quantity, price, cost]
    sql = '"0" * "1"' if cost is None else '"0" * ("1" - "2")'
    amounts = calculate(sql, [part.to_decimal() for part in parts], len(quantity.units))
    return amounts._replace(rounded=any(part.rounded for part in (amounts, *parts)))


def calculate(sql: str, views: list[pl.Series], height: int) -> Amounts:
    """Evaluate in decimals. What they cannot hold, a third or a product of over 38 digits, is worked out in floats."""
    try:
        values = _evaluate(sql, views, "utility", height)
        # Polars cuts a quotient short without a word. With more decimals to work in, it would then come out otherwise.
        exact = "/" not in sql or values.equals(_evaluate(sql, [_widened(view) for view in views], "utility", height))
    except QueryError:
        exact = False
    if not exact:
        floats = [view.cast(pl.Float64) if view.dtype.is_decimal() else view for view in views]
        values = _evaluate(sql, floats, "utility", height)
    if not values.dtype.is_numeric():
        raise QueryError("`utility` must be a column or an expression that gives a number, such as price * quantity")
    amounts = from_numbers(values)
    return amounts._replace(rounded=amounts.rounded or not exact)


def _widened(view: pl.Series) -> pl.Series:
    if not isinstance(view.dtype, pl.Decimal):
        return view
    return view.cast(pl.Decimal(MAX_DIGITS, min(view.dtype.scale + _SPARE_DECIMALS, MAX_DIGITS)), strict=False)


def _evaluate(sql: str, views: list[pl.Series], option: str, height: int) -> pl.Series:
    columns = {str(number): view for number, view in enumerate(views)}
    frame = pl.DataFrame(columns or {"rows": pl.repeat(None, height, eager=True)})
    try:
        # The brackets keep a stray last word from passing as an alias.
        return frame.with_columns(value=pl.sql_expr(f"({sql})"))["value"]
    except POLARS_ERRORS as error:
        unparsed = isinstance(error, pl.exceptions.SQLInterfaceError) and "parse" in str(error)
        problem = "it is not an SQL expression; check its brackets and quotes" if unparsed else first_line_of(error)
        raise QueryError(f"`{option}` cannot be evaluated: {problem}") from None
