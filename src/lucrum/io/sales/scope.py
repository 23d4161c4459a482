"""The columns that options can name: those of the lines, and those of the tables of `prices` and `products`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from lucrum.core.arrays import Ints
from lucrum.errors import InputError, Option
from lucrum.io import headers
from lucrum.io.options import ReadOptions
from lucrum.io.sales.coded import Coded
from lucrum.io.sales.item_tables import ItemTable, Lookup
from lucrum.io.tables.table import Chunk, Table
from lucrum.io.values.sql import Statement

_LINES = "lines"
ITEM = "\0item"
"""A column that gives a chunk its height, where it needs none of the table's."""


class Request(NamedTuple):
    """What is the same for all sources of one reading."""

    options: ReadOptions
    item_tables: list[ItemTable]
    typed: str | None  # the path or pattern as the user gave it, for a call to try
    taxonomy: tuple[str, ...]  # its columns, if it is no file


class Scope:
    """Resolves names, and keeps track of the columns that are in use.

    A name may be qualified by its table, as in `lines.price`, `prices.price` or `products.category`.
    """

    def __init__(self, table: Table, request: Request) -> None:
        self.table, self.request = table, request
        self.statements: list[Statement] = []
        self._places = {column: (_LINES, column) for column in table.columns}  # each name's table and column
        self._rivals: dict[str, ItemTable] = {}  # names that a second table has too
        known = {headers.folded(column): column for column in table.columns}
        for other in request.item_tables:
            for column in filter(str.strip, other.columns):
                if headers.folded(column) in known:
                    self._rivals[known[headers.folded(column)]] = other
                else:
                    known[headers.folded(column)], self._places[column] = column, (other.option, column)
        self._qualified = {f"{_LINES}.{column.strip()}": (_LINES, column) for column in table.columns if self._rivals}
        for other in request.item_tables:
            self._qualified |= {f"{other.option}.{name.strip()}": (other.option, name) for name in other.columns}

    def statement(self, given: Any, option: str, of_items: bool = True) -> Statement | None:
        """The column or expression of an option, if it is given. Without `of_items`, only the lines' columns count."""
        if given is None:
            return None
        if not of_items:
            statement = Statement(given, option, self.table.columns, self.table.source)
        else:
            qualified = [name for name in self._qualified if name.partition(".")[0] + "." in str(given).lower()]
            statement = Statement(given, option, [*self._places, *qualified], self.table.source)
            self.statements.append(statement)
        return statement

    def column(self, name: str | None, option: str) -> str | None:
        """The column that an option names: that of the lines, if they have one."""
        return None if name is None else headers.require([*self._places], name, option, self.table.source)

    def is_own(self, name: str) -> bool:
        """Whether a name is that of a column of the lines."""
        return self._place(name)[0] == _LINES

    def own(self, names: list[str]) -> list[str]:
        """The columns of the lines that some names stand for."""
        return [self._place(name)[1] for name in names if self.is_own(name)]

    def _place(self, name: str) -> tuple[str, str]:
        return self._places.get(name) or self._qualified[name]

    def bind(self, item: str | None, sold: pl.Series, more: list[str]) -> "Joiner":
        """Once all statements are made, and the column of items is known: what adds the columns that they use."""
        for statement in self.statements:
            for name in (name for name in statement.columns if name in self._rivals and name != item):
                first, second = self._places[name][0], self._rivals[name].option
                choice = " or ".join(f"{table}.{headers.in_sql(name)}" for table in (first, second))
                problem = f"both the {first} and {self._rivals[name].rows.source} have a column {name.strip()!r}"
                raise InputError(f"{self.table.source}: {problem}; in ", Option(statement.option), f", write {choice}")
        names = [*more, *(name for statement in self.statements for name in statement.columns)]
        added = {name: self._place(name) for name in names if name not in self.table.columns}
        lookups = {}
        for other in self.request.item_tables:
            used = list(dict.fromkeys(column for table, column in added.values() if table == other.option))
            lookups[other.option] = other.look_up(item, sold, used, self.request.options, self.request.typed)
        return Joiner(lookups, added)


class Joiner(NamedTuple):
    """Gives each line the cells of its item."""

    lookups: dict[str, Lookup]  # by option
    added: dict[str, tuple[str, str]]  # the table and column of each name that the lines lack

    def of_lines(self, names: Sequence[str], chunk: Chunk, items: Coded) -> Chunk:
        """The chunk with these names as columns too. An item that a table lacks has empty cells."""
        places = {name: self.added[name] for name in names if name in self.added}
        tables = {table for table, _ in places.values()} - {_LINES}
        rows = {table: self.lookups[table].rows_of(items.values).gather(items.codes) for table in tables}
        columns = {
            name: chunk.cells[column] if table == _LINES else self.lookups[table].cells[column].gather(rows[table])
            for name, (table, column) in places.items()
        }
        return replace(chunk, cells=chunk.cells.with_columns(**columns)) if columns else chunk

    def of_items(self, names: Sequence[str], chunk: Chunk, items: Coded) -> tuple[Chunk, Ints | None]:
        """Like `of_lines`, but with a row for each item if that will do, and then with the row of each line."""
        if not names or any(self.added.get(name, [_LINES])[0] == _LINES for name in names):
            return self.of_lines(names, chunk, items), None
        each = Chunk(
            chunk.source, items.values.to_frame(ITEM), lambda row: chunk.place(int((items.codes == row).argmax()))
        )
        return self.of_lines(names, each, Coded(items.values, np.arange(len(items.values)))), items.codes
