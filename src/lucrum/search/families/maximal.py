"""Keeping the itemsets that no other one contains."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lucrum.core.arrays import Bools, Int64s, ItemsetArrays, Uint32s, offsets_of
from lucrum.jit.decorators import inlined, kernel
from lucrum.jit.intrinsics import raw, widen
from lucrum.search.families.ordering import order_by_items, take

_EFFORT, _EFFORT_AN_ITEMSET = 2**24, 64  # between two looks at the halt flag, and beside an itemset's items


class _Index(NamedTuple):
    """For each item, the itemsets kept so far that hold it: `holders[starts[item]:ends[item]]`."""

    starts: Int64s
    ends: Int64s
    longer: Int64s  # where those end that have more items than `lengths[item]`
    lengths: Int64s
    latest: Int64s  # the holder that last contained an itemset
    holders: Uint32s
    signatures: Int64s  # beside each holder, a bit for each of its codes modulo 64


@inlined
def _contains(found: ItemsetArrays, outer: int, inner: int) -> bool:
    at, end = found.offsets[outer], found.offsets[outer + 1]
    for cell in range(found.offsets[inner], found.offsets[inner + 1]):
        while at < end and found.items[at] < found.items[cell]:
            at += 1
        if at == end or found.items[at] != found.items[cell]:
            return False
    return True


@inlined
def _length(found: ItemsetArrays, itemset: int) -> int:
    length: int = found.offsets[itemset + 1] - found.offsets[itemset]
    return length


@inlined
def _try_holders(found: ItemsetArrays, index: _Index, item: int, itemset: int, signature: int) -> int:
    """How many of an item's longer holders fail to contain the itemset before one does.

    The search goes round from the last success, since neighbouring itemsets have neighbouring supersets.
    """
    first, end, at = index.starts[item], index.longer[item], index.latest[item]
    for tried in range(end - first):
        if not signature & ~index.signatures[at] and _contains(found, index.holders[at], itemset):
            index.latest[item] = at
            return tried
        at = at + 1 if at + 1 < end else first
    count: int = end - first
    return count


@kernel
def _sift(found: ItemsetArrays, longest_first: Int64s, at: int, index: _Index, kept: Bools) -> int:
    """Go on from `longest_first[at]` for a while, marking what no other contains. Equal ones are neighbours."""
    found, index, effort = raw(found), raw(index), _EFFORT
    while at < len(longest_first) and effort > 0:
        itemset = longest_first[at]
        length = _length(found, itemset)
        effort -= length + _EFFORT_AN_ITEMSET
        at += 1
        if at < len(longest_first) and _contains(found, longest_first[at], itemset):
            found.utilities[longest_first[at]] += found.utilities[itemset]
            found.supports[longest_first[at]] += found.supports[itemset]
            continue
        signature, rarest, count = 0, 0, 1 << 62
        for cell in range(found.offsets[itemset], found.offsets[itemset + 1]):
            item = widen(found.items[cell])
            signature |= 1 << (item & 63)
            if index.lengths[item] != length:
                index.lengths[item], index.longer[item] = length, index.ends[item]
            if index.longer[item] - index.starts[item] < count:
                rarest, count = item, index.longer[item] - index.starts[item]
        tried = _try_holders(found, index, rarest, itemset, signature)
        effort -= tried
        if tried == count:
            kept[itemset] = True
            for cell in range(found.offsets[itemset], found.offsets[itemset + 1]):
                item = found.items[cell]
                index.holders[index.ends[item]], index.signatures[index.ends[item]] = itemset, signature
                index.ends[item] += 1
    return at


def keep_maximal(found: ItemsetArrays, is_halted: Callable[[], object] = bool) -> ItemsetArrays:
    """The itemsets without a superset among the others. Equal ones are added up, in `found` itself."""
    starts = offsets_of(np.bincount(found.items))
    holders, signatures = np.empty(starts[-1], np.uint32), np.empty(starts[-1], np.int64)
    index = _Index(starts, starts.copy(), starts.copy(), np.zeros_like(starts), starts.copy(), holders, signatures)
    longest_first = order_by_items(found, threads=1)[::-1].copy()
    at, kept = 0, np.zeros(len(longest_first), np.bool_)
    while at < len(kept) and not is_halted():
        at = _sift(found, longest_first, at, index, kept)
    return take(found, np.flatnonzero(kept))
