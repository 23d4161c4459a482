"""Grouping transactions by the day, week, month, quarter or year of their dates."""

from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from lucrum.core.arrays import Int32s, Int64s
from lucrum.core.dataset import Dataset
from lucrum.core.partition import NO_DATE, Partition

_PERIODS = {  # each one's length and name, as Polars spells them
    "day": ("1d", "%Y-%m-%d"),
    "week": ("1w", "%G-W%V"),
    "month": ("1mo", "%Y-%m"),
    "quarter": ("1q", "%Y-Q%q"),
    "year": ("1y", "%Y"),
}
_DAY_BITS = 32


def by_period(dataset: Dataset, period: str) -> Dataset:
    """The data with a group for each period that occurs. Groups that it has already are split, as in "France, 2011"."""
    length = _PERIODS[period][0]
    keys = np.unique(np.concatenate(list(dataset.map_partitions(partial(_different_keys, length=length)))))
    names = period_names((keys % 2**_DAY_BITS - 2 ** (_DAY_BITS - 1)).astype(np.int32), period)
    if dataset.group_names is not None:
        groups = dataset.group_names.gather(keys >> _DAY_BITS).cast(pl.String)
        names = groups.fill_null("(empty)") + ", " + names.fill_null("(no date)")
    origin = replace(dataset.origin, columns={**dataset.origin.columns, "period": period})
    return dataset.transform(partial(_regrouped, length=length, keys=keys), group_names=names, origin=origin)


def period_names(days: Int32s, period: str) -> pl.Series:
    """The period of each day, such as 2011-W13; null for NO_DATE."""
    return dates_of(days).dt.strftime(_PERIODS[period][1])


def dates_of(days: Int32s) -> pl.Series:
    """Days since 1970 as dates, with a null for NO_DATE."""
    numbers = pl.Series(days)
    return numbers.set(numbers == NO_DATE, None).cast(pl.Date)


def _keys(partition: Partition, length: str) -> Int64s:
    """For each row, a number that ascends with its group and then with the first day of its period."""
    assert partition.days is not None
    starts = dates_of(partition.days).dt.truncate(length).to_physical().fill_null(NO_DATE)
    keys: Int64s = starts.to_numpy().astype(np.int64) + 2 ** (_DAY_BITS - 1)
    return keys if partition.groups is None else keys + (partition.groups.astype(np.int64) << _DAY_BITS)


def _different_keys(partition: Partition, length: str) -> Int64s:
    return np.unique(_keys(partition, length))


def _regrouped(partition: Partition, length: str, keys: Int64s) -> Partition:
    return partition._replace(groups=np.searchsorted(keys, _keys(partition, length)).astype(np.int32))
