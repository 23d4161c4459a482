"""Whether a row is bought more or less often than it was.

A trend counts the share of each period's orders, not the orders, so that a short or a quiet period is no fall.
"""

from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np

from lucrum.display.figures import percent
from lucrum.measures.trends import Trend, drifts

MEANING = (
    "The share of each period's orders that hold the row. It is called rising or falling only if chance does not "
    "explain that. A season can be the cause."
)


@dataclass(frozen=True)
class History:
    """For each period, the orders that hold a row, and all orders. The first and the last period have some."""

    periods: list[str]
    supports: list[int]
    totals: list[int]
    drift: float  # above 1 is a clear rise, and below -1 a clear fall

    @cached_property
    def rates(self) -> list[float | None]:
        """None for a period without orders."""
        return [held / total if total else None for held, total in zip(self.supports, self.totals, strict=True)]

    @property
    def peak(self) -> int:
        """The period with the highest rate."""
        return max(range(len(self.periods)), key=lambda period: self.rates[period] or 0)

    @property
    def direction(self) -> str:
        """Empty if there is no clear one."""
        return "rising" if self.drift > 1 else "falling" if self.drift < -1 else ""

    @property
    def comparison(self) -> str:
        """The rates in the first and the last third of the periods, as a single period may be a fluke."""
        third = max(round(len(self.periods) / 3), 1)
        spans = slice(third), slice(-third, None)
        early, late = (percent(sum(self.supports[span]) / sum(self.totals[span])) for span in spans)
        return f"in {early} of orders up to {self.periods[third - 1]}, and {late} from {self.periods[-third]}"


def histories(trend: Trend) -> list[History | None]:
    """One for each itemset; None if it has no order with a date, or there is only one period."""
    rows = zip(trend.supports.tolist(), drifts(trend.supports, trend.transactions).tolist(), strict=True)
    totals, several = trend.transactions.tolist(), np.count_nonzero(trend.transactions) > 1
    names = [_readable(name, trend.period) for name in trend.names]
    return [History(names, row, totals, drift) if several and any(row) else None for row, drift in rows]


def _readable(name: str, period: str) -> str:
    """Such as "Mar 2011", and not to be broken at the end of a line."""
    if period == "month":
        return f"{date(2000, int(name[-2:]), 1):%b}\N{NO-BREAK SPACE}{name[:-3]}"
    return name.replace("-", "\N{NON-BREAKING HYPHEN}")
