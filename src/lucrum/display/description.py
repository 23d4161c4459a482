"""What a data set holds, in figures and as text."""

from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from functools import partial, reduce
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from lucrum.core.arrays import Ints, Rows
from lucrum.core.dataset import Dataset, Origin, amount
from lucrum.core.rows import item_totals, join_rows, row_totals, slice_rows
from lucrum.core.text import counted, number, printable
from lucrum.display.sentences import reading_notes
from lucrum.io.writers import names
from lucrum.io.writers.columns import amounts

TOP_ITEMS = 10
HEAVIEST = 5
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
    origin: Origin

    def __repr__(self) -> str:
        return self.text()

    def text(self, respell: Callable[[str], str] = str) -> str:
        """All figures as text. `respell` rewrites the options that its advice names."""
        sections = [
            "\n".join(f"{title:<14}{value}" for title, value in self._facts()),
            _table("The items that earn most", self.top_items.select("utility", "support", item="name")),
            _table("The heaviest transactions", self.heaviest),
            respell(self._about_returns()),
        ]
        return "\n\n".join(filter(None, sections))

    def _facts(self) -> list[tuple[str, str]]:
        middle = f"median {self.median_length:,g}, mean {self.mean_length:,.1f}"
        return [
            ("source", printable(self.origin.name)),
            ("transactions", f"{self.transactions:,}"),
            ("items", f"{self.items:,}"),
            ("lines", f"{self.lines:,}"),
            ("length", f"{self.min_length:,} to {counted(self.max_length, 'item')}, {middle}"),
            ("density", f"{number(Decimal(f'{100 * self.density:.3g}'))}%"),
            ("gains", number(self.gains)),
            ("losses", number(self.losses)),
            *(("" if place else "reading", note) for place, note in enumerate(reading_notes(self.origin))),
        ]

    def _about_returns(self) -> str:
        if not (self.losses and "item" in self.origin.columns):
            return ""
        quantity = self.origin.columns.get("quantity", "Quantity")
        condition = f"{quantity} > 0" if quantity.isidentifier() else f'"{quantity}" > 0'
        return (
            "A return on a credit note of its own is a transaction of its own: it does not cancel the sale.\n"
            f"To leave returns out, add a filter such as `where={condition!r}`."
        )


class _Summary(NamedTuple):
    """What describes one part of the rows. It is small, however many there are."""

    lengths: Ints  # how many rows have each length
    items: Ints  # as `item_totals` gives them
    heaviest: Rows


def describe(dataset: Dataset) -> Description:
    """Measure a data set."""
    whole = reduce(_joined, dataset.map_rows(partial(_summarise, item_count=len(dataset.catalog))))
    lengths, below = np.flatnonzero(whole.lengths) if dataset.row_count else [0], np.cumsum(whole.lengths)
    middles = np.searchsorted(below, [(dataset.row_count + 1) // 2, (dataset.row_count + 2) // 2])
    lines, shown = int(whole.items[1].sum()), names.shown(dataset.catalog)
    mean_length = lines / max(dataset.row_count, 1)
    return Description(
        transactions=dataset.row_count,
        items=len(dataset.catalog),
        lines=lines,
        min_length=int(lengths[0]),
        median_length=float(middles.mean()) if dataset.row_count else 0.0,
        mean_length=mean_length,
        max_length=int(lengths[-1]),
        density=mean_length / max(len(dataset.catalog), 1),
        gains=amount(dataset.gains, dataset.decimals),
        losses=amount(dataset.losses, dataset.decimals),
        top_items=_top_items(dataset, whole.items, shown),
        heaviest=_heaviest_frame(whole.heaviest, dataset.decimals, shown),
        origin=dataset.origin,
    )


def _summarise(rows: Rows, item_count: int) -> _Summary:
    return _Summary(np.bincount(np.diff(rows.offsets)), item_totals(rows, item_count), _heaviest(rows))


def _joined(one: _Summary, other: _Summary) -> _Summary:
    lengths = np.zeros(max(len(one.lengths), len(other.lengths)), np.int64)
    for summary in (one, other):
        lengths[: len(summary.lengths)] += summary.lengths
    return _Summary(lengths, one.items + other.items, _heaviest(join_rows([one.heaviest, other.heaviest])))


def _largest(values: Ints, count: int) -> Ints:
    return np.argsort(-values, kind="stable")[:count]


def _heaviest(rows: Rows) -> Rows:
    best = _largest(row_totals(rows), HEAVIEST)
    return join_rows([slice_rows(rows, range(0)), *(slice_rows(rows, range(row, row + 1)) for row in best)])


def _top_items(dataset: Dataset, totals: Ints, shown: pl.Series) -> pl.DataFrame:
    utilities, supports = totals
    best = _largest(utilities, TOP_ITEMS)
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
