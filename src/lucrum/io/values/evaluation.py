"""Working out the tree of one expression on one chunk: numbers exactly, and all else through Polars."""

import operator
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from fractions import Fraction
from functools import reduce
from itertools import islice, product

import polars as pl

from lucrum.errors import InputError, Option, QueryError
from lucrum.io.tables.table import POLARS_ERRORS, Chunk, first_line_of
from lucrum.io.values.kinds import Columns, kind_of_type
from lucrum.io.values.notation import Notation
from lucrum.io.values.numbers import MAX_DIGITS, from_numbers, from_plain_text
from lucrum.io.values.rationals import Rationals
from lucrum.io.values.syntax import COMPARISONS, EXACT, FUNCTIONS, ORDERS, Kind, Node

Needed = pl.Series | None
"""The rows in which a value matters, or None for all. In the others it may be null, and no cell is an error."""

_NUMBER = re.compile(r"-?(?:\d{1,80}\.?\d{0,80}|\.\d{1,80})(?:[eE][-+]?\d{1,2})?", re.ASCII)
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([ T][\d:.]+)?")
_DATES = {"day", "time"}
_MICROSECONDS_A_DAY = 86_400_000_000
_MOST_TRIES = 16  # of ways to type the columns of one Polars expression
_NARROW = (pl.Int8, pl.Int16, pl.Int32, pl.UInt8, pl.UInt16, pl.UInt32)  # Polars lets their products wrap
_ARITHMETIC: dict[str, Callable[..., Rationals]] = {
    **{"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "%": operator.mod},
    **{"negative": operator.neg, "abs": abs, "sign": Rationals.sign, "floor": Rationals.floor},
    "ceil": lambda numbers: -(-numbers).floor(),
}
_TESTS = {"=": operator.eq, "<>": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


class Evaluation:
    """The nodes of one statement, worked out on one chunk."""

    def __init__(self, columns: Columns) -> None:
        self.columns, self.rounded = columns, False
        self._chunk, self._option = columns.chunk, Option(columns.statement.option)
        self._name = f"a part of {columns.statement.text}"[:80]  # of the column that holds a worked-out value
        self._by_polars: dict[int, pl.Series] = {}

    def kind(self, node: Node) -> Kind | None:
        """What a node gives if nothing else is asked of it; None if it has only nulls."""
        kind: Kind | None = "flag"
        match node.operation:
            case "column":
                return self.columns.kind(node.value)
            case "polars":
                return kind_of_type(self._polars(node).dtype)
            case "text":
                date = _ISO_DATE.fullmatch(node.value)
                return "text" if not date else "time" if date[1] else "day"
            case "null" | "as":
                kind = "number" if node.value == "number or null" else node.value
            case "case":
                kinds = set(map(self.kind, [*node.arguments[1::2], node.arguments[-1]]))
                order: tuple[Kind, ...] = ("text", "time", "day", "number", "flag", "other")
                return next((kind for kind in order if kind in kinds), None)
            case "+" | "-" if dates := sum(self.kind(argument) in _DATES for argument in node.arguments):
                return "time" if dates == 1 else "other"
            case name if name in FUNCTIONS:
                return FUNCTIONS[name].gives
            case name if name in _ARITHMETIC or name in EXACT or name == "number":
                return "number"
        return kind

    def numbers(self, node: Node, needed: Needed = None) -> Rationals:
        """A node's values as numbers."""
        name, arguments = node.operation, node.arguments
        if name in EXACT and not 1 <= len(arguments) <= EXACT[name]:
            raise QueryError(self._option, f" gives {name.upper()} too few or too many values")
        match name:
            case "column":
                return Rationals.of(self.columns.numbers(node.value, needed))
            case "number" | "text":
                return Rationals.constant(self._literal(node))
            case "as" if node.value == "number or null" and self.kind(arguments[0]) in ("text", "number"):
                return Rationals.of(from_plain_text(self.series(arguments[0], "text", needed)))
            case "as" if self.kind(node) == "number":
                return self.numbers(arguments[0], needed)
            case "case":
                *branches, (_, last) = [(rows, self.numbers(value, rows)) for rows, value in self._cases(node, needed)]
                return reduce(lambda rest, branch: branch[1].choose(branch[0].to_numpy(), rest), branches, last)
            case "round" | "trunc":
                places = max(-MAX_DIGITS, min(int(self._literal(arguments[1])), MAX_DIGITS)) if arguments[1:] else 0
                return self.numbers(arguments[0], needed).truncated(places, Fraction(name == "round", 2))
            case _ if name in _ARITHMETIC and self.kind(node) == "number":
                return _ARITHMETIC[name](*(self.numbers(argument, needed) for argument in arguments))
        values = self.series(node, None, needed)
        if values.dtype == pl.Duration:  # as in Shipped - Ordered > 3
            return Rationals.of(from_numbers(values.dt.total_microseconds())) / Rationals.constant(_MICROSECONDS_A_DAY)
        if not values.dtype.is_float():
            return Rationals.of(Notation(".", True).read(self._computed(values, needed), [self._name])[self._name])
        numbers = Rationals.of(from_numbers(values))
        self.rounded |= bool((numbers.floats() != values).any())
        return numbers

    def series(self, node: Node, kind: Kind | None, needed: Needed = None) -> pl.Series:
        """A node's values as a kind other than numbers, or else as they come."""
        name, arguments, own = node.operation, node.arguments, self.kind(node)
        if name in ("number", "text", "flag") and kind not in (None, "flag"):
            return self.filled(pl.Series([self._date(node, kind) if kind in _DATES else node.value]))
        if name == "column" and (kind or own) != "number":
            return self.columns.read(node.value, kind or own or "text", needed)
        if name == "case" and (kind or own) != "number":
            cases = [(rows, self.series(value, kind or own, rows)) for rows, value in self._cases(node, needed)]
            with self._explained():
                return pl.select(pl.coalesce(pl.when(rows).then(values) for rows, values in cases)).to_series()
        if name in ("text", "flag", "null"):
            values = self.filled(pl.Series([node.value == "true" if name == "flag" else node.value]))
        elif name == "polars":
            values = self._polars(node)
        elif name in FUNCTIONS:
            takes, _, sql = FUNCTIONS[name]
            kinds = [takes[min(at, len(takes) - 1)] for at in range(len(arguments))]
            values = self._sql(sql or f"{name}({', '.join(['{}'] * len(kinds))})", arguments, kinds, needed)
        elif own == "number":
            values = self.filled(self.numbers(node, needed).amounts().to_decimal())
        elif name == "as":
            values = self.series(arguments[0], own, needed)
        elif name in ("+", "-"):
            kinds = ["time" if self.kind(argument) in _DATES else "other" for argument in arguments]
            values = self._sql(f"{{}} {name} {{}}", arguments, kinds, needed)
        else:
            values = self._condition(node, needed)
        if kind in (None, "other") or (kind == "text" and values.dtype == pl.String):
            return values
        return self.columns.convert(self._computed(values, needed), self._name, kind)

    def filled(self, values: pl.Series) -> pl.Series:
        """A value for each row, where one stands for all."""
        return values.new_from_index(0, self._chunk.cells.height) if len(values) == 1 else values

    def _condition(self, node: Node, needed: Needed) -> pl.Series:
        first, *others = node.arguments
        if node.operation in COMPARISONS:
            return self._compare(node.operation, node.arguments, needed)
        if node.operation == "is null":
            is_column = first.operation == "column"
            return self.columns.is_null(first.value) if is_column else self.series(first, None, needed).is_null()
        verdicts, is_or = self.series(first, "flag", needed), node.operation == "or"
        for other in others:
            undecided = verdicts.ne_missing(is_or)
            more = self.series(other, "flag", undecided if needed is None else undecided & needed)
            verdicts = verdicts | more if is_or else verdicts & more
        return verdicts

    def _cases(self, node: Node, needed: Needed) -> list[tuple[pl.Series, Node]]:
        """Each value of a CASE, with the rows that take it."""
        left, cases = self.filled(pl.Series([True])) if needed is None else needed, []
        for condition, value in zip(node.arguments[::2], node.arguments[1::2], strict=False):
            rows = self.series(condition, "flag", left).fill_null(False) & left
            cases.append((rows, value))
            left = left & ~rows
        return [*cases, (left, node.arguments[-1])]

    def _compare(self, sign: str, sides: Sequence[Node], needed: Needed) -> pl.Series:
        kind, (first, *others) = self._compared_as(sign in ORDERS, sides), sides
        if sign == "in" and not (others and kind in ("number", "text") and all(map(_is_literal, others))):
            tests = (self._compare("=", [first, other], needed) for other in others)
            return reduce(operator.or_, tests, self.filled(pl.Series([False])))
        if sign == "in" and kind == "text":
            return self.series(first, kind, needed).is_in([other.value for other in others])
        if sign == "in":
            return self.filled(self.numbers(first, needed).among(map(self._literal, others)))
        if kind != "number":
            return self._sql(f"{{}} {sign} {{}}", sides, [kind, kind], needed)
        excess = self.numbers(first, needed) - self.numbers(others[0], needed)
        return self.filled(excess.verdicts(_TESTS[sign](excess.top, 0)))

    def _compared_as(self, ordered: bool, sides: Sequence[Node]) -> Kind:
        """The one kind in which all sides of a comparison are read."""
        literals = [side for side in sides if _is_literal(side)]
        kinds = {self.kind(side) for side in sides if not _is_literal(side)} - {None}
        written, texts = set(map(self.kind, literals)), {side.value.lower() for side in literals}
        if written and written <= _DATES:
            return "time" if "time" in written else "day"  # so that BETWEEN takes in the whole of the last day
        if "other" in kinds and "number" not in kinds | written:
            return "other"
        if kinds & _DATES and (ordered or written != {"text"}):
            return "day" if "day" in kinds else "time"
        if "flag" in kinds and texts <= {"true", "false", "0", "1"}:
            return "flag"
        if not all(map(_NUMBER.fullmatch, texts)):
            return "text"
        if "text" in written:
            return "number" if ordered and kinds == {"number"} else "text"
        return "number" if "text" not in kinds or (ordered and (written or "number" in kinds)) else "text"

    def _literal(self, node: Node) -> Fraction:
        if not (_is_literal(node) and _NUMBER.fullmatch(node.value)):
            shown = repr(node.value[:40]) if _is_literal(node) else "an expression"
            raise QueryError(self._option, f" has {shown} where a plain number should be")
        return Fraction(node.value)

    def _date(self, node: Node, kind: Kind | None) -> object:
        with suppress(ValueError):
            if node.operation == "text":
                moment = datetime.fromisoformat(node.value).replace(tzinfo=None)
                return moment.date() if kind == "day" else moment
        raise QueryError(f"{node.value!r} in ", self._option, " is no date; write '2024-01-31', as year-month-day")

    def _sql(self, template: str, arguments: Sequence[Node], kinds: Sequence[Kind], needed: Needed) -> pl.Series:
        """Polars' SQL wants patterns, formats and counts as literals, so those stay in the text."""
        terms, columns = [], dict[str, pl.Series]()
        for argument, kind in zip(arguments, kinds, strict=True):
            if argument.operation == "number" and kind in ("number", "other"):
                terms.append(f"({argument.value})" if self._literal(argument) < 0 else argument.value)
            elif _is_literal(argument) and kind in ("text", "other"):
                terms.append(_quoted(argument))
            elif argument.operation == "interval":  # a month has no length of its own
                terms.append(f"INTERVAL {_quoted(argument.arguments[0])}")
            else:
                is_number = kind == "number" or (kind == "other" and self.kind(argument) == "number")
                values = (
                    self._plain(self.numbers(argument, needed)) if is_number else self.series(argument, kind, needed)
                )
                terms.append(f"c{len(columns)}")
                columns[terms[-1]] = values
        frame = pl.DataFrame(columns or {"rows": self.filled(pl.Series([0]))})
        frame = frame if needed is None else frame.select(pl.when(needed).then(pl.all()))
        with self._explained():
            return self.filled(frame.sql(f"SELECT {template.format(*terms)} AS value FROM self").to_series())

    def _plain(self, numbers: Rationals) -> pl.Series:
        """Numbers in the type that Polars would give their text."""
        return self.filled(numbers.amounts().units.cast(pl.Int64) if (numbers.bottom <= 1).all() else numbers.floats())

    def _polars(self, node: Node) -> pl.Series:
        """A Polars expression. A column of text is given to it as it looks, or as text if that alone works."""
        if id(node) not in self._by_polars:
            names, failures = node.value.meta.root_names(), []
            readings = {name: self._readings(column) for name, column in zip(names, node.arguments, strict=True)}
            for columns in islice(product(*readings.values()), _MOST_TRIES):
                frame = pl.DataFrame(dict(zip(readings, columns, strict=True)))
                try:
                    with self._explained():
                        values = self.filled(frame.select(node.value).to_series())
                        by_line = node.value.meta.is_row_separable(schema=frame.schema)
                    break
                except QueryError as error:
                    failures.append(error)
            else:
                raise failures[0]
            if not by_line or len(values) != self._chunk.cells.height:
                raise QueryError(self._option, f" looks at one line at a time, so it cannot use {node.value}")
            self._by_polars[id(node)] = values
        return self._by_polars[id(node)]

    def _readings(self, column: Node) -> list[pl.Series]:
        cells, kind = self._chunk.cells[column.value], self.kind(column)
        if cells.dtype != pl.String:
            return [cells.cast(pl.Int64) if cells.dtype in _NARROW else cells]
        readings = [self.series(column, "text")]
        with suppress(InputError):
            typed = self._plain(self.numbers(column)) if kind in ("number", "text") else self.series(column, kind)
            readings.insert(kind == "text", typed)
        return readings

    def _computed(self, values: pl.Series, needed: Needed) -> Chunk:
        """Values that were worked out, to be read as another kind just as cells are."""
        cells = pl.select((values if needed is None else pl.when(needed).then(values)).alias(self._name))
        return Chunk(self._chunk.source, cells, self._chunk.place)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except POLARS_ERRORS as error:
            raise QueryError(self._option, f" cannot be evaluated: {first_line_of(error)}") from None


def _quoted(literal: Node) -> str:
    return "'{}'".format(literal.value.replace("'", "''"))


def _is_literal(node: Node) -> bool:
    return node.operation in ("number", "text")
