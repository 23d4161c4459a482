"""The validated question, in the user's own terms."""

from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal

ALGORITHMS = ("auto", "huikm", "inter-transaction", "hybrid")

Number = int | float | Decimal | str
ItemNames = int | str | Iterable[int | str]


@dataclass(frozen=True)
class Query:
    """Which itemsets are wanted. Thresholds and lengths are inclusive."""

    min_utility: Decimal | None = None
    min_share: Decimal | None = None  # a fraction
    top: int | None = None
    min_length: int = 1
    max_length: int | None = None
    min_support: int = 1
    include: tuple[int | str, ...] = ()  # ids or labels, as given
    exclude: tuple[int | str, ...] = ()
    closed: bool = False
    maximal: bool = False
