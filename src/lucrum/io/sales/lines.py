"""Sales lines between the two stages of reading: out of their source, and not yet a data set."""

import mmap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

import numpy as np
import polars as pl

from lucrum.core.arrays import Int32s, Ints
from lucrum.core.dataset import Origin, join_origins
from lucrum.core.text import counted, number
from lucrum.errors import InputError
from lucrum.io.sales.coded import Coded, join_ids
from lucrum.io.values.numbers import Amounts

_FEWEST_LINES_APART = 2**15


class Runs(NamedTuple):
    """Stretches of neighbouring lines that agree in their transaction, customer, date and group.

    Each field has a value for each run. Where ids are integers here and text elsewhere, an integer stands for its text.
    """

    lengths: Ints
    keys: pl.DataFrame | None = None
    customers: Coded | None = None
    days: Int32s | None = None
    groups: Coded | None = None


class Batch(NamedTuple):
    """The lines of one chunk, in a few bytes each."""

    runs: Runs
    items: Coded
    amounts: Amounts

    def set_apart(self) -> "Batch":
        """The batch with its lines in pages of their own. An allocator would keep their memory once they are freed."""
        units = self.amounts.units
        if len(units) < _FEWEST_LINES_APART or units.dtype == pl.Int128:
            return self
        items = self.items._replace(codes=_in_own_pages(self.items.codes))
        return Batch(self.runs, items, self.amounts._replace(units=pl.Series(_in_own_pages(units.to_numpy()))))


def _in_own_pages(values: Ints) -> Ints:
    copy = np.frombuffer(mmap.mmap(-1, values.nbytes, access=mmap.ACCESS_COPY), values.dtype)
    copy[:] = values
    return copy


class Unplaced(NamedTuple):
    """Lines whose amounts belong to no item. They are refused once all of them are counted."""

    place: str  # of the first
    problem: str
    remedy: str
    lines: int
    total: int | Decimal | None  # None if their amounts cannot be worked out

    def error(self) -> InputError:
        worth = "" if self.total is None else f" worth {number(self.total)}"
        lines = f"{counted(self.lines, 'line')}{worth}{' in all' * (self.lines > 1)}"
        return InputError(f"{self.place}: {self.problem} ({lines}); ", self.remedy)


@dataclass(frozen=True)
class LineStats:
    """What must be known of all lines before any is given its codes. It is small, however many there are."""

    origin: Origin
    lines: int = 0
    runs: int = 0
    decimals: int = 0
    magnitude: Fraction = Fraction()  # the sum of the amounts, signs ignored
    # By topic, the values that occur: item, name (one that stands for a missing id), filtered (an id or a label that
    # `where` left out), customer, date (any one), group and currency.
    seen: Mapping[str, pl.Series] = field(default_factory=dict)
    labels: Sequence[pl.DataFrame] = ()  # id (text), label and count: how many lines give an item that label
    paths: Sequence[pl.DataFrame] = ()  # the items with their categories
    currencies: Mapping[str, str] = field(default_factory=dict)  # of the amounts, each with a source that has it
    keys: frozenset[tuple[str, ...]] = frozenset()  # the headers of `Runs.keys`, as each source has them
    joins: frozenset[bool] = frozenset()  # whether runs with equal keys are one transaction, in each source
    unplaced: Unplaced | None = None


class Lines(NamedTuple):
    """What a chunk or a source holds. A transaction may go on in other batches, and in other sources."""

    batches: list[Batch]
    stats: LineStats


def join_lines(parts: Sequence[Lines]) -> Lines:
    return Lines([batch for part in parts for batch in part.batches], join_stats([part.stats for part in parts]))


def join_stats(parts: Sequence[LineStats]) -> LineStats:
    topics = {topic for part in parts for topic in part.seen}
    labels = [counts for part in parts for counts in part.labels]
    return LineStats(
        origin=join_origins([part.origin for part in parts]),
        lines=sum(part.lines for part in parts),
        runs=sum(part.runs for part in parts),
        decimals=max(part.decimals for part in parts),
        magnitude=sum((part.magnitude for part in parts), Fraction()),
        seen={topic: _different([part.seen[topic] for part in parts if topic in part.seen]) for topic in topics},
        labels=[pl.concat(labels).group_by("id", "label").sum()] if len(labels) > 1 else labels,
        paths=[paths for part in parts for paths in part.paths],
        currencies={currency: source for part in parts for currency, source in part.currencies.items()},
        keys=frozenset().union(*(part.keys for part in parts)),
        joins=frozenset().union(*(part.joins for part in parts)),
        unplaced=_join_unplaced([part.unplaced for part in parts if part.unplaced]),
    )


def _different(columns: Sequence[pl.Series]) -> pl.Series:
    return join_ids(columns).unique() if len(columns) > 1 else columns[0]


def _join_unplaced(parts: Sequence[Unplaced]) -> Unplaced | None:
    """All the lines that have the problem of the first."""
    alike = [part for part in parts if part.problem == parts[0].problem]
    totals = [part.total for part in alike if part.total is not None]
    total = sum(totals, Decimal()) if len(totals) == len(alike) else None
    return parts[0]._replace(lines=sum(part.lines for part in alike), total=total) if parts else None
