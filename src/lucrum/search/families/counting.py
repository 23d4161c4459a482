"""From families to the number of their itemsets."""

import numpy as np

from lucrum.core.arrays import Int64s
from lucrum.jit.decorators import helper, inlined, kernel
from lucrum.jit.intrinsics import lowest_bit, raw
from lucrum.jit.lanes import add, minus_one_if_above, repeat, total, where
from lucrum.search.constraints import Constraints, threshold_for
from lucrum.search.families.layout import FIXED_COUNT, HEAD, OPTIONAL_COUNT, UTILITY, family_size
from lucrum.search.families.walk import Shape, Walk, prepare

SATURATED = 2**40
"""Counts are exact below this."""

_SUMS = 2**22  # of utility, that the recurrence tells apart
_NO_WAYS, _NEEDS_WAYS = np.empty(0, np.int64), -1
_TRIED_AT_ONCE = 5
_MOST_TRIED = 11  # optional items: with more, a walk is quicker than trying each subset
_FEWEST_FOR_SUMS = 12  # optional items: fewer have too few subsets for the recurrence to pay
_SUMS_A_STEP = 4  # that the recurrence fills in the time of one step of the walk


@inlined
def worst_fall(walk: Walk, chosen: int, among: int) -> int:
    """What is lost by choosing the last `chosen` of the first `among` optional items, in place of the first."""
    fall: int = walk.sums[chosen] - (walk.sums[among] - walk.sums[among - chosen])
    return fall


@inlined
def binomial(among: int, chosen: int) -> int:
    ways = 1
    for step in range(min(chosen, among - chosen)):
        ways = ways * (among - step) // (step + 1)
        if ways >= SATURATED:
            return SATURATED
    return ways


@inlined
def count_subsets(walk: Walk, optional: int, size: int, slack: int, limit: int) -> int:
    """How many subsets of `size` optional items are at most `slack` below the best; anything past `limit` will do."""
    if worst_fall(walk, size, optional) <= slack:
        return binomial(optional, size)
    gains, places, slacks = walk.gains, walk.places, walk.slacks
    count, mover, place = 1, size, size
    places[size + 1] = optional
    while True:
        if place < places[mover + 1] and gains[mover - 1] - gains[place] <= slack:
            left = slack - (gains[mover - 1] - gains[place])
            if worst_fall(walk, mover - 1, place) <= left:
                count += binomial(place, mover - 1)
                place += 1
            else:
                count += 1
                places[mover], slacks[mover] = place, slack
                mover -= 1
                place, slack = mover, left
        elif mover == size or count > limit or walk.halt[0]:
            return count
        else:
            mover += 1
            place, slack = places[mover] + 1, slacks[mover]


@inlined
def count_by_walking(walk: Walk, shape: Shape, constraints: Constraints, limit: int) -> tuple[int, int]:
    """A family's itemsets and their items. Stops soon past `limit` itemsets."""
    itemsets = items = 0
    for size in range(shape.fewest, shape.most + 1):
        slack = shape.utility + walk.sums[size] - threshold_for(constraints, shape.fixed + size)
        if slack >= 0 and itemsets <= limit:
            count = count_subsets(walk, shape.optional, size, slack, limit)
            count = min(count, limit + 1)  # so that its items cannot overflow
            itemsets += count
            items += count * (shape.fixed + size)
    return itemsets, items


@inlined
def lengths_matter(walk: Walk, shape: Shape, constraints: Constraints) -> bool:
    """Whether the size of some subset decides if it is wanted."""
    if constraints.average or constraints.tie_length < shape.fixed + shape.optional:
        return True
    threshold = constraints.threshold
    shorter, longer = min(shape.fewest - 1, shape.gaining), max(shape.most + 1, shape.gaining)
    return bool(
        (shorter >= 0 and shape.utility + walk.sums[shorter] >= threshold)
        or (longer <= shape.optional and shape.utility + walk.sums[longer] >= threshold)
    )


@helper
def count_by_sums(walk: Walk, ways: Int64s, optional: int, slack: int, limit: int) -> int:
    """How many subsets of any size are at most `slack` below the best: a knapsack recurrence, `_SUMS` steps an item.

    With more slack than that, utilities are rounded against the subsets, and the count is a lower bound.
    """
    unit = slack // _SUMS + 1
    most = slack // unit
    for fall in range(most + 1):
        ways[fall] = 1  # how many subsets of the items so far fall by at most this much
    for place in range(optional - 1, -1, -1):
        if ways[most] > limit or walk.halt[0]:
            break
        cost = -(abs(walk.gains[place]) // -unit)
        fall = most
        while fall >= cost:
            ways[fall] = min(ways[fall] + ways[fall - cost], SATURATED)
            fall -= 1
    count: int = ways[most]
    return count


@inlined
def suits_trying(fixed: int, optional: int, constraints: Constraints) -> bool:
    """Whether a family is small, and all its subsets have the same threshold."""
    longest = min(constraints.max_length, constraints.tie_length, fixed + _MOST_TRIED)
    is_plain = not (constraints.closed or constraints.average)
    return is_plain and fixed >= constraints.min_length and fixed + optional <= longest


@inlined
def utility_at(families: Int64s, pairs: int, optional: int, place: int) -> int:
    """That of an optional item, or 0 past the last."""
    utility: int = families[pairs + 2 * min(place, optional - 1)] & -(place < optional)
    return utility


@inlined
def count_by_trying(families: Int64s, pairs: int, optional: int, slack: int) -> int:
    """How many subsets of the optional items add up to `-slack` or more. It needs no sorting and hardly a branch.

    The subsets of the first five items are tried at once, and those of the others in the order of a Gray code.
    """
    first, second = utility_at(families, pairs, optional, 0), utility_at(families, pairs, optional, 1)
    third, fourth = utility_at(families, pairs, optional, 2), utility_at(families, pairs, optional, 3)
    fifth = utility_at(families, pairs, optional, 4)
    of_two = add(where(0b1010, repeat(first)), where(0b1100, repeat(second)))
    with_third = add(of_two, repeat(third))
    with_fourth, with_both = add(of_two, repeat(fourth)), add(with_third, repeat(fourth))
    found, step = repeat(0), 0
    while True:
        for spare in (slack, slack + fifth):
            for sums in (of_two, with_third, with_fourth, with_both):
                found = add(found, minus_one_if_above(sums, repeat(~spare)))
        step += 1
        if step << _TRIED_AT_ONCE >= 1 << optional:
            count: int = -total(found) >> max(_TRIED_AT_ONCE - optional, 0)
            return count
        place = lowest_bit(step)
        slack += families[pairs + 2 * (_TRIED_AT_ONCE + place)] * (1 - (step >> place & 2))


def count_itemsets(
    families: Int64s, constraints: Constraints, walk: Walk, limit: int, with_items: bool
) -> tuple[int, int]:
    """How many itemsets are wanted and, if `with_items`, how many items they hold. Stops soon past `limit`."""
    counted = _count_itemsets(families, constraints, walk, _NO_WAYS, limit, with_items)
    if counted[0] == _NEEDS_WAYS:  # it is rare, and their room would count against `ulimit` in every search
        return _count_itemsets(families, constraints, walk, np.empty(_SUMS, np.int64), limit, with_items)
    return counted


@kernel
def _count_itemsets(
    families: Int64s, constraints: Constraints, walk: Walk, ways: Int64s, limit: int, with_items: bool
) -> tuple[int, int]:
    end, families, walk = len(families), raw(families), raw(walk)
    at = itemsets = items = 0
    while at < end and itemsets <= limit and not walk.halt[0]:
        family, fixed, optional = at, families[at + FIXED_COUNT], families[at + OPTIONAL_COUNT]
        at += family_size(fixed, optional)
        if not with_items and suits_trying(fixed, optional, constraints):
            slack = families[family + UTILITY] - constraints.threshold
            itemsets += count_by_trying(families, family + HEAD + fixed, optional, slack)
            continue
        shape = prepare(families, family, constraints, walk)
        slack, patience = shape.utility + walk.sums[shape.gaining] - constraints.threshold, limit
        if shape.optional >= _FEWEST_FOR_SUMS and slack >= 0 and not lengths_matter(walk, shape, constraints):
            patience = min(shape.optional * min(slack + 1, _SUMS) // _SUMS_A_STEP, limit)
        while True:
            count, held = count_by_walking(walk, shape, constraints, patience)
            if count <= patience or count > limit:
                break
            if not len(ways):
                return _NEEDS_WAYS, 0
            count, patience = count_by_sums(walk, raw(ways), shape.optional, slack, limit), limit
            if count > limit or (slack < _SUMS and not with_items):
                break
        itemsets += count
        items += held
    return itemsets, items
