"""Keeping the itemsets that no other one contains."""

from typing import NamedTuple

import numpy as np

from lucrum.arrays import Found, Ints, offsets_of
from lucrum.compiled.intrinsics import raw
from lucrum.compiled.jit import inlined, kernel
from lucrum.engines.families.ordering import take

_EFFORT = 2**24


class _Index(NamedTuple):
    """For each item, the itemsets kept so far that hold it: `holders[starts[item]:ends[item]]`."""

    starts: Ints
    ends: Ints
    holders: Ints
    signatures: Ints  # beside each holder, a bit for each of its codes modulo 64


@inlined
def _contains(found: Found, outer: int, inner: int) -> bool:
    at, end = found.offsets[outer], found.offsets[outer + 1]
    for cell in range(found.offsets[inner], found.offsets[inner + 1]):
        while at < end and found.items[at] < found.items[cell]:
            at += 1
        if at == end or found.items[at] != found.items[cell]:
            return False
    return True


@kernel
def _sift(found: Found, longest_first: Ints, at: int, index: _Index, kept: Ints) -> int:
    """Go on from `longest_first[at]` for a while, marking in `kept` what no earlier itemset contains."""
    found, index, effort = raw(found), raw(index), _EFFORT
    while at < len(longest_first) and effort > 0:
        itemset = longest_first[at]
        at += 1
        signature, first, end = 0, 0, 1 << 62
        for cell in range(found.offsets[itemset], found.offsets[itemset + 1]):
            item = found.items[cell]
            signature |= 1 << (item & 63)
            if index.ends[item] - index.starts[item] < end - first:
                first, end = index.starts[item], index.ends[item]
        effort -= end - first + 64
        while first < end and (
            signature & ~index.signatures[first] or not _contains(found, index.holders[first], itemset)
        ):
            first += 1
        if first < end:
            holder = index.holders[first]
            if found.offsets[holder + 1] - found.offsets[holder] == found.offsets[itemset + 1] - found.offsets[itemset]:
                found.utilities[holder] += found.utilities[itemset]
                found.supports[holder] += found.supports[itemset]
        else:
            kept[itemset] = True
            for cell in range(found.offsets[itemset], found.offsets[itemset + 1]):
                item = found.items[cell]
                index.holders[index.ends[item]], index.signatures[index.ends[item]] = itemset, signature
                index.ends[item] += 1
    return at


def keep_maximal(found: Found) -> Found:
    """The itemsets without a superset among the others. Equal ones are added up, in `found` itself."""
    starts = offsets_of(np.bincount(found.items))
    index = _Index(starts, starts.copy(), np.empty(starts[-1], np.uint32), np.empty(starts[-1], np.int64))
    longest_first, kept = np.argsort(-np.diff(found.offsets), kind="stable"), np.zeros(len(found.utilities), np.bool_)
    at = 0
    while at < len(kept):
        at = _sift(found, longest_first, at, index, kept)
    return take(found, np.flatnonzero(kept))
