"""The checked question of `bundles` and `rules`."""

from dataclasses import dataclass
from decimal import Decimal

from lucrum.core.query import Query

MIN_SUPPORT, MAX_BUYER_SHARE = 5, 0.25
"""The defaults."""


@dataclass(frozen=True)
class BundleQuery(Query):
    """What was asked. For rules, the lengths count the consequent too."""

    max_buyer_share: Decimal = Decimal(MAX_BUYER_SHARE)
    overlap: bool = False
    given: tuple[int | str, ...] | None = None  # ids or labels, as given
    min_confidence: Decimal = Decimal(0)
