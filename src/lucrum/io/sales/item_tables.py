"""The tables of `prices` and `products`: a row for each item."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, TypeGuard

import polars as pl

from lucrum.core.text import listed
from lucrum.errors import InputError, Message, Option, Part, QueryError
from lucrum.io import headers
from lucrum.io.files.sources import find_files, is_file_source, kind_of, name_of
from lucrum.io.files.urls import is_database_url
from lucrum.io.options import ReadOptions
from lucrum.io.sales.coded import Coded, without_points
from lucrum.io.sales.evidence import Sample
from lucrum.io.sales.picker import Picker
from lucrum.io.tables import open_table
from lucrum.io.tables.frames import is_frame
from lucrum.io.tables.objects import id_column, number_column
from lucrum.io.tables.table import Chunk, Table
from lucrum.io.values.cells import as_text, check_ids, places_in, read_ids
from lucrum.io.values.expressions import times_margin
from lucrum.io.values.notation import Notation
from lucrum.io.values.numbers import Amounts

_PRICE = (*headers.SURE_PRICE, *headers.UTILITY, *headers.PRICE)
_KEY = (*headers.ITEM, frozenset(["id", "code", "key"]))
_BLANK = frozenset([""])
_MOST_SIDEWAYS = 5  # rows of a table on its side: price, cost, name and the like


class Lookup(NamedTuple):
    """An item table by its key, with one row for each item."""

    source: str
    ids: pl.Series
    cells: pl.DataFrame  # the columns that options use
    labels: pl.Series | None
    margin: list[Amounts]  # the price, and perhaps the cost, where the table gives the utility
    summary: dict[str, str]  # option to column

    def rows_of(self, ids: pl.Series) -> pl.Series:
        """The row of each id; null if it has none."""
        ids = without_points(ids)
        kind = pl.Int64 if ids.dtype.is_integer() and self.ids.dtype.is_integer() else pl.String
        return places_in(self.ids.cast(kind), ids.cast(kind))

    def value(self, quantities: Amounts, items: Coded, chunk: Chunk) -> Amounts:
        """What the lines of a chunk earn."""
        rows = self.rows_of(items.values)
        for amounts in self.margin:
            if (lacking := amounts.units.gather(rows).is_null()).any():
                line = int(items.marked(lacking).argmax())
                problem = f"item {items.values[int(items.codes[line])]!r} has no price or cost in {self.source}"
                raise chunk.error(
                    line, Message(problem, "; add it there, or leave its lines out with ", Option("where"))
                )
        places = rows.to_numpy()[items.codes]
        return times_margin(quantities, *(amounts.gather(places) for amounts in self.margin))


@dataclass(frozen=True)
class ItemTable:
    """A table of `prices` or `products`, held whole. Which column is its key depends on the lines."""

    option: str
    rows: Chunk
    files: tuple[Path, ...]
    points_expected: bool
    _lookups: dict[tuple[str, ...], Lookup] = field(default_factory=dict)

    @property
    def columns(self) -> list[str]:
        return self.rows.cells.columns

    def look_up(
        self, item: str | None, sold: pl.Series, used: Sequence[str], options: ReadOptions, typed: str | None
    ) -> Lookup:
        """The table for lines that call their items `item`, and that sell those in `sold` among others."""
        key = self._key(item, without_points(sold).cast(pl.String))
        if (key, *used) not in self._lookups:
            self._lookups[key, *used] = self._by_key(key, used, options, typed)
        return self._lookups[key, *used]

    def _key(self, item: str | None, sold: pl.Series) -> str:
        """The column named like the lines' items, or else the one that holds the most of them.

        Small numbers turn up in any column, so for those only the first will do, or one that is called like a key.
        """
        source, name = self.rows.source, headers.squeezed(item or "")
        if item and (shared := headers.lookup(self.columns, item, source)):
            return shared
        alike = frozenset(each for each in map(headers.squeezed, self.columns) if name and each.endswith(name))
        tiers = [headers.candidates(self.columns, [tier]) for tier in (alike, *_KEY)] + [self.columns[:1]]
        if sold.cast(pl.Float64, strict=False).has_nulls():
            tiers.append([column for column in self.columns if self.rows.cells[column].dtype == pl.String])
        held = {
            column: int(
                sold.is_in(without_points(Coded.read(self.rows, column).values).cast(pl.String).implode()).sum()
            )
            for tier in tiers
            for column in tier
        }
        most = max(held.values())
        best = next(filter(None, ([column for column in tier if held[column] == most] for tier in tiers)))
        if not most and len(sold) and self.option == "products":
            remedy = f"call the column of items {item.strip()!r}, as the lines do" if item else "add them"
            raise InputError(f"{source}: no column has the items that were sold, such as {sold.sort()[0]!r}; {remedy}")
        if most and len(best) > 1 and not self.rows.cells[best[0]].equals(self.rows.cells[best[1]]):
            remedy = Message("name it with ", Option("item"))
            remedy = Message(f"call the right one {item.strip()!r}, as the lines do") if item else remedy
            raise InputError(f"{source}: the items may be in any of {headers.listed(best)}; ", remedy)
        return best[0]

    def _by_key(self, key: str, used: Sequence[str], options: ReadOptions, typed: str | None) -> Lookup:
        source, ids = self.rows.source, read_ids(self.rows, key)
        rows = self.rows.keep(ids.is_not_null())
        ids = without_points(check_ids(rows, key, ids.drop_nulls()))
        picker = Picker(source, self.columns, Sample(rows.cells), [key, *filter(None, (options.price, options.cost))])
        margin = _margin(picker, options, typed) if self.option == "prices" and options.utility is None else {}
        if margin and options.price is None:
            _refuse_several_currencies(rows, picker.free(), margin["price"])
        named = headers.lookup(self.columns, options.label, source) if options.label else None
        label = named if options.label else next(iter(picker.fitting(headers.TABLE_LABEL)), None)
        notation = Notation(options.decimal, self.points_expected, way_out="empty it if the item is not sold")
        numbers = notation.read(rows, list(margin.values()))
        first = ids.arg_unique().to_numpy()
        if len(first) < len(ids):
            _refuse_conflicts(rows, ids, [*(each.units for each in numbers.values()), *rows.cells.select(used)])
        return Lookup(
            source,
            ids.gather(first),
            rows.cells[first, list(used)],
            read_ids(rows, label).cast(pl.String).gather(first) if label else None,
            [numbers[column].gather(first) for column in margin.values()],
            {option: column.strip() for option, column in {**margin, "label": label}.items() if column},
        )


def read_item_tables(options: ReadOptions) -> list[ItemTable]:
    """The tables that `prices` and `products` give. One file that is given as both is read once."""
    paths = [Path(each) for each in (options.prices, options.products) if isinstance(each, str | Path)]
    is_same = options.products is options.prices or len(set(paths)) < len(paths)
    tables = []
    for option in options.given(("prices",) if is_same else ("prices", "products")):
        table = _open(option, options)
        tables.append(ItemTable(option, _upright(_whole(table)), table.files, table.points_expected))
    return tables


def _margin(picker: Picker, options: ReadOptions, typed: str | None) -> dict[str, str]:
    """The price and cost columns. The only column that is left is the price, unless its header says otherwise."""
    price, cost = picker.margin(options, _PRICE)
    if price is None:
        costs = [name for name in picker.free() if "cost" in headers.squeezed(name)]
        if len(picker.free()) == 1 and not costs and not picker.fitting(headers.TABLE_LABEL):
            price = picker.free()[0]
        else:
            picker.lack("price", [name for name in picker.free_numbers() if name not in costs])
            both = Option("utility", "quantity * (price - cost)")
            picker.hints.append(Message("to use columns of both tables, give an expression such as ", both, " instead"))
    picker.finish(options, typed)
    return {option: column for option, column in {"price": price, "cost": cost}.items() if column}


def _upright(rows: Chunk) -> Chunk:
    """Papers print a price table on its side: the items in the header, above a row such as "Profit"."""
    corner, *items = rows.cells.columns
    if (
        rows.cells.height > _MOST_SIDEWAYS
        or headers.candidates(rows.cells.columns, _PRICE)
        or not headers.candidates([corner], (*headers.ITEM, _BLANK))
    ):
        return rows
    names = as_text(rows, corner).fill_null("").to_list()
    if not headers.candidates(names, _PRICE):
        return rows
    schema = dict.fromkeys(headers.distinct_names(["item", *names]), pl.String)
    cells = pl.DataFrame([(item, *as_text(rows, item)) for item in items], schema=schema, orient="row")
    return Chunk(rows.source, cells, lambda row: f"column {row + 2}")


def _open(option: str, options: ReadOptions) -> Table:
    source = getattr(options, option)
    own = ReadOptions(item=options.item, price=options.price, cost=options.cost, encoding=options.encoding)
    if is_file_source(source) or is_database_url(source):
        try:
            return _open_stored(option, source, own, options)
        except InputError as error:  # its advice must name the option for this table
            parts = error.message.parts
            raise InputError(
                *(replace(part, name="prices_sheet") if _names_a_part(part) else part for part in parts)
            ) from None
    if option == "prices" and (
        isinstance(source, Mapping) or (hasattr(source, "items") and getattr(source, "ndim", 0) == 1)
    ):
        pairs = list(source.items())
        items, prices = [item for item, _ in pairs], [price for _, price in pairs]
        source = pl.DataFrame({"item": id_column(items), "price": number_column(prices)})
    if not is_frame(source):
        kinds = "a file, a table or a mapping of items to prices" if option == "prices" else "a file or a table"
        raise QueryError(Option(option), f" must be {kinds}, not {type(source).__name__}")
    return replace(open_table(source, own), source=f"the {option.removesuffix('s')} table")


def _open_stored(option: str, source: Any, own: ReadOptions, options: ReadOptions) -> Table:
    """`prices_sheet` names a workbook's sheet, or a database's table."""
    table = None if options.prices_sheet is None else str(options.prices_sheet)
    if is_database_url(source):
        from lucrum.io.tables.databases import open_database

        return open_database(source, replace(own, table=table))
    files = find_files(source)
    if len(files) > 1:
        raise QueryError(Option(option), f" must be one table, and {source} has {len(files)} files")
    if kind_of(files[0]) not in ("excel", "database") and len(options.given(("prices", "products"))) == 1:
        options.refuse(["prices_sheet"], f"{name_of(files[0])}, which is no workbook")
    return open_table(files[0], replace(own, sheet=options.prices_sheet, table=table), of_sales=False)


def _names_a_part(part: Part) -> TypeGuard[Option]:
    return isinstance(part, Option) and part.name in ("sheet", "table")


def _whole(table: Table) -> Chunk:
    chunks = [chunk for chunk in table.chunks(table.columns) if chunk.cells.height]
    if not chunks:
        raise InputError(f"{table.source}: no items below the header")

    def place(row: int) -> str:
        for chunk in chunks:
            if row < chunk.cells.height:
                break
            row -= chunk.cells.height
        return chunk.place(row)

    return Chunk(table.source, pl.concat([chunk.cells for chunk in chunks], how="vertical_relaxed"), place)


def _refuse_several_currencies(rows: Chunk, columns: list[str], price: str) -> None:
    for column in headers.candidates(columns, headers.CURRENCY):
        codes = Coded.read(rows, column).values.cast(pl.String).str.to_uppercase().drop_nulls().unique().sort()
        if len(codes) > 1:
            problem = f"{rows.source}: the prices are in {listed(codes.head(5).to_list())}, which have no sum; "
            raise InputError(
                problem, "convert them or, if that is done, name their column with ", Option("price", price.strip())
            )


def _refuse_conflicts(rows: Chunk, ids: pl.Series, values: list[pl.Series]) -> None:
    cells = pl.DataFrame({str(number): column for number, column in enumerate([ids, *values])})
    conflicts = cells.select(pl.struct(pl.all()).is_first_distinct()).to_series() & ~ids.is_first_distinct()
    if conflicts.any():
        row = conflicts.arg_true()[0]
        raise rows.error(row, f"item {str(ids[row])!r} is listed again with other values; keep one of its rows")
