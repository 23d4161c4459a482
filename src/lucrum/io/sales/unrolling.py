"""SPMF text and baskets have no columns. To use those of `products`, they are read again as sales lines."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from lucrum.core.dataset import Dataset, join_origins
from lucrum.core.rows import row_chunks
from lucrum.io.options import WITH_PRODUCTS, ReadOptions
from lucrum.io.sales.assembly import read_sales
from lucrum.io.tables.table import Chunk, Table
from lucrum.io.values.numbers import Amounts


def with_products(dataset: Dataset, options: ReadOptions) -> Dataset:
    """The data with `products`, and the options that use it. Expressions see `transaction`, `item` and `utility`."""
    origin, names = dataset.origin, {"item": dataset.catalog.ids}
    if dataset.catalog.labels is not None:
        names["label"] = dataset.catalog.labels

    def chunks(_columns: Sequence[str]) -> Iterator[Chunk]:
        first = 1
        for offsets, items, units in (rows for part in dataset.chunks() for rows in row_chunks(part.rows)):
            numbers = pl.Series("transaction", np.repeat(np.arange(first, first + len(offsets) - 1), np.diff(offsets)))
            utilities = Amounts(pl.Series(units), dataset.decimals).to_decimal().alias("utility")
            cells = pl.DataFrame(names)[items].with_columns(numbers, utilities)
            yield Chunk(origin.name, cells, partial(_place, numbers))
            first += len(offsets) - 1

    table = Table(origin.name, ["transaction", *names, "utility"], chunks, verbatim=True)
    own = ReadOptions(encoding=options.encoding, **{name: getattr(options, name) for name in WITH_PRODUCTS})
    joined = read_sales([table], origin.name, own, None)
    return replace(joined, origin=join_origins([joined.origin, origin]))


def _place(numbers: pl.Series, row: int) -> str:
    return f"transaction {numbers[row]}"
