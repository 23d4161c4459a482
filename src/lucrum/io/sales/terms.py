"""Making transactions of runs of lines: giving them the data set's codes, and joining those with the same key."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from lucrum.core.amounts import narrowed
from lucrum.core.arrays import Int32s, Int64s, Ints, Rows, offsets_of
from lucrum.core.partition import NO_CUSTOMER, NO_DATE, Partition, join_partitions
from lucrum.core.rows import merge_repeats
from lucrum.io.sales.coded import Coded, join_ids
from lucrum.io.sales.lines import Batch, Runs
from lucrum.io.values.numbers import Amounts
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
        runs, count = batch.runs, len(batch.runs.lengths)
        items = self.items.codes[batch.items.places_in(self.items.values)][batch.items.codes]
        utilities = narrowed(batch.amounts.at(self.decimals).cast(pl.Int64).to_numpy(writable=True))
        customers = days = groups = ids = None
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
        return Partition(Rows(offsets_of(runs.lengths), items, utilities), customers, days, groups, ids)

    def join(self, parts: Sequence[Partition]) -> Partition:
        """The transactions of any number of partitions of runs, in order of first appearance."""
        if not parts:
            nothing = Coded(pl.Series(dtype=pl.Int64), np.empty(0, np.int64))
            runs = Runs(nothing.codes, pl.DataFrame(dict.fromkeys(self.keys, nothing.values)), groups=nothing)
            return self.conform(Batch(runs, nothing, Amounts(nothing.values, 0)))
        whole = _join_by_key(parts) if self.joins else join_partitions(parts)
        return whole._replace(rows=merge_repeats(whole.rows, self.item_count))


def _join_by_key(parts: Sequence[Partition]) -> Partition:
    """Runs with the same id and group become one row, which has their least customer and their earliest date."""
    keys = [part.ids for part in parts if part.ids is not None]
    owners = _number_keys(
        [
            ids if part.groups is None else ids.with_columns(pl.Series("\0group", part.groups))
            for ids, part in zip(keys, parts, strict=True)
        ]
    )
    firsts, count = [], 0
    for numbers in owners:  # a number is new where it is the greatest so far
        greatest = np.maximum.accumulate(np.concatenate([[count - 1], numbers]))
        firsts.append(np.flatnonzero(np.diff(greatest)))
        count = int(greatest[-1]) + 1
    ids = pl.DataFrame(
        {
            name: join_ids(each[name].gather(own) for each, own in zip(keys, firsts, strict=True)).shrink_dtype()
            for name in keys[0].columns
        }
    )
    # Without its sign, NO_CUSTOMER is greater than any customer, as NO_DATE is later than any date.
    customers = _least([part.customers for part in parts], owners, count, np.uint32)
    days = _least([part.days for part in parts], owners, count, np.int32)
    groups = _least([part.groups for part in parts], owners, count, np.int32)
    return Partition(_placed([part.rows for part in parts], owners, count), customers, days, groups, ids)


def _least(columns: Sequence[Any], owners: Sequence[Ints], count: int, kind: type[np.integer]) -> Int32s | None:
    """The least value among the runs of each transaction, when compared as numbers of this kind."""
    if columns[0] is None:
        return None
    least = np.full(count, np.iinfo(kind).max, kind)
    for column, numbers in zip(columns, owners, strict=True):
        np.minimum.at(least, numbers, column.view(kind))
    return least.view(np.int32)


def _placed(parts: Sequence[Rows], owners: Sequence[Ints], count: int) -> Rows:
    """The lines of all runs, each in the row of its owner."""
    lengths = np.zeros(count, np.int64)
    for runs, numbers in zip(parts, owners, strict=True):
        np.add.at(lengths, numbers, np.diff(runs.offsets))
    offsets, kind = offsets_of(lengths), np.result_type(*{runs.utilities.dtype for runs in parts})
    rows = Rows(offsets, np.empty(offsets[-1], parts[0].items.dtype), np.empty(offsets[-1], kind))
    cursors = offsets[:-1].copy()
    for runs, numbers in zip(parts, owners, strict=True):
        places = np.empty(len(runs.items), np.int64)
        _place_runs(numbers.astype(np.int64), runs.offsets, cursors, places)
        rows.items[places], rows.utilities[places] = runs.items, runs.utilities
    return rows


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
    runs = offsets_of(np.array([frame.height for frame in frames], np.int64))
    if all(frame.width == 1 and frame.dtypes[0].is_integer() for frame in frames):
        columns = [frame.to_series().to_numpy() for frame in frames]
        least = min((int(column.min()) for column in columns if len(column)), default=0)
        span = max((int(column.max()) for column in columns if len(column)), default=0) - least + 1
        if span <= 2 * runs[-1] + 1:
            return list(_number_close_keys(columns, least, span))
    keys = pl.DataFrame({column: join_ids(frame[column] for frame in frames) for column in frames[0].columns}).lazy()
    numbered = keys.unique(maintain_order=True).with_row_index("\0number")
    joined = keys.join(numbered, on=frames[0].columns, how="left", maintain_order="left")
    return np.split(joined.select("\0number").collect().to_series().to_numpy(), runs[1:-1])


def _number_close_keys(columns: Sequence[Ints], least: int, span: int) -> Iterator[Ints]:
    """Serial numbers need no hashing. That counts most in shuffled lines, where each line is a run."""
    numbers: Ints = np.full(span, -1, np.int32 if span < 2**31 else np.int64)
    count = 0
    for column in columns:
        above = column.astype(np.int64) - least
        new = pl.Series(above[numbers[above] < 0]).unique(maintain_order=True).to_numpy()
        numbers[new] = np.arange(count, count + len(new))
        count += len(new)
        yield numbers[above]
