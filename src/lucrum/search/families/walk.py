"""The walk through a family's subsets, which `counting.py` and `listing.py` take.

The optional items are sorted best first. Of the subsets of one size, the first items are then the best, and each of
the others comes from a better one by moving a single item to a later place: first the last item, then the one before
it, never past its successor. A depth-first walk over those moves meets each subset once, and can turn back at the
first that falls short. It replaces the second paper's `mine_single_trans`, whose sliding window skips subsets.
"""

from typing import NamedTuple

import numpy as np

from lucrum.core.arrays import Int64s
from lucrum.jit.decorators import inlined
from lucrum.search.constraints import Constraints
from lucrum.search.families.layout import FIXED_COUNT, HEAD, OPTIONAL_COUNT, SUPPORT, UTILITY
from lucrum.search.pairs import sort_pairs


class Walk(NamedTuple):
    """One thread's scratch, and the flag that ends its work early."""

    halt: Int64s
    gains: Int64s  # the optional utilities, best first
    sums: Int64s  # sums[n] is the sum of gains[:n]
    places: Int64s  # places[n] is where the nth chosen item is now, from 1
    slacks: Int64s  # slacks[n] is the utility to spare before the nth chosen item moves
    by_code: Int64s  # (minus code, optional place or -1) for all the family's items, in code order
    bit_of: Int64s  # each optional item's place in `by_code`
    members: Int64s  # a bit for each place in `by_code`


def new_walk(longest: int, halt: Int64s) -> Walk:
    """Scratch for families of up to `longest` items."""
    return Walk._make([halt, *np.zeros((7, 2 * longest + 16), np.int64)])


class Shape(NamedTuple):
    """A family that is ready to walk."""

    utility: int
    support: int
    fixed: int
    optional: int
    fewest: int  # sizes of optional subsets that the lengths allow
    most: int
    gaining: int  # how many optional items make an itemset better
    harmless: int  # how many make it no worse


@inlined
def prepare(families: Int64s, at: int, constraints: Constraints, walk: Walk) -> Shape:
    """Sort the family's optional items best first, and fill `gains` and `sums`."""
    fixed, optional = families[at + FIXED_COUNT], families[at + OPTIONAL_COUNT]
    pairs = at + HEAD + fixed
    if optional > 1:
        sort_pairs(families, pairs, optional)
    total = gaining = harmless = 0
    level = constraints.threshold if constraints.average else 0
    for place in range(optional):
        gain = families[pairs + 2 * place]
        total += gain
        gaining += gain > level
        harmless += gain >= level + (constraints.remainder > 0)
        walk.gains[place], walk.sums[place + 1] = gain, total
    fewest = max(constraints.min_length - fixed, optional if constraints.closed else 0)
    most = min(constraints.max_length - fixed, optional)
    return Shape(families[at + UTILITY], families[at + SUPPORT], fixed, optional, fewest, most, gaining, harmless)
