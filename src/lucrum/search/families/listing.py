"""From families to itemsets."""

from typing import NamedTuple

from lucrum.core.arrays import Codes, Int64s, ItemsetArrays
from lucrum.jit.decorators import helper, inlined, kernel
from lucrum.jit.intrinsics import lowest_bit, raw
from lucrum.search.constraints import Constraints, threshold_for
from lucrum.search.families.layout import HEAD, family_size
from lucrum.search.families.walk import Shape, Walk, prepare
from lucrum.search.pairs import sort_pairs


class Output(NamedTuple):
    """Where itemsets are listed. One that ties with the threshold must not come after `last` in order."""

    found: ItemsetArrays
    used: Int64s  # how many itemsets `found` holds, and where their items end
    itemset_room: int
    item_room: int
    last: Codes  # `constraints.tie_length` codes


LISTED, PAST_LAST, FULL = range(3)


@inlined
def flip(walk: Walk, place: int) -> None:
    bit = walk.bit_of[place]
    walk.members[bit >> 6] ^= 1 << (bit & 63)


@inlined
def order_by_code(families: Int64s, at: int, shape: Shape, walk: Walk) -> None:
    """Fill `by_code` and `bit_of`, and make the fixed items the members."""
    by_code, count = walk.by_code, shape.fixed + shape.optional
    for place in range(shape.fixed):
        by_code[2 * place], by_code[2 * place + 1] = -families[at + HEAD + place], -1
    for place in range(shape.optional):
        to = 2 * (shape.fixed + place)
        by_code[to], by_code[to + 1] = -families[at + HEAD + shape.fixed + 2 * place + 1], place
    sort_pairs(by_code, 0, count)
    for word in range((count + 63) >> 6):
        walk.members[word] = 0
    for bit in range(count):
        place = by_code[2 * bit + 1]
        if place < 0:
            walk.members[bit >> 6] |= 1 << (bit & 63)
        else:
            walk.bit_of[place] = bit


@inlined
def list_members(walk: Walk, length: int, utility: int, support: int, constraints: Constraints, out: Output) -> int:
    found, index, begin = out.found, out.used[0], out.used[1]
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
    if length == constraints.tie_length and utility == threshold_for(constraints, length):
        same = 0
        while same < length and found.items[begin + same] == out.last[same]:
            same += 1
        if same < length and found.items[begin + same] > out.last[same]:
            return PAST_LAST
    found.offsets[index + 1], found.utilities[index], found.supports[index] = to, utility, support
    out.used[0], out.used[1] = index + 1, to
    return LISTED


@helper
def list_subsets(walk: Walk, shape: Shape, size: int, kept: int, constraints: Constraints, out: Output) -> bool:
    """List the subsets of `size` optional items that hold the first `kept`. False if the output is full.

    Among equal gains codes ascend, so a move never leads to an itemset that comes earlier in order.
    """
    gains, places, slacks = walk.gains, walk.places, walk.slacks
    length = shape.fixed + size
    threshold = threshold_for(constraints, length)
    for place in range(size):
        flip(walk, place)
    slack = shape.utility + walk.sums[size] - threshold
    mover = size + 1
    places[mover] = shape.optional
    while True:
        outcome = list_members(walk, length, threshold + slack, shape.support, constraints, out)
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
def kept_if_maximal(walk: Walk, shape: Shape, size: int, constraints: Constraints) -> int:
    """How many of the best optional items a maximal subset of this size must hold; more than `size` if none is."""
    if not constraints.maximal or size == shape.most:
        return 0
    kept = shape.harmless
    if size >= kept:
        worst_longer = walk.sums[kept] + walk.sums[shape.optional] - walk.sums[shape.optional - (size + 1 - kept)]
        if shape.utility + worst_longer >= threshold_for(constraints, shape.fixed + size + 1):
            return size + 1
    return kept


@kernel
def list_itemsets(families: Int64s, constraints: Constraints, walk: Walk, out: Output) -> bool:
    """List the wanted itemsets of the families, each once. False if the output filled up first."""
    at, end, families, walk, out = 0, len(families), raw(families), raw(walk), raw(out)
    while at < end:
        shape = prepare(families, at, constraints, walk)
        ordered = False
        # The best size comes first, so that a full output holds itemsets that raise the threshold of a top N.
        peak = min(max(shape.gaining, shape.fewest), shape.most)
        for step in range(shape.most - shape.fewest + 1):
            size = peak + step if peak + step <= shape.most else shape.most - step
            kept = kept_if_maximal(walk, shape, size, constraints)
            if kept > size or shape.utility + walk.sums[size] < threshold_for(constraints, shape.fixed + size):
                continue
            if not ordered:
                order_by_code(families, at, shape, walk)
                ordered = True
            if not list_subsets(walk, shape, size, kept, constraints, out):
                return False
        at += family_size(shape.fixed, shape.optional)
    return True
