"""The checked question, in the user's own terms."""

import math
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

from lucrum.core.dataset import Dataset, amount


@dataclass(frozen=True)
class Query:
    """What was asked. Thresholds and lengths are inclusive. A verb with further options has a subclass."""

    min_utility: Decimal | None = None
    min_share: Decimal | None = None  # a fraction
    top: int | None = None
    min_length: int = 1
    max_length: int | None = None
    min_support: int = 1
    min_support_share: Decimal | None = None  # a fraction, if `min_support` was given as a percentage
    include: tuple[int | str, ...] = ()  # ids or labels, as given
    exclude: tuple[int | str, ...] = ()
    closed: bool = False
    maximal: bool = False
    min_bond: Decimal | None = None
    min_all_confidence: Decimal | None = None
    average: bool = False

    def exact_threshold(self, dataset: Dataset) -> Fraction | None:
        """What `min_utility` or `min_share` comes to in the data's units. An average can lie between two units."""
        if self.min_utility is not None:
            return Fraction(self.min_utility) * int(10**dataset.decimals)
        return None if self.min_share is None else Fraction(self.min_share) * dataset.gains

    def least_utility(self, dataset: Dataset) -> int | Decimal | None:
        """The least utility, or average, that `min_utility` or `min_share` lets through, in the user's money."""
        units = self.exact_threshold(dataset)
        if units is None:
            return None
        if self.average and units.denominator > 1:  # an average may lie between two units
            return (Decimal(units.numerator) / units.denominator).scaleb(-dataset.decimals)
        return amount(math.ceil(units), dataset.decimals)

    def least_support(self, total: int) -> int:
        """What `min_support` comes to among so many transactions."""
        share = self.min_support_share
        return self.min_support if share is None else max(math.ceil(Fraction(share) * total), 1)
