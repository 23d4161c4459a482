"""What a data set holds, in figures and as text."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from functools import partial, reduce
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from lucrum.core.arrays import Ints, Rows
from lucrum.core.dataset import Dataset, Origin, amount
from lucrum.core.partition import NO_CUSTOMER, NO_DATE, Partition, group_totals
from lucrum.core.rows import item_totals, join_rows, row_totals, slice_rows
from lucrum.core.text import counted, number, printable
from lucrum.display.sentences import reading_notes
from lucrum.errors import Message, Option
from lucrum.io.headers import in_sql
from lucrum.io.writers import names
from lucrum.io.writers.columns import amounts

TOP_ITEMS = 10
HEAVIEST = 5
_GROUPS_SHOWN = 12
_EPOCH = date(1970, 1, 1).toordinal()
_ITEMS_NAMED = 2


@dataclass(frozen=True, repr=False, eq=False)
class Description:
    """The figures behind `lucrum describe`. Printing gives its text."""

    transactions: int
    items: int
    lines: int  # an item in a transaction, after merging
    min_length: int
    median_length: float
    mean_length: float
    max_length: int
    density: float  # the fraction of all items that the average transaction holds
    gains: int | Decimal
    losses: int | Decimal  # as a positive number
    top_items: pl.DataFrame  # item, utility, support, name
    heaviest: pl.DataFrame  # utility, length, and the names of the items that earn most there
    categories: int  # of a taxonomy
    customers: int | None  # None if the data names none
    anonymous: int | None  # transactions without a customer
    first_date: date | None
    last_date: date | None
    groups: pl.DataFrame | None  # group, transactions, lines, utility
    origin: Origin

    def __repr__(self) -> str:
        return self.text()

    def text(self, respell: Callable[[str], str] = str) -> str:
        """All figures as text. `respell` rewrites the options that its advice names."""
        sections = [
            "\n".join(f"{title:<14}{value}" for title, value in self._facts(respell)),
            _table("The items that earn most", self.top_items.select("utility", "support", item="name")),
            _table("The heaviest transactions", self.heaviest),
            self._about_groups(),
            respell(self._about_returns()),
        ]
        return "\n\n".join(filter(None, sections))

    def _facts(self, respell: Callable[[str], str]) -> list[tuple[str, str]]:
        middle = f"median {self.median_length:,g}, mean {self.mean_length:,.1f}"
        anonymous = f", and {counted(self.anonymous, 'transaction')} with none" if self.anonymous else ""
        unread = [Message(f"the {role} is not used: ", why) for role, why in self.origin.unread.items()]
        notes = [*reading_notes(self.origin), *unread]
        facts = [
            ("source", printable(self.origin.name)),
            ("transactions", f"{self.transactions:,}"),
            ("items", f"{self.items:,}"),
            ("categories", f"{self.categories:,}" if self.categories else ""),
            ("lines", f"{self.lines:,}"),
            ("length", f"{self.min_length:,} to {counted(self.max_length, 'item')}, {middle}"),
            ("density", f"{number(Decimal(f'{100 * self.density:.3g}'))}%"),
            ("gains", number(self.gains)),
            ("losses", number(self.losses)),
            ("customers", "" if self.customers is None else f"{self.customers:,}{anonymous}"),
            ("dates", "" if self.first_date is None else f"{self.first_date} to {self.last_date}"),
            ("groups", "" if self.groups is None else f"{len(self.groups):,}"),
            *(("" if place else "reading", respell(note)) for place, note in enumerate(notes)),
        ]
        return [(title, value) for title, value in facts if value]

    def _about_groups(self) -> str:
        if self.groups is None:
            return ""
        shown = self.groups.select(
            "utility", "transactions", group=names.escaped(self.groups["group"].cast(pl.String).fill_null("(empty)"))
        )
        if len(shown) <= _GROUPS_SHOWN:
            return _table("The groups", shown)
        return _table(
            "The groups that earn most", shown.sort("utility", descending=True, maintain_order=True).head(_GROUPS_SHOWN)
        )

    def _about_returns(self) -> str:
        if not (self.losses and "item" in self.origin.columns):
            return ""
        condition = Option("where", f"{in_sql(self.origin.columns.get('quantity', 'Quantity'))} > 0")
        fact = "A return on a credit note of its own is a transaction of its own: it does not cancel the sale."
        return Message(fact, "\nTo leave returns out, add a filter such as ", condition, ".")


class _Summary(NamedTuple):
    """What describes one partition. It is small, however many there are."""

    lengths: Ints  # how many rows have each length
    items: Ints  # as `item_totals` gives them
    heaviest: Rows
    customers: Ints  # how many rows each customer has, after those that have none
    days: list[int]  # the first and the last are among these
    groups: Ints  # as `group_totals` gives them


def describe(dataset: Dataset) -> Description:
    """Measure a data set."""
    customers, groups = (0 if ids is None else len(ids) for ids in (dataset.customer_ids, dataset.group_names))
    whole = reduce(_joined, dataset.map_partitions(partial(_summarise, len(dataset.catalog), customers, groups)))
    lengths, below = np.flatnonzero(whole.lengths) if dataset.row_count else [0], np.cumsum(whole.lengths)
    middles = np.searchsorted(below, [(dataset.row_count + 1) // 2, (dataset.row_count + 2) // 2])
    lines, shown = int(whole.items[1].sum()), names.shown(dataset.catalog)
    mean_length = lines / max(dataset.row_count, 1)
    return Description(
        transactions=dataset.row_count,
        items=dataset.item_count,
        lines=lines,
        min_length=int(lengths[0]),
        median_length=float(middles.mean()) if dataset.row_count else 0.0,
        mean_length=mean_length,
        max_length=int(lengths[-1]),
        density=mean_length / max(dataset.item_count, 1),
        gains=amount(dataset.gains, dataset.decimals),
        losses=amount(dataset.losses, dataset.decimals),
        top_items=_top_items(dataset, whole.items, shown),
        heaviest=_heaviest_frame(whole.heaviest, dataset.decimals, shown),
        categories=len(dataset.catalog) - dataset.item_count,
        customers=None if dataset.customer_ids is None else int(np.count_nonzero(whole.customers[1:])),
        anonymous=None if dataset.customer_ids is None else int(whole.customers[0]),
        first_date=date.fromordinal(_EPOCH + min(whole.days)) if whole.days else None,
        last_date=date.fromordinal(_EPOCH + max(whole.days)) if whole.days else None,
        groups=_groups(dataset, whole.groups),
        origin=dataset.origin,
    )


def _summarise(item_count: int, customer_count: int, group_count: int, partition: Partition) -> _Summary:
    rows, nothing = partition.rows, np.zeros(0, np.int64)
    customers = nothing if partition.customers is None else partition.customers - NO_CUSTOMER
    days = nothing if partition.days is None else partition.days[partition.days != NO_DATE]
    return _Summary(
        np.bincount(np.diff(rows.offsets)),
        item_totals(rows, item_count),
        _heaviest(rows),
        np.bincount(customers, minlength=customer_count + 1),
        [int(days.min()), int(days.max())] if len(days) else [],
        nothing if partition.groups is None else group_totals(partition, group_count),
    )


def _joined(one: _Summary, other: _Summary) -> _Summary:
    lengths = np.zeros(max(len(one.lengths), len(other.lengths)), np.int64)
    for summary in (one, other):
        lengths[: len(summary.lengths)] += summary.lengths
    heaviest, customers = _heaviest(join_rows([one.heaviest, other.heaviest])), one.customers + other.customers
    return _Summary(
        lengths, one.items + other.items, heaviest, customers, one.days + other.days, one.groups + other.groups
    )


def _groups(dataset: Dataset, totals: Ints) -> pl.DataFrame | None:
    if dataset.group_names is None:
        return None
    transactions, lines, gains, losses = totals
    utilities = amounts(gains - losses, dataset.decimals)
    return pl.DataFrame(
        {"group": dataset.group_names, "transactions": transactions, "lines": lines, "utility": utilities}
    )


def _largest(values: Ints, count: int) -> Ints:
    return np.argsort(-values, kind="stable")[:count]


def _heaviest(rows: Rows) -> Rows:
    best = _largest(row_totals(rows), HEAVIEST)
    return join_rows([slice_rows(rows, range(0)), *(slice_rows(rows, range(row, row + 1)) for row in best)])


def _top_items(dataset: Dataset, totals: Ints, shown: pl.Series) -> pl.DataFrame:
    utilities, supports = totals
    sold = np.flatnonzero(supports)
    best = sold[_largest(utilities[sold], TOP_ITEMS)]
    return pl.DataFrame(
        {
            "item": dataset.catalog.ids.gather(best),
            "utility": amounts(utilities[best], dataset.decimals),
            "support": supports[best],
            "name": shown.gather(best),
        }
    )


def _heaviest_frame(rows: Rows, decimals: int, shown: pl.Series) -> pl.DataFrame:
    def contents(lines: slice) -> str:
        items = rows.items[lines][np.lexsort((rows.items[lines], -rows.utilities[lines].astype(np.int64)))]
        others = [f"{len(items) - _ITEMS_NAMED:,} more"] if len(items) > _ITEMS_NAMED else []
        return names.PLUS.join([*shown.gather(items[:_ITEMS_NAMED]), *others])

    return pl.DataFrame(
        {
            "utility": amounts(row_totals(rows), decimals),
            "length": np.diff(rows.offsets),
            "items": pl.Series([contents(slice(*span)) for span in pairwise(rows.offsets)], dtype=pl.String),
        }
    )


def _table(title: str, frame: pl.DataFrame) -> str:
    """A few rows of numbers, each with a text at its end."""
    cells = [frame.columns, *([*map(number, row[:-1]), row[-1]] for row in frame.iter_rows())]
    widths = [*(max(len(row[place]) for row in cells) + 2 for place in range(frame.width - 1)), 0]
    lines = ["".join(map(str.rjust, row[:-1], widths)) + "  " + row[-1] for row in cells]
    return "\n".join([title, *lines]) if len(frame) else ""
