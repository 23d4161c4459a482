"""Transactions as Python objects: mappings of items to utilities, or collections of items."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import partial
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from lucrum.core.arrays import Ints
from lucrum.core.dataset import Origin
from lucrum.errors import InputError
from lucrum.io import headers
from lucrum.io.sales.chunks import ChunkReader
from lucrum.io.sales.coded import Coded
from lucrum.io.sales.lines import Lines, Runs
from lucrum.io.sales.scope import Request, Scope
from lucrum.io.tables.objects import id_column, number_column
from lucrum.io.tables.table import Chunk, Table
from lucrum.io.values.cells import check_ids
from lucrum.io.values.expressions import Evaluator

_ROWS_A_CHUNK = 1 << 14


class _Flattened(NamedTuple):
    """Transactions laid end to end."""

    chunk: Chunk
    lengths: Ints


def read_mappings(rows: Iterable[Any], request: Request) -> Lines:
    """Read an iterable once. In a collection that is no mapping, each item has a utility of 1."""
    origin = Origin()
    reader = ChunkReader(Scope(Table(origin.name, [], lambda _: iter([])), request), by_items=False)
    chunks = _flatten(iter(rows), origin.name)
    first = list(islice(chunks, 1))
    sold = first[0].chunk.cells["item"].drop_nulls().unique() if first and request.item_tables else pl.Series()
    reader.bind(request.options.item, sold.cast(pl.String))
    return reader.read_all(chain(first, chunks), partial(_read, reader), (), origin, "leave it out")


def _flatten(rows: Iterator[Any], source: str) -> Iterator[_Flattened]:
    first = 1
    while some := list(islice(rows, _ROWS_A_CHUNK)):
        kinds = list(map(type, some))
        for kind in dict.fromkeys(kinds):
            if issubclass(kind, str | bytes) or not issubclass(kind, Collection):
                problem = f"{kind.__name__} where a mapping of items to utilities should be, such as {{'tea': 3}}"
                raise InputError(f"{source}, transaction {first + kinds.index(kind)}: {problem}")
        mappings = {kind for kind in set(kinds) if issubclass(kind, Mapping) or hasattr(kind, "items")}
        some = [dict(row.items()) if type(row) in mappings else row for row in some] if mappings - {dict} else some
        if first == 1 and type(some[0]) is dict:
            _refuse_records(some[0], source)
        values = (row.values() if type(row) is dict else [1] * len(row) for row in some)
        items, utilities = id_column(list(chain.from_iterable(some))), number_column(list(chain.from_iterable(values)))
        lengths = np.fromiter(map(len, some), np.int64, len(some))
        cells = pl.DataFrame({"item": items, "utility": utilities})
        yield _Flattened(Chunk(source, cells, partial(_place, first, lengths)), lengths)
        first += len(some)


def _refuse_records(row: dict[Any, Any], source: str) -> None:
    """The rows of a table, as `to_dict("records")` gives them, would be mined with their headers for items."""
    keys = [key for key in row if isinstance(key, str)]
    if headers.candidates(keys, headers.TRANSACTION) and headers.candidates(keys, headers.ITEM):
        problem = f"the keys {headers.listed(keys)} look like the columns of sales lines, not items"
        raise InputError(f"{source}: {problem}; make a table of them, as with polars.DataFrame(rows)")


def _place(first: int, lengths: Ints, row: int) -> str:
    return f"transaction {first + np.searchsorted(np.cumsum(lengths), row, 'right')}"


def _read(reader: ChunkReader, flattened: _Flattened, evaluator: Evaluator) -> Lines:
    chunk, lengths = flattened
    items, amounts = Coded.read(chunk, "item"), evaluator.notation.read(chunk, ["utility"])["utility"]
    if items.values.has_nulls() or amounts.units.has_nulls():
        row = int((items.marked(items.values.is_null()) | amounts.units.is_null().to_numpy()).argmax())
        item = items.values[int(items.codes[row])]
        problem = "an item is not a name or number" if item is None else f"item {item!r} has no utility"
        raise chunk.error(row, f"{problem}; correct it, or leave it out")
    check_ids(chunk, "item", items.values)
    if reader.prices:
        amounts = reader.prices.value(amounts, items, chunk)
    return reader.batch(chunk, items, amounts, Runs(lengths), evaluator)
