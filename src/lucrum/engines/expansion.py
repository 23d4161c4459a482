"""From families to itemsets, or to their number.

The optional items are sorted best first. Of the subsets of one size, the first items are then the best, and each of
the others comes from a better one by moving a single item to a later place: first the last item, then the one before
it, never past its successor. A depth-first walk over those moves meets each subset once, and can turn back at the
first that falls short. It replaces the second paper's `mine_single_trans`, whose sliding window skips subsets.
"""

from typing import NamedTuple

import numpy as np

from lucrum.arrays import Found, Ints
from lucrum.compiled.intrinsics import lowest_bit, raw
from lucrum.compiled.jit import helper, inlined, kernel
from lucrum.engines.families import FIXED_COUNT, HEAD, OPTIONAL_COUNT, SUPPORT, UTILITY, family_size
from lucrum.engines.goal import Goal, threshold_for
from lucrum.engines.pairs import sort_pairs

SATURATED = 2**40
"""Counts are exact below this."""


class Walk(NamedTuple):
    """One thread's scratch, and the flag that ends its work early."""

    halt: Ints
    gains: Ints  # the optional utilities, best first
    sums: Ints  # sums[n] is the sum of gains[:n]
    places: Ints  # places[n] is where the nth chosen item is now, from 1
    slacks: Ints  # slacks[n] is the utility to spare before the nth chosen item moves
    by_code: Ints  # (minus code, optional place or -1) for all the family's items, in code order
    bit_of: Ints  # each optional item's place in `by_code`
    members: Ints  # a bit for each place in `by_code`


def new_walk(longest: int, halt: Ints) -> Walk:
    """Scratch for families of up to `longest` items."""
    return Walk(halt, *np.zeros((7, 2 * longest + 16), np.int64))


class Shape(NamedTuple):
    """A family that is ready to walk."""

    utility: int
    support: int
    fixed: int
    optional: int
    fewest: int  # sizes of optional subsets that the lengths allow
    most: int
    gaining: int  # how many optional items have a positive utility
    harmless: int  # how many have no negative one


@inlined
def prepare(families: Ints, at: int, goal: Goal, walk: Walk) -> Shape:
    fixed, optional = families[at + FIXED_COUNT], families[at + OPTIONAL_COUNT]
    pairs = at + HEAD + fixed
    if optional > 1:
        sort_pairs(families, pairs, optional)
    total = gaining = harmless = 0
    for place in range(optional):
        gain = families[pairs + 2 * place]
        total += gain
        gaining += gain > 0
        harmless += gain >= 0
        walk.gains[place], walk.sums[place + 1] = gain, total
    fewest = max(goal.min_length - fixed, optional if goal.closed else 0)
    most = min(goal.max_length - fixed, optional)
    return Shape(families[at + UTILITY], families[at + SUPPORT], fixed, optional, fewest, most, gaining, harmless)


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


@kernel
def count_itemsets(families: Ints, end: int, goal: Goal, walk: Walk, limit: int) -> tuple[int, int]:
    """How many itemsets of the families meet the goal, and how many items they hold. Stops soon past `limit`."""
    families, walk = raw(families), raw(walk)
    at = itemsets = items = 0
    while at < end and itemsets <= limit:
        shape = prepare(families, at, goal, walk)
        for size in range(shape.fewest, shape.most + 1):
            slack = shape.utility + walk.sums[size] - goal.threshold
            if slack >= 0 and itemsets <= limit:
                count = count_subsets(walk, shape.optional, size, slack, limit)
                itemsets += count
                items += count * (shape.fixed + size)
        at += family_size(shape.fixed, shape.optional)
    return itemsets, items


class Output(NamedTuple):
    """Where itemsets are listed. One that ties with the threshold must not come after `last` in order."""

    found: Found
    used: Ints  # how many itemsets `found` holds
    itemset_room: int
    item_room: int
    last: Ints  # `goal.tie_length` codes


LISTED, PAST_LAST, FULL = range(3)


@inlined
def flip(walk: Walk, place: int) -> None:
    bit = walk.bit_of[place]
    walk.members[bit >> 6] ^= 1 << (bit & 63)


@inlined
def order_by_code(families: Ints, at: int, shape: Shape, walk: Walk) -> None:
    """Fill `by_code` and `bit_of`, and make the fixed items the members."""
    by_code, count = walk.by_code, shape.fixed + shape.optional
    for place in range(shape.fixed):
        by_code[2 * place], by_code[2 * place + 1] = -families[at + HEAD + place], -1
    for place in range(shape.optional):
        to = 2 * (shape.fixed + place)
        by_code[to], by_code[to + 1] = -families[at + HEAD + shape.fixed + 2 * place + 1], place
    sort_pairs(by_code, 0 * at, count)
    for word in range((count + 63) >> 6):
        walk.members[word] = 0
    for bit in range(count):
        place = by_code[2 * bit + 1]
        if place < 0:
            walk.members[bit >> 6] |= 1 << (bit & 63)
        else:
            walk.bit_of[place] = bit


@inlined
def list_members(walk: Walk, length: int, utility: int, support: int, goal: Goal, out: Output) -> int:
    found, index = out.found, out.used[0]
    begin = found.offsets[index]
    if index == out.itemset_room or begin + length > out.item_room or walk.halt[0]:
        return FULL
    to, word = begin, 0
    while to < begin + length:
        bits = walk.members[word]
        while bits:
            found.items[to] = -walk.by_code[128 * word + 2 * lowest_bit(bits)]
            bits &= bits - 1
            to += 1
        word += 1
    if utility == goal.threshold and length == goal.tie_length:
        same = 0
        while same < length and found.items[begin + same] == out.last[same]:
            same += 1
        if same < length and found.items[begin + same] > out.last[same]:
            return PAST_LAST
    found.offsets[index + 1], found.utilities[index], found.supports[index] = to, utility, support
    out.used[0] = index + 1
    return LISTED


@helper
def list_subsets(walk: Walk, shape: Shape, size: int, kept: int, goal: Goal, out: Output) -> bool:
    """List the subsets of `size` optional items that hold the first `kept`. False if the output is full.

    Among equal gains codes ascend, so a move never leads to an itemset that comes earlier in order.
    """
    gains, places, slacks = walk.gains, walk.places, walk.slacks
    length = shape.fixed + size
    threshold = threshold_for(goal, length)
    for place in range(size):
        flip(walk, place)
    slack = shape.utility + walk.sums[size] - threshold
    mover = size + 1
    places[mover] = shape.optional
    while True:
        outcome = list_members(walk, length, threshold + slack, shape.support, goal, out)
        if outcome == FULL:
            return False
        if outcome == LISTED and mover - 1 > kept:
            mover -= 1
            places[mover], slacks[mover] = mover - 1, slack
        while mover <= size:
            place = places[mover] + 1
            flip(walk, place - 1)
            if outcome == LISTED and place < places[mover + 1] and gains[mover - 1] - gains[place] <= slacks[mover]:
                flip(walk, place)
                places[mover], slack = place, slacks[mover] - (gains[mover - 1] - gains[place])
                break
            flip(walk, mover - 1)
            mover, outcome = mover + 1, LISTED
        if mover > size:
            break
    for place in range(size):
        flip(walk, place)
    return True


@inlined
def kept_if_maximal(walk: Walk, shape: Shape, size: int, goal: Goal) -> int:
    """How many of the best optional items a maximal subset of this size must hold; more than `size` if none is."""
    if not goal.maximal or size == shape.most:
        return 0
    kept = shape.harmless
    if size >= kept:
        worst_longer = walk.sums[kept] + walk.sums[shape.optional] - walk.sums[shape.optional - (size + 1 - kept)]
        if shape.utility + worst_longer >= goal.threshold:
            return size + 1
    return kept


@kernel
def list_itemsets(families: Ints, at: int, end: int, goal: Goal, walk: Walk, out: Output) -> int:
    """List the itemsets of the families from `at`. Gives `end`, or the family within which the output filled up."""
    families, walk, out = raw(families), raw(walk), raw(out)
    while at < end:
        shape = prepare(families, at, goal, walk)
        ordered = False
        # The best size comes first, so that a full output holds itemsets that raise the threshold of a top N.
        peak = min(max(shape.gaining, shape.fewest), shape.most)
        for step in range(shape.most - shape.fewest + 1):
            size = peak + step if peak + step <= shape.most else shape.most - step
            kept = kept_if_maximal(walk, shape, size, goal)
            if kept > size or shape.utility + walk.sums[size] < threshold_for(goal, shape.fixed + size):
                continue
            if not ordered:
                order_by_code(families, at, shape, walk)
                ordered = True
            if not list_subsets(walk, shape, size, kept, goal, out):
                return at
        at += family_size(shape.fixed, shape.optional)
    return end
