"""Columns as flat arrays of codes and integers: what every verb gives, and every writer takes.

A column of lists is laid out as in Arrow, with one array of offsets for each level of nesting:

    rows     [[1, 4], [3]]   [[2]]
    offsets  (0 2 3)   (0 2 3 4)
    values   1 4 3 2
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lucrum.core.arrays import Int64s, Ints, ItemsetArrays, offsets_of
from lucrum.core.catalog import Catalog
from lucrum.core.dataset import Dataset

if TYPE_CHECKING:
    import polars as pl

Kind = Literal["number", "fraction", "amount", "exact", "id", "label", "group"]
"""What values stand for.

A number is an int64, or a float with NaN for null. A fraction is a float that is shown as a percentage. An amount is an
integer in units of the last decimal place. Ids and labels are codes of the catalog, and groups of the group names.
An exact value is an amount that is written as text with only one reading: 1.2340, as 1.234 may be a thousand.
"""

Selection = range | Ints
"""Rows: a range with a step of 1, which is taken without copying, or their positions."""


class Column(NamedTuple):
    """Values of one kind, perhaps in lists."""

    values: NDArray[Any]
    kind: Kind = "number"
    offsets: tuple[Int64s, ...] = ()  # from 0, the outermost level first

    @property
    def row_count(self) -> int:
        return len(self.offsets[0]) - 1 if self.offsets else len(self.values)

    @property
    def row_offsets(self) -> Int64s:
        """Where the values of each row start, and where the last ones end."""
        starts = self.offsets[0] if self.offsets else np.arange(len(self.values) + 1)
        for inner in self.offsets[1:]:
            starts = inner[starts]
        return starts

    def take(self, rows: Selection) -> "Column":
        levels = []
        for offsets in self.offsets:
            if isinstance(rows, range):
                own = offsets[rows.start : rows.stop + 1]
                levels.append(own - own[0])
                rows = range(own[0], own[-1])
            else:
                lengths = offsets[rows + 1] - offsets[rows]
                levels.append(offsets_of(lengths))
                rows = np.repeat(offsets[rows] - levels[-1][:-1], lengths) + np.arange(levels[-1][-1])
        values = self.values[rows.start : rows.stop] if isinstance(rows, range) else self.values[rows]
        return Column(values, self.kind, tuple(levels))


Derived = Callable[["FlatTable"], Column]
"""A column that is worked out from the others, a chunk at a time, and so takes no memory. It must be picklable."""


@dataclass(frozen=True, eq=False)
class FlatTable:
    """Named columns, and what it takes to turn them into names and money. The first column is not derived."""

    columns: Mapping[str, Column | Derived]
    catalog: Catalog
    decimals: int
    group_names: "pl.Series | None" = None

    def __len__(self) -> int:
        return self.first.row_count

    def __contains__(self, name: str) -> bool:
        return name in self.columns

    def __getitem__(self, name: str) -> Column:
        column = self.columns[name]
        return column if isinstance(column, Column) else column(self)

    @property
    def first(self) -> Column:
        return self[next(iter(self.columns))]

    def take(self, rows: Selection) -> "FlatTable":
        taken = {name: each.take(rows) if isinstance(each, Column) else each for name, each in self.columns.items()}
        return replace(self, columns=taken)

    def head(self, count: int) -> "FlatTable":
        return self.take(range(min(count, len(self))))

    def with_columns(self, **columns: Column | Derived) -> "FlatTable":
        """A new name goes last, and a known one keeps its place."""
        return replace(self, columns={**self.columns, **columns})

    def itemsets(self) -> ItemsetArrays:
        """The columns items, utility and support as arrays."""
        items = self["items"]
        return ItemsetArrays(items.offsets[0], items.values, self["utility"].values, self["support"].values)


def utility_table(name: str, items: Column, utilities: Int64s, supports: Int64s, dataset: Dataset) -> FlatTable:
    """The ids under `name`, then utility, support, length and share, and labels if the data has any."""
    columns: dict[str, Column | Derived] = {
        name: items,
        "utility": Column(utilities, "amount"),
        "support": Column(supports),
        "length": partial(_lengths, name),
        "share": partial(_shares, dataset.gains),
    }
    if dataset.catalog.has_labels:
        columns["labels"] = partial(_labels, name)
    return FlatTable(columns, dataset.catalog, dataset.decimals)


def itemset_table(found: ItemsetArrays, dataset: Dataset) -> FlatTable:
    """The columns of `mine`."""
    return utility_table("items", Column(found.items, "id", (found.offsets,)), found.utilities, found.supports, dataset)


def stack_groups(tables: Sequence[FlatTable], group_names: "pl.Series") -> FlatTable:
    """One table for each group, end to end, after a first column `group`. They have the same columns and catalog."""
    groups = Column(np.repeat(np.arange(len(tables), dtype=np.int32), list(map(len, tables))), "group")
    columns = {name: concatenate([table[name] for table in tables]) for name in tables[0].columns}
    return replace(tables[0], columns={"group": groups, **columns}, group_names=group_names)


def split_groups(table: FlatTable, dataset: Dataset) -> Iterator[tuple[Ints, Dataset]]:
    """The positions of each group's rows in a table, with that group's data. Groups without rows are left out."""
    if "group" not in table or not len(table):
        yield np.arange(len(table)), dataset
        return
    order = np.argsort(table["group"].values, kind="stable")
    ends = pairwise(offsets_of(np.bincount(table["group"].values)))
    for (start, end), (_, group) in zip(ends, dataset.by_group(), strict=False):
        if start < end:
            yield order[start:end], group


def with_measured(
    table: FlatTable, dataset: Dataset, measure: Callable[[FlatTable, Dataset], Mapping[str, Column]]
) -> FlatTable:
    """The table with the columns that `measure` gives for its rows, each on the data of its own group."""
    if "group" not in table:
        return table.with_columns(**measure(table, dataset))
    groups = [(rows, measure(table.take(rows), group)) for rows, group in split_groups(table, dataset)]
    back = np.argsort(np.concatenate([rows for rows, _ in groups]))
    return table.with_columns(
        **{name: concatenate([own[name] for _, own in groups]).take(back) for name in groups[0][1]}
    )


def concatenate(columns: list[Column]) -> Column:
    """Columns of one kind, end to end."""
    levels = zip(*(column.offsets for column in columns), strict=True)
    offsets = tuple(offsets_of(np.concatenate([own[1:] - own[:-1] for own in level])) for level in levels)
    return Column(np.concatenate([column.values for column in columns]), columns[0].kind, offsets)


def _lengths(name: str, table: FlatTable) -> Column:
    starts = table[name].row_offsets
    return Column(starts[1:] - starts[:-1])


def _shares(gains: int, table: FlatTable) -> Column:
    return Column(table["utility"].values / (gains or np.nan), "fraction")


def _labels(name: str, table: FlatTable) -> Column:
    return table[name]._replace(kind="label")
