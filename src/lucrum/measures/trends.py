"""How itemsets do over time."""

import math
from functools import partial
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from lucrum.core.arrays import Ints, ItemsetArrays
from lucrum.core.dataset import Dataset
from lucrum.core.partition import NO_DATE, Partition
from lucrum.io.sales.periods import period_names
from lucrum.machine import all_cores
from lucrum.measures.chance import RISK, added, count_data
from lucrum.measures.measuring import Evidence, numbered
from lucrum.measures.steps import ONE_THREAD

_MOST_DAYS = {"day": 28, "week": 119, "month": 913, "quarter": 2740, "year": math.inf}  # more periods would be noise


class Trend(NamedTuple):
    """From the first period with a date to the last, empty ones included."""

    period: str
    names: list[str]
    transactions: Ints  # by period
    supports: Ints  # [itemset, period]
    utilities: Ints  # [itemset, period], in the data's units


def trend(found: ItemsetArrays, dataset: Dataset, period: str | None = None) -> Trend | None:
    """Each itemset by period, or None without dates. By default the period suits the span of the dates."""
    if dataset.days is None or not len(known := np.concatenate([*dataset.map_partitions(_first_and_last_day)])):
        return None
    days = np.arange(min(known), max(known) + 1, dtype=np.int32)
    period = period or next(name for name, most in _MOST_DAYS.items() if len(days) <= most)
    names = period_names(days, period)
    is_first = names.is_first_distinct()
    label = partial(_periods, starts=days[is_first.to_numpy()])
    count = int(is_first.sum())
    (transactions,) = added(dataset.map_partitions(partial(_count_rows, label=label, count=count)))

    codes, lists = numbered(found.offsets, found.items)
    evidence = Evidence(dataset, count_data(dataset), codes, ONE_THREAD._replace(threads=all_cores()), label)
    entries, totals = evidence.by_label(lists), np.zeros((len(lists.offsets) - 1, count, 2), np.int64)
    np.add.at(totals, (entries[:, 0], entries[:, 1]), entries[:, 2:])
    return Trend(period, names.filter(is_first).to_list(), transactions, totals[..., 0], totals[..., 1])


def drifts(supports: Ints, transactions: Ints) -> Ints:
    """For `supports[itemset, period]`: how clearly its share of the transactions rises (above 1) or falls (below -1).

    This is Cochran and Armitage's test for trend, with the risk shared among the itemsets.
    """
    times = np.arange(len(transactions)) - np.average(np.arange(len(transactions)), weights=transactions)
    shares = supports.sum(axis=1) / transactions.sum()
    spread = np.sqrt(shares * (1 - shares) * (transactions * times**2).sum())
    clear = -NormalDist().inv_cdf(RISK / 2 / max(len(supports), 1))
    return supports @ times / np.where(spread > 0, spread * clear, np.inf)


def _first_and_last_day(partition: Partition) -> Ints:
    assert partition.days is not None
    days = partition.days[partition.days != NO_DATE]
    return np.array([days.min(), days.max()]) if len(days) else days


def _periods(partition: Partition, starts: Ints) -> Ints:
    assert partition.days is not None
    return np.where(partition.days == NO_DATE, -1, np.searchsorted(starts, partition.days, side="right") - 1)


def _count_rows(partition: Partition, label: partial[Ints], count: int) -> tuple[Ints]:
    return (np.bincount(label(partition) + 1, minlength=count + 1)[1:],)
