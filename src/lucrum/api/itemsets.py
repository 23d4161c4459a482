"""The answer to a query."""

import operator
import os
from collections.abc import Iterator
from decimal import Decimal
from typing import TYPE_CHECKING, NamedTuple

import polars as pl

from lucrum.api.writing import write_result
from lucrum.core.arrays import ItemsetArrays
from lucrum.core.dataset import amount
from lucrum.core.extras import require_extra
from lucrum.core.query import Query
from lucrum.core.result import Result
from lucrum.display.sentences import summary
from lucrum.display.terminal import table_text
from lucrum.errors import QueryError
from lucrum.io.writers.columns import in_chunks, itemset_frame, part_of

if TYPE_CHECKING:
    import pandas as pd

_REPR_ROWS = 10
_ARROW_DIGITS = 18  # the widest decimal that Arrow can still multiply or divide by an int64


class Itemset(NamedTuple):
    """One row of `Itemsets`."""

    items: tuple[int | str, ...]
    utility: int | Decimal
    support: int
    length: int
    share: float | None  # None if the data has no gains
    labels: tuple[str, ...] | None = None


class Itemsets:
    """What `mine` gives: itemsets by falling utility, then shorter first, then by their ids."""

    def __init__(self, result: Result) -> None:
        self.result = result

    @property
    def query(self) -> Query:
        """What was asked."""
        return self.result.query

    @property
    def threshold(self) -> int | Decimal | None:
        """The least utility that `min_utility` or `min_share` lets through; None if neither was given."""
        units = self.result.threshold
        return None if units is None else amount(units, self.result.dataset.decimals)

    @property
    def algorithm(self) -> str:
        """The algorithm that ran, which is never "auto"."""
        return self.result.algorithm

    def __len__(self) -> int:
        return len(self.result.found.utilities)

    def __iter__(self) -> Iterator[Itemset]:
        for frame in in_chunks(self.result.found, self._frame, threads=1):
            yield from _rows(frame)

    def __getitem__(self, position: int) -> Itemset:
        start = range(len(self))[operator.index(position)]
        return next(_rows(self._frame(part_of(self.result.found, start, start + 1))))

    def __repr__(self) -> str:
        return f"Itemsets: {self.summary()}\n{''.join(table_text(self.result, _REPR_ROWS))}".rstrip("\n")

    def _repr_html_(self) -> str:
        from lucrum.display.report.notebook import notebook_html

        return notebook_html(self.result)

    def summary(self) -> str:
        """One line on what was asked and found, how the data was read, and what to try if nothing was found."""
        return summary(self.result)

    def to_polars(self) -> pl.DataFrame:
        """The columns `items`, `utility`, `support`, `length` and `share`, and `labels` if the data has labels.

        Utilities are exact: Int64, or Decimal where the data has decimal places.
        """
        return pl.concat(in_chunks(self.result.found, self._frame))

    def to_pandas(self) -> "pd.DataFrame":
        """The columns of `to_polars`. Lists and decimals are backed by Arrow, and the others by NumPy."""
        require_extra("pandas", "to_pandas()")
        frame, dataset = self.to_polars(), self.result.dataset
        if 0 < dataset.decimals <= _ARROW_DIGITS and dataset.gains + dataset.losses < 10**_ARROW_DIGITS:
            frame = frame.cast({"utility": pl.Decimal(_ARROW_DIGITS, dataset.decimals)})
        plain = {name: kind.to_python() for name, kind in frame.schema.items() if kind in (pl.Int64, pl.Float64)}
        return frame.to_pandas(use_pyarrow_extension_array=True).astype(plain)

    def write(self, path: str | os.PathLike[str], format: str | None = None) -> None:
        """Save as "table", "spmf", "csv", "jsonl", "parquet", "xlsx" or "html"; by default as the path's ending says.

        An existing file is replaced only once the new one is complete, and never if the data was read from it.
        """
        write_result(self.result, path, format)

    def explain(self, top: int | None = None) -> pl.DataFrame:
        """The columns of `to_polars` for all itemsets or the first `top`, and three more.

        `parts` lists each item's part of the utility, in the order of `items`. `lift` is the support divided by what
        it would be if the items were independent. It is infinite past 1e308, where `log10_lift` still holds.
        """
        from lucrum.measures.explain import explain

        if top is not None and top < 1:
            raise QueryError(f"`top` must be at least 1, not {top}")
        return explain(part_of(self.result.found, 0, top or len(self)), self.result.dataset)

    def _frame(self, found: ItemsetArrays) -> pl.DataFrame:
        return itemset_frame(found, self.result.dataset)


def _rows(frame: pl.DataFrame) -> Iterator[Itemset]:
    for items, utility, support, length, share, *labels in frame.iter_rows():
        yield Itemset(tuple(items), utility, support, length, share, *map(tuple, labels))
