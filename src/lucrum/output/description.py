"""What a data set holds, in figures and as text."""

from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
import polars as pl

from lucrum.arrays import Ints, Rows
from lucrum.dataset import Dataset, Origin, amount
from lucrum.output import names
from lucrum.output.columns import amounts, runs_of
from lucrum.output.wording import reading_notes
from lucrum.text import counted, number, printable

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


def describe(dataset: Dataset) -> Description:
    """Measure a data set."""
    lengths = np.diff(dataset.rows.offsets) if len(dataset.rows.offsets) > 1 else np.zeros(1, np.int64)
    shown = names.shown(dataset.catalog)
    return Description(
        transactions=len(dataset.rows.offsets) - 1,
        items=len(dataset.catalog),
        lines=len(dataset.rows.items),
        min_length=int(lengths.min()),
        median_length=float(np.median(lengths)),
        mean_length=float(lengths.mean()),
        max_length=int(lengths.max()),
        density=float(lengths.mean()) / max(len(dataset.catalog), 1),
        gains=amount(dataset.gains, dataset.decimals),
        losses=amount(dataset.losses, dataset.decimals),
        top_items=_top_items(dataset, shown),
        heaviest=_heaviest(dataset, shown),
        origin=dataset.origin,
    )


def item_totals(dataset: Dataset) -> tuple[Ints, Ints]:
    """The utility and the support of each item."""
    rows = dataset.rows
    utilities, supports = np.zeros((2, len(dataset.catalog)), np.int64)
    for run in runs_of(rows.offsets):
        lines = slice(rows.offsets[run.start], rows.offsets[run.stop])
        np.add.at(utilities, rows.items[lines], rows.utilities[lines].astype(np.int64))
        np.add.at(supports, rows.items[lines], 1)
    return utilities, supports


def _row_totals(rows: Rows) -> Ints:
    totals = np.zeros(len(rows.offsets) - 1, np.int64)
    for run in runs_of(rows.offsets):
        offsets = rows.offsets[run.start : run.stop + 1]
        running = np.append(0, np.cumsum(rows.utilities[offsets[0] : offsets[-1]], dtype=np.int64))
        totals[run.start : run.stop] = np.diff(running[offsets - offsets[0]])
    return totals


def _largest(values: Ints, count: int) -> Ints:
    return np.argsort(-values, kind="stable")[:count]


def _top_items(dataset: Dataset, shown: pl.Series) -> pl.DataFrame:
    utilities, supports = item_totals(dataset)
    best = _largest(utilities, TOP_ITEMS)
    return pl.DataFrame(
        {
            "item": dataset.catalog.ids.gather(best),
            "utility": amounts(utilities[best], dataset.decimals),
            "support": supports[best],
            "name": shown.gather(best),
        }
    )


def _heaviest(dataset: Dataset, shown: pl.Series) -> pl.DataFrame:
    rows = dataset.rows
    totals = _row_totals(rows)
    best = _largest(totals, HEAVIEST)

    def contents(row: int) -> str:
        lines = slice(rows.offsets[row], rows.offsets[row + 1])
        items = rows.items[lines][np.lexsort((rows.items[lines], -rows.utilities[lines].astype(np.int64)))]
        others = [f"{len(items) - _ITEMS_NAMED:,} more"] if len(items) > _ITEMS_NAMED else []
        return names.PLUS.join([*shown.gather(items[:_ITEMS_NAMED]), *others])

    return pl.DataFrame(
        {
            "utility": amounts(totals[best], dataset.decimals),
            "length": rows.offsets[best + 1] - rows.offsets[best],
            "items": pl.Series([contents(row) for row in best], dtype=pl.String),
        }
    )


def _table(title: str, frame: pl.DataFrame) -> str:
    """A few rows of numbers, each with a text at its end."""
    cells = [frame.columns, *([*map(number, row[:-1]), row[-1]] for row in frame.iter_rows())]
    widths = [*(max(len(row[place]) for row in cells) + 2 for place in range(frame.width - 1)), 0]
    lines = ["".join(map(str.rjust, row[:-1], widths)) + "  " + row[-1] for row in cells]
    return "\n".join([title, *lines]) if len(frame) else ""
