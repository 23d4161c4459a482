"""The price table: a row for each item."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from lucrum.core.arrays import Ints
from lucrum.errors import InputError, QueryError
from lucrum.io import headers
from lucrum.io.files.sources import find_files
from lucrum.io.options import ReadOptions
from lucrum.io.sales.roles import Picker
from lucrum.io.tables import open_table
from lucrum.io.tables.frames import is_frame
from lucrum.io.tables.objects import id_column, number_column
from lucrum.io.tables.table import Chunk, Table
from lucrum.io.values.cells import as_text, check_ids, places_in, read_ids
from lucrum.io.values.expressions import times_margin
from lucrum.io.values.notation import Notation
from lucrum.io.values.numbers import Amounts

_PRICE = (*headers.PRICE, *headers.UTILITY)
_BLANK = frozenset([""])
_MOST_SIDEWAYS = 5  # rows of a table on its side: price, cost, name and the like


@dataclass(frozen=True)
class Prices:
    """A price table, held whole."""

    source: str
    files: tuple[Path, ...]
    ids: pl.Series  # text, each once
    cells: pl.DataFrame  # every column but the ids, in their order
    price: Amounts | None  # None where `utility` says what to do with the columns
    cost: Amounts | None
    label: str | None
    summary: dict[str, str]

    def rows_of(self, ids: pl.Series, codes: Ints, chunk: Chunk, lines: Ints | None = None) -> Ints:
        """The row for each of the items `ids[codes]`. They stand in the rows `lines` of the chunk, or one in each."""
        rows = places_in(self.ids, ids.cast(pl.String))
        missing = rows.is_null()
        for amounts in filter(None, (self.price, self.cost)):
            missing |= amounts.units.gather(rows).is_null()
        if missing.any() and (lacking := missing.gather(codes)).any():
            first = lacking.arg_true()[0]
            remedy = "add it there, or leave its lines out with `where`"
            problem = f"item {ids[int(codes[first])]!r} has no price or cost in {self.source}; {remedy}"
            raise chunk.error(first if lines is None else int(lines[first]), problem)
        return rows.fill_null(0).to_numpy()[codes]

    def value(self, quantities: Amounts, rows: Ints) -> Amounts:
        """What these quantities of the items in these rows earn."""
        assert self.price is not None
        return times_margin(quantities, self.price.gather(rows), self.cost and self.cost.gather(rows))

    def labels(self) -> pl.DataFrame | None:
        """The labels, as `Batch` holds them."""
        if self.label is None:
            return None
        labels = read_ids(Chunk(self.source, self.cells, str), self.label)
        return pl.DataFrame({"id": self.ids, "label": labels.cast(pl.String)}).with_columns(count=pl.lit(1, pl.UInt32))


def read_prices(options: ReadOptions) -> Prices | None:
    """Read the table that `prices` gives, if it is given."""
    if options.prices is None:
        return None
    table, files = _open(options)
    table = _upright(table)
    picker = Picker(table.source, table.columns, [name for name in (options.price, options.cost) if name])
    shared = headers.lookup(table.columns, options.item, table.source) if options.item else None
    key = picker.pick("item", shared, headers.ITEM) or picker.need("item", next(iter(picker.free()), None), ())
    price, cost = picker.margin(options, _PRICE) if options.utility is None else (None, None)
    if options.utility is None and price is None:
        price = _unnamed_price(picker)
    labels = [headers.lookup(table.columns, options.label, table.source)] if options.label else []
    if options.layout == "wide":
        picker.named("label", options.label)  # it can be nowhere else
    label = next(iter(labels or picker.fitting(headers.PRICE_LABEL)), None)

    chunk = _whole(table)
    chunk = chunk.keep(read_ids(chunk, key).is_not_null())
    ids = check_ids(chunk, key, read_ids(chunk, key)).cast(pl.String)
    numbers = Notation(options.decimal, table.points_expected).read(chunk, [name for name in (price, cost) if name])
    _refuse_conflicts(chunk, ids, [amounts.units for amounts in numbers.values()] or chunk.cells.get_columns())
    first = ids.arg_unique().to_numpy()
    margin = [numbers[name].gather(first) if name else None for name in (price, cost)]
    summary = {option: name.strip() for option, name in {"price": price, "cost": cost, "label": label}.items() if name}
    cells = chunk.cells[first, [column for column in table.columns if column != key or column == label]]
    return Prices(table.source, files, ids.gather(first), cells, margin[0], margin[1], label, summary)


def _unnamed_price(picker: Picker) -> str:
    """The only column that is left is the price, unless its header says that it is something else."""
    free = picker.free()
    if len(free) == 1 and not picker.fitting((*headers.COST, *headers.PRICE_LABEL)):
        return picker.need("price", free[0], ())
    raise picker.lack("price", 'name it with `price`, or use both tables, as in `utility="quantity * (price - cost)"`')


def _upright(table: Table) -> Table:
    """Papers print a price table on its side: the items in the header, above a row such as "Profit"."""
    if headers.candidates(table.columns, _PRICE) or not headers.candidates(table.columns[:1], (*headers.ITEM, _BLANK)):
        return table
    chunk = _whole(table)
    names = as_text(chunk, table.columns[0]).head(_MOST_SIDEWAYS + 1).fill_null("").to_list()
    if len(names) > _MOST_SIDEWAYS or not headers.candidates(names, _PRICE):
        return replace(table, chunks=lambda _: iter([chunk]))
    items, columns = table.columns[1:], headers.distinct_names(["item", *names])
    rows = [(item, *as_text(chunk, item)) for item in items]
    cells = pl.DataFrame(rows, schema=dict.fromkeys(columns, pl.String), orient="row")
    turned = Chunk(table.source, cells, lambda row: f"column {row + 2}")
    return replace(table, columns=columns, chunks=lambda _: iter([turned]))


def _open(options: ReadOptions) -> tuple[Table, tuple[Path, ...]]:
    source = options.prices
    own = ReadOptions(item=options.item, price=options.price, cost=options.cost, encoding=options.encoding)
    if isinstance(source, str | os.PathLike):
        files = find_files(source)
        if len(files) > 1:
            raise QueryError(f"`prices` must be one table, and {os.fspath(source)} has {len(files)} files")
        return open_table(files[0], own), tuple(file for file in files if isinstance(file, Path))
    if isinstance(source, Mapping) or (hasattr(source, "items") and getattr(source, "ndim", 0) == 1):
        pairs = list(source.items())
        items, prices = [item for item, _ in pairs], [price for _, price in pairs]
        source = pl.DataFrame({"item": id_column(items), "price": number_column(prices)})
    if not is_frame(source):
        raise QueryError(
            f"`prices` must be a file, a table or a mapping of items to prices, not {type(source).__name__}"
        )
    return replace(open_table(source, own), source="the price table"), ()


def _whole(table: Table) -> Chunk:
    chunks = [chunk for chunk in table.chunks(table.columns) if chunk.cells.height]
    if not chunks:
        raise InputError(f"{table.source}: no prices below the header")

    def place(row: int) -> str:
        for chunk in chunks:
            if row < chunk.cells.height:
                break
            row -= chunk.cells.height
        return chunk.place(row)

    return Chunk(table.source, pl.concat([chunk.cells for chunk in chunks], how="vertical_relaxed"), place)


def _refuse_conflicts(chunk: Chunk, ids: pl.Series, values: list[pl.Series]) -> None:
    rows = pl.DataFrame({str(number): column for number, column in enumerate([ids, *values])})
    conflicts = rows.select(pl.struct(pl.all()).is_first_distinct()).to_series() & ~ids.is_first_distinct()
    if conflicts.any():
        row = conflicts.arg_true()[0]
        raise chunk.error(row, f"item {ids[row]!r} is listed again with other values; keep one of its rows")
