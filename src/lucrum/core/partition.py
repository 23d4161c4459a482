"""Rows with what is known of each: its customer, date, group and id."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from lucrum.core.arrays import Int32s, Ints, Rows
from lucrum.core.rows import join_rows, row_chunks, slice_rows, sum_by_row, take_rows

if TYPE_CHECKING:
    import polars as pl

NO_CUSTOMER = -1
NO_DATE = 2**31 - 1  # after every date, so that the earliest of several passes over it


class Partition(NamedTuple):
    """Rows that are in one process. Each field after `rows` is None, or has a value for each row."""

    rows: Rows
    customers: Int32s | None = None  # codes into `Dataset.customer_ids`, or NO_CUSTOMER
    days: Int32s | None = None  # since 1970-01-01, or NO_DATE
    groups: Int32s | None = None  # codes into `Dataset.group_names`
    ids: "pl.DataFrame | None" = None  # a column for each part of the transaction's key

    @property
    def row_count(self) -> int:
        return len(self.rows.offsets) - 1

    def take(self, places: Ints) -> "Partition":
        """A copy of the rows at these places."""
        return self._with(take_rows(self.rows, places), places)

    def view(self, span: range) -> "Partition":
        """Neighbouring rows, not copied."""
        return self._with(slice_rows(self.rows, span), slice(span.start, span.stop))

    def _with(self, rows: Rows, places: Any) -> "Partition":
        columns: list[Any] = [None if column is None else column[places] for column in self[1:]]
        return Partition(rows, *columns)


def join_partitions(partitions: Sequence[Partition]) -> Partition:
    """One or more partitions of a data set, end to end."""
    if len(partitions) == 1:
        return partitions[0]
    rows, *arrays, ids = map(list, zip(*partitions, strict=True))
    customers, days, groups = (None if each[0] is None else np.concatenate(each) for each in arrays)
    if ids[0] is None:
        return Partition(join_rows(rows), customers, days, groups)
    import polars as pl

    return Partition(join_rows(rows), customers, days, groups, pl.concat(ids, how="vertical_relaxed"))


def group_totals(partition: Partition, group_count: int) -> Ints:
    """The transactions, lines, gains and losses of each group, as four rows."""
    assert partition.groups is not None
    totals, start = np.zeros((4, group_count), np.int64), 0
    for chunk in row_chunks(partition.rows):
        lengths = np.diff(chunk.offsets)
        gains, losses = (sum_by_row(chunk, clip(chunk.utilities, 0)) for clip in (np.maximum, np.minimum))
        for total, values in zip(totals, (np.ones_like(lengths), lengths, gains, -losses), strict=True):
            np.add.at(total, partition.groups[start : start + len(lengths)], values)
        start += len(lengths)
    return totals


def of_groups(partition: Partition, span: range, keep_groups: bool = True) -> Partition:
    """The rows of the groups with these codes, by ascending group."""
    assert partition.groups is not None
    places = np.flatnonzero((partition.groups >= span.start) & (partition.groups < span.stop))
    chosen = partition.take(places[np.argsort(partition.groups[places], kind="stable")])
    return chosen if keep_groups else chosen._replace(groups=None)
