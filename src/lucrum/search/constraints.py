"""The query as kernels see it."""

from typing import NamedTuple

from lucrum.jit.decorators import inlined

ANY_LENGTH = 2**40
LOWEST = -(2**63)


class Constraints(NamedTuple):
    """What an itemset must reach, in the rows' own units. All limits are inclusive."""

    threshold: int  # never below minus the sum of all losses, so that `utility - threshold` cannot overflow
    min_length: int = 1
    max_length: int = ANY_LENGTH
    min_support: int = 1
    closed: bool = False
    maximal: bool = False  # leave out what is plainly not maximal; `maximal.py` settles the rest
    losses: bool = False  # some utility is negative
    tie_length: int = ANY_LENGTH  # for the top N: a longer itemset must beat the threshold, not only reach it


@inlined
def threshold_for(constraints: Constraints, length: int) -> int:
    """The least utility that is wanted of an itemset with at least this many items."""
    return constraints.threshold + (length > constraints.tie_length)
