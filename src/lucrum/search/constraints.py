"""The query as kernels see it, and the predicates by which every engine accepts and extends an itemset."""

import math
from fractions import Fraction
from typing import NamedTuple

from lucrum.core.arrays import MAX_TOTAL
from lucrum.jit.decorators import helper, inlined

ANY_LENGTH = 2**40
LOWEST, HIGHEST = -(2**63), 2**63 - 1
_LARGEST_DIVISOR = 2**31  # no length or support is greater, and the product of two such fits 64 bits


class Constraints(NamedTuple):
    """What an itemset must reach, in the rows' own units. All limits are inclusive.

    Every threshold lies between `-losses` and `MAX_TOTAL + 1 - losses`, so no utility less a threshold overflows.
    """

    threshold: int
    min_length: int = 1
    max_length: int = ANY_LENGTH
    min_support: int = 1
    closed: bool = False
    maximal: bool = False  # leave out what is plainly not maximal; `maximal.py` settles the rest
    losses: int = 0  # the sum of the negative utilities, as a positive number
    tie_length: int = ANY_LENGTH  # for the top N: a longer itemset must beat the threshold, not only reach it
    average: bool = False  # the threshold is for each item, and is `threshold + remainder / divisor`
    remainder: int = 0
    divisor: int = 1

    @property
    def exact_threshold(self) -> Fraction:
        return self.threshold + Fraction(self.remainder, self.divisor)

    def at(self, threshold: Fraction | int, tie_length: int = ANY_LENGTH) -> "Constraints":
        """These constraints with another threshold."""
        threshold = min(max(threshold, -self.losses), MAX_TOTAL + 1 - self.losses)
        rounded = round_up(Fraction(threshold)) if self.average else math.ceil(threshold)
        whole, remainder = divmod(rounded.numerator, rounded.denominator)
        return self._replace(threshold=whole, remainder=remainder, divisor=rounded.denominator, tie_length=tie_length)


def with_threshold(constraints: Constraints, threshold: Fraction | int | None, gains: int, losses: int) -> Constraints:
    """The constraints for rows with these totals, with a threshold of any size or none."""
    return constraints._replace(losses=losses).at(-losses if threshold is None else min(threshold, gains + 1))


def round_up(ratio: Fraction) -> Fraction:
    """The least fraction from `ratio` up whose denominator is small. No ratio of two counts lies between them."""
    near = ratio.limit_denominator(_LARGEST_DIVISOR)
    if near >= ratio:
        return near
    # The next term of the Farey sequence is the one whose cross products with `near` differ by 1.
    denominator = _LARGEST_DIVISOR - (_LARGEST_DIVISOR + pow(near.numerator, -1, near.denominator)) % near.denominator
    return Fraction((near.numerator * denominator + 1) // near.denominator, denominator)


@helper
def _times_length(constraints: Constraints, length: int) -> int:
    """The average's threshold times a length, rounded up and kept within the range of thresholds."""
    whole, losses, divisor = constraints.threshold, constraints.losses, constraints.divisor
    part = (constraints.remainder * length + divisor - (length <= constraints.tie_length)) // divisor
    if whole >= 0:
        highest = MAX_TOTAL + 1 - losses
        return highest if whole > (highest - part) // length else whole * length + part
    rest = length - part
    return -losses if whole + 1 <= (rest - losses) // length else (whole + 1) * length - rest


@inlined
def threshold_for(constraints: Constraints, length: int) -> int:
    """The least utility that is wanted of an itemset of this length."""
    if constraints.average:
        return _times_length(constraints, max(length, 1))
    return constraints.threshold + (length > constraints.tie_length)


@inlined
def threshold_from(constraints: Constraints, length: int) -> int:
    """The least utility that is wanted of any itemset of this length or more."""
    if constraints.average and constraints.threshold < 0:
        return -constraints.losses
    return threshold_for(constraints, max(length, constraints.min_length))


@inlined
def accepts(constraints: Constraints, length: int, utility: int, support: int) -> bool:
    """Whether an itemset that is not too long belongs to the answer."""
    return (
        utility >= threshold_for(constraints, length)
        and length >= constraints.min_length
        and support >= constraints.min_support
    )


@inlined
def may_accept(constraints: Constraints, shortest: int, longest: int, bound: int) -> bool:
    """Whether any of some itemsets may belong to the answer, given their lengths and a bound on their utilities."""
    return longest >= constraints.min_length and bound >= threshold_from(constraints, shortest)


@inlined
def may_extend(constraints: Constraints, fixed: int, folded: int) -> bool:
    """Whether there is room to branch on a further item. A closed itemset holds all its folded items."""
    return fixed + (folded if constraints.closed else 0) < constraints.max_length


@inlined
def is_last_level(constraints: Constraints, fixed: int) -> bool:
    """Whether at most one item may follow, so that adding up columns gives the answer without a tree."""
    return fixed + 1 >= constraints.max_length and not constraints.closed


@inlined
def shortest_with(constraints: Constraints, fixed: int) -> int:
    """The length of the shortest itemsets to which an item beyond the fixed ones matters.

    It can spoil the closedness of an itemset that it is no part of.
    """
    return fixed + (not constraints.closed)
