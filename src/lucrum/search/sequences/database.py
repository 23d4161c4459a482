"""From transactions with a customer and a day to sequences of events."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from lucrum.core.amounts import gains_and_losses
from lucrum.core.arrays import Int64s, Ints, Rows, offsets_of
from lucrum.core.dataset import Dataset
from lucrum.core.partition import NO_CUSTOMER, NO_DATE, Partition
from lucrum.core.rows import keep_cells, merge_repeats, sum_by_row, take_rows


class Sequences(NamedTuple):
    """Sequence `s` is the rows `starts[s]:starts[s + 1]` of `events`. No event is empty."""

    starts: Int64s
    events: Rows


class Coverage(NamedTuple):
    """What the sequences hold of the data, and what they leave out."""

    sequences: int
    gains: int
    losses: int  # as a positive number
    without_customer: int  # transactions
    without_date: int  # transactions that do have a customer
    most_events: int  # of one sequence

    @staticmethod
    def together(each: Iterable["Coverage"]) -> "Coverage":
        *sums, most_events = zip(*each, strict=True)
        return Coverage._make([*map(sum, sums), max(most_events)])


def sequences_of(partition: Partition, item_count: int, excluded: Int64s) -> tuple[Sequences, Coverage]:
    """A sequence for each customer, with an event for each day. The coverage counts the excluded items too."""
    rows, customers, days = partition.rows, partition.customers, partition.days
    assert customers is not None
    assert days is not None
    known, dated = customers != NO_CUSTOMER, days != NO_DATE
    places = np.flatnonzero(known & dated & (np.diff(rows.offsets) > 0))
    visits = (customers[places].astype(np.int64) << 32) + days[places]
    if len(places) < partition.row_count or np.any(np.diff(visits) <= 0):
        order = np.argsort(visits)
        rows, places, firsts = take_rows(rows, places[order]), places[order], _run_starts(visits[order])
        rows, places = merge_repeats(rows._replace(offsets=rows.offsets[firsts]), item_count), places[firsts[:-1]]
    starts = _run_starts(customers[places])
    anonymous, undated = int(np.count_nonzero(~known)), int(np.count_nonzero(known & ~dated))
    most_events = int(np.diff(starts).max(initial=0))
    coverage = Coverage(len(starts) - 1, *gains_and_losses(rows.utilities), anonymous, undated, most_events)
    return without_items(Sequences(starts, rows), excluded) if len(excluded) else Sequences(starts, rows), coverage


def customers_and_total(dataset: Dataset) -> tuple[int, int]:
    """How many customers have a sequence, and the utility of all those. A customer may be in several partitions."""
    customers, totals = zip(*dataset.map_partitions(_customers_and_total), strict=True)
    return len(np.unique(np.concatenate(customers))), sum(totals)


def _customers_and_total(partition: Partition) -> tuple[Ints, int]:
    assert partition.customers is not None
    lengths = np.diff(partition.rows.offsets)
    placed = (partition.customers != NO_CUSTOMER) & (partition.days != NO_DATE) & (lengths > 0)
    return np.unique(partition.customers[placed]), int(partition.rows.utilities[placed.repeat(lengths)].sum())


def _run_starts(values: Ints) -> Ints:
    """Where each run of equal values starts, and where the last one ends."""
    changes = np.ones(len(values) + 1, np.bool_)
    changes[1:-1] = values[1:] != values[:-1]
    return np.flatnonzero(changes)


def without_items(sequences: Sequences, excluded: Ints) -> Sequences:
    """The sequences without these items, and without the events and sequences that had no others."""
    kept = ~np.isin(sequences.events.items, excluded)
    starts = offsets_of(sum_by_row(sequences.events, kept) > 0)[sequences.starts]
    return Sequences(np.unique(starts), keep_cells(sequences.events, kept))
