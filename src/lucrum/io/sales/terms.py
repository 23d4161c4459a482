"""Making transactions of runs of lines: giving them the data set's codes, and joining those with the same key."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from lucrum.core.amounts import narrowed
from lucrum.core.arrays import Int32s, Int64s, Ints, Rows, offsets_of
from lucrum.core.numbering import Numbering
from lucrum.core.partition import NO_CUSTOMER, NO_DATE, Partition
from lucrum.core.rows import merge_repeats
from lucrum.io.sales.coded import Coded, join_ids
from lucrum.io.sales.lines import Batch, Runs
from lucrum.io.values.cells import distinct
from lucrum.jit.decorators import kernel


class Terms(NamedTuple):
    """What all partitions of a data set share."""

    items: Coded  # each way to write an item, once, and its code in the catalog
    item_count: int
    decimals: int
    customers: pl.Series | None
    has_dates: bool
    groups: pl.Series | None  # a null comes last
    keys: tuple[str, ...]  # the headers of the transactions' ids
    joins: bool  # whether runs with the same id are one transaction

    def conform(self, batch: Batch) -> Partition:
        """A batch in these terms, with a row for each run. A row may hold an item several times."""
        heads, (items, utilities) = self._heads(batch.runs), self._lines(batch)
        return heads._replace(rows=Rows(heads.rows.offsets.astype(np.int64), items, utilities))

    def join(self, parts: Sequence[Partition]) -> Partition:
        """The transactions of any number of conformed batches, in order of first appearance."""
        return self._join(parts, (part.rows[1:] for part in parts))

    def drain(self, batches: list[Batch]) -> Partition:
        """Like `join`, but each batch is conformed and given up in turn, so that its memory can hold the rows."""
        return self._join(
            [self._heads(batch.runs) for batch in batches], (self._lines(batches.pop(0)) for _ in range(len(batches)))
        )

    def _heads(self, runs: Runs) -> Partition:
        """A row for each run, of which only the offsets are filled in."""
        count, customers, days, groups, ids = len(runs.lengths), None, None, None, None
        if self.customers is not None:
            customers = np.full(count, NO_CUSTOMER, np.int32)
            if runs.customers:
                customers = runs.customers.places_in(self.customers, NO_CUSTOMER)[runs.customers.codes]
        if self.has_dates:
            days = np.full(count, NO_DATE, np.int32) if runs.days is None else runs.days
        if self.groups is not None and runs.groups:
            groups = runs.groups.places_in(self.groups, len(self.groups) - 1)[runs.groups.codes]
        if self.keys and runs.keys is not None:
            ids = pl.DataFrame(dict(zip(self.keys, runs.keys, strict=True)))
        rows = Rows(narrowed(offsets_of(runs.lengths)), self.items.codes[:0], np.empty(0, np.int32))
        return Partition(rows, customers, days, groups, ids)

    def _lines(self, batch: Batch) -> tuple[Ints, Ints]:
        """The code and the utility of each line."""
        items = self.items.codes[batch.items.places_in(self.items.values)].take(batch.items.codes)
        units = batch.amounts.at(self.decimals)
        return items, narrowed((units.cast(pl.Int64) if units.dtype == pl.Int128 else units).to_numpy())

    def _join(self, heads: Sequence[Partition], lines: Iterable[tuple[Ints, Ints]]) -> Partition:
        """Runs with the same id and group become one row, which has their least customer and their earliest date."""
        if not heads:
            nothing = Coded(pl.Series(dtype=pl.Int64), np.empty(0, np.int64))
            empty = self._heads(
                Runs(nothing.codes, pl.DataFrame(dict.fromkeys(self.keys, nothing.values)), groups=nothing)
            )
            return empty._replace(rows=empty.rows._replace(offsets=np.zeros(1, np.int64)))
        edges = offsets_of(np.array([part.row_count for part in heads]))
        owners = _number_keys(list(map(_key, heads))) if self.joins else [np.arange(*ends) for ends in pairwise(edges)]
        count = max(int(numbers.max()) for numbers in owners) + 1
        rows = merge_repeats(_placed([part.rows for part in heads], lines, owners, count), self.item_count)
        # Without its sign, NO_CUSTOMER is greater than any customer, as NO_DATE is later than any date.
        customers = _least([part.customers for part in heads], owners, count, np.uint32)
        days = _least([part.days for part in heads], owners, count, np.int32)
        groups = _least([part.groups for part in heads], owners, count, np.int32)
        return Partition(rows, customers, days, groups, _first_ids(heads, owners) if self.keys else None)


def _key(runs: Partition) -> pl.DataFrame:
    assert runs.ids is not None
    return runs.ids if runs.groups is None else runs.ids.with_columns(pl.Series("\0group", runs.groups))


def _first_ids(heads: Sequence[Partition], owners: Sequence[Ints]) -> pl.DataFrame:
    """The id of each transaction, from its first run: one whose number is the greatest so far."""
    ids, greatest = [], np.array([-1])
    for runs, numbers in zip(heads, owners, strict=True):
        assert runs.ids is not None
        greatest = np.maximum.accumulate(np.concatenate([greatest[-1:], numbers]))
        ids.append(runs.ids.filter(np.diff(greatest) > 0))
    return pl.concat(ids, how="vertical_relaxed", rechunk=True)


def _least(columns: Sequence[Any], owners: Sequence[Ints], count: int, kind: type[np.integer]) -> Int32s | None:
    """The least value among the runs of each transaction, when compared as numbers of this kind."""
    if columns[0] is None:
        return None
    least = np.full(count, np.iinfo(kind).max, kind)
    for column, numbers in zip(columns, owners, strict=True):
        np.minimum.at(least, numbers, column.view(kind))
    return least.view(np.int32)


def _placed(heads: Sequence[Rows], lines: Iterable[tuple[Ints, Ints]], owners: Sequence[Ints], count: int) -> Rows:
    """The lines of all runs, each in the row of its owner.

    The arrays grow only as far as they are filled: little by little, where the lines of an order stand together.
    """
    offsets = np.zeros(count + 1, np.int64)
    for runs, numbers in zip(heads, owners, strict=True):
        np.add.at(offsets[1:], numbers, np.diff(runs.offsets).astype(np.int64))
    # Each row's cursor ends where the next row starts, so the offsets are the cursors, one place further on.
    offsets[1:] = np.cumsum(offsets[:-1])
    items, utilities = heads[0].items[:0].copy(), np.empty(0, np.int32)
    for runs, numbers, (codes, units) in zip(heads, owners, lines, strict=True):
        places = np.empty(len(codes), np.int64)
        _place_runs(numbers.astype(np.int64), runs.offsets.astype(np.int64), offsets[1:], places)
        utilities = utilities.astype(np.promote_types(utilities.dtype, units.dtype), copy=False)
        end = max(len(items), int(places.max(initial=-1)) + 1)
        for array, values in ((items, codes), (utilities, units)):
            array.resize(end, refcheck=False)
            array[places] = values
    return Rows(offsets, items, utilities)


@kernel
def _place_runs(owners: Int64s, offsets: Int64s, cursors: Int64s, places: Int64s) -> None:
    """Find the place of each line: the next free one in its transaction, which `cursors` holds."""
    for run in range(len(owners)):
        shift = cursors[owners[run]] - offsets[run]
        for line in range(offsets[run], offsets[run + 1]):
            places[line] = line + shift
        cursors[owners[run]] = offsets[run + 1] + shift


def _number_keys(frames: Sequence[pl.DataFrame]) -> list[Ints]:
    """Number the different keys in order of first appearance."""
    if all(frame.width == 1 and frame.dtypes[0].is_integer() for frame in frames):
        numbering = Numbering()
        return [numbering.add(frame.to_series().to_numpy()) for frame in frames]
    ends = np.cumsum([frame.height for frame in frames])[:-1]
    if frames[0].width == 1:
        return np.split(distinct(join_ids(frame.to_series() for frame in frames))[1].astype(np.int32), ends)
    keys = pl.DataFrame({column: join_ids(frame[column] for frame in frames) for column in frames[0].columns}).lazy()
    numbered = keys.unique(maintain_order=True).with_row_index("\0number")
    joined = keys.join(numbered, on=frames[0].columns, how="left", maintain_order="left")
    return np.split(joined.select("\0number").collect().to_series().to_numpy(), ends)
