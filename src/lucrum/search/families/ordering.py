"""The documented order: utility descending, then shorter first, then by the ascending lists of codes.

NumPy's vectorised sort orders one 64-bit key an itemset, which holds as much of that as fits. The itemsets whose keys
tie are then compared in full.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from lucrum.core.arrays import Int64s, ItemsetArrays, offsets_of
from lucrum.core.threads import run_all
from lucrum.jit.decorators import inlined, kernel
from lucrum.jit.intrinsics import prefetch, raw
from lucrum.search.constraints import LOWEST
from lucrum.search.pairs import first_gap

_CHUNK = 2**15  # itemsets in one task
_MOST_COMPARED = 2**9  # itemsets that are quicker to sort without keys
_FEWEST_CHUNKS_FOR_THREADS = 8  # in a sort, where sharing takes a pass of its own
_AHEAD = 16  # itemsets that are being fetched from memory


class KeyLayout(NamedTuple):
    """A key is, from its high end: the distance from the best utility, the length, some codes, and the index."""

    best: int
    dropped_bits: int  # of the distance, if even that does not fit
    shortest: int
    length_bits: int
    skipped: int  # leading codes that all the itemsets share
    code_bits: int
    codes: int
    index_bits: int


@kernel
def _extremes(found: ItemsetArrays, keys: Int64s, mask: int) -> tuple[int, int, int, int]:
    """The greatest utility, negated utility, length and negated length of the itemsets with these keys."""
    count, found, keys = len(keys), raw(found), raw(keys)
    best = minus_worst = longest = minus_shortest = LOWEST
    for at in range(count):
        index = keys[at] & mask
        utility, length = found.utilities[index], found.offsets[index + 1] - found.offsets[index]
        best, minus_worst = max(best, utility), max(minus_worst, -utility)
        longest, minus_shortest = max(longest, length), max(minus_shortest, -length)
    return best, minus_worst, longest, minus_shortest


@kernel
def _make_keys(found: ItemsetArrays, keys: Int64s, layout: KeyLayout) -> None:
    """Put new keys in place of old ones, of which only the index is read."""
    count, found, keys = len(keys), raw(found), raw(keys)
    for at in range(count):
        index = keys[at] & ((1 << layout.index_bits) - 1)
        first = found.offsets[index]
        length = found.offsets[index + 1] - first
        key = (layout.best - found.utilities[index]) >> layout.dropped_bits
        if layout.length_bits:
            key = key << layout.length_bits | length - layout.shortest
        for place in range(layout.skipped, layout.skipped + layout.codes):
            key = key << layout.code_bits | found.items[first + min(place, length - 1)]
        keys[at] = key << layout.index_bits | index


@inlined
def _precedes(found: ItemsetArrays, left: int, right: int) -> bool:
    if found.utilities[left] != found.utilities[right]:
        return bool(found.utilities[left] > found.utilities[right])
    at, other = found.offsets[left], found.offsets[right]
    end, longer = found.offsets[left + 1], found.offsets[right + 1] - other - (found.offsets[left + 1] - at)
    if longer:
        return bool(longer > 0)
    while at < end - 1 and found.items[at] == found.items[other]:
        at, other = at + 1, other + 1
    return bool(found.items[at] < found.items[other])


@kernel
def _settle_ties(found: ItemsetArrays, keys: Int64s, begin: int, end: int, index_bits: int) -> None:
    """Turn sorted keys into indices, and Shellsort each run of equal keys."""
    found, keys, mask = raw(found), raw(keys), (1 << index_bits) - 1
    while begin < end:
        stop, key = begin, keys[begin] >> index_bits
        while stop < end and keys[stop] >> index_bits == key:
            if stop + _AHEAD < end:
                prefetch(found.offsets, keys[stop + _AHEAD] & mask)
                prefetch(found.utilities, keys[stop + _AHEAD] & mask)
                prefetch(found.items, found.offsets[keys[stop + _AHEAD // 2] & mask])
            keys[stop] &= mask
            stop += 1
        gap = first_gap(stop - begin)
        while gap:
            for at in range(begin + gap, stop):
                index, to = keys[at], at
                while to - gap >= begin and _precedes(found, index, keys[to - gap]):
                    keys[to] = keys[to - gap]
                    to -= gap
                keys[to] = index
            gap //= 3
        begin = stop


@kernel
def _count_items(found: ItemsetArrays, chosen: Int64s, begin: int, end: int) -> int:
    """How many items the itemsets `chosen[begin:end]` hold."""
    items, found, chosen = 0, raw(found), raw(chosen)
    for at in range(begin, end):
        items += found.offsets[chosen[at] + 1] - found.offsets[chosen[at]]
    return items


@kernel
def _copy_itemsets(found: ItemsetArrays, chosen: Int64s, begin: int, end: int, target: ItemsetArrays, to: int) -> None:
    """Copy `chosen[begin:end]` to the same places of the target, with their items from `to` on."""
    found, chosen, target = raw(found), raw(chosen), raw(target)
    for at in range(begin, end):
        if at + _AHEAD < end:
            prefetch(found.offsets, chosen[at + _AHEAD])
            prefetch(found.utilities, chosen[at + _AHEAD])
            prefetch(found.supports, chosen[at + _AHEAD])
            prefetch(found.items, found.offsets[chosen[at + _AHEAD // 2]])
        index = chosen[at]
        for cell in range(found.offsets[index], found.offsets[index + 1]):
            target.items[to] = found.items[cell]
            to += 1
        target.offsets[at + 1] = to
        target.utilities[at], target.supports[at] = found.utilities[index], found.supports[index]


def _spans(count: int) -> list[tuple[int, int]]:
    return [(begin, min(begin + _CHUNK, count)) for begin in range(0, count, _CHUNK)]


def take(found: ItemsetArrays, chosen: Int64s, threads: int = 1) -> ItemsetArrays:
    """The itemsets at the given indices."""
    spans = _spans(len(chosen))
    starts = offsets_of(np.array(run_all(lambda span: _count_items(found, chosen, *span), spans, threads), np.int64))
    offsets, items = np.empty(len(chosen) + 1, np.int64), np.empty(starts[-1], found.items.dtype)
    offsets[0] = 0
    target = ItemsetArrays(offsets, items, np.empty_like(chosen), np.empty_like(chosen))
    run_all(lambda at: _copy_itemsets(found, chosen, *spans[at], target, starts[at]), range(len(spans)), threads)
    return target


def join(chunks: list[ItemsetArrays]) -> ItemsetArrays:
    if len(chunks) == 1:
        return chunks[0]
    offsets = offsets_of(np.concatenate([np.diff(chunk.offsets) for chunk in chunks]))
    return ItemsetArrays(offsets, *(np.concatenate(arrays) for arrays in list(zip(*chunks, strict=True))[1:]))


def _key_layout(found: ItemsetArrays, chunks: list[Int64s], skipped: int, code_bits: int, threads: int) -> KeyLayout:
    index_bits = len(found.utilities).bit_length()
    extremes = run_all(lambda keys: _extremes(found, keys, (1 << index_bits) - 1), chunks, threads)
    best, minus_worst, longest, minus_shortest = np.max(extremes, axis=0).tolist()
    length_bits = (longest + minus_shortest).bit_length()
    spare = 63 - index_bits - (best + minus_worst).bit_length()
    if spare < length_bits:
        return KeyLayout(best, max(-spare, 0), 0, 0, skipped, 0, 0, index_bits)
    codes = min((spare - length_bits) // code_bits, longest - skipped)
    return KeyLayout(best, 0, -minus_shortest, length_bits, skipped, code_bits, codes, index_bits)


def _sort(keys: Int64s, threads: int) -> None:
    if threads == 1 or len(keys) < _FEWEST_CHUNKS_FOR_THREADS * _CHUNK:
        keys.sort()
    else:
        keys.partition(len(keys) // 2)
        run_all(lambda half: _sort(half, (threads + 1) // 2), np.split(keys, [len(keys) // 2]), 2)


def _arrange(
    found: ItemsetArrays, keys: Int64s, skipped: int, code_bits: int, threads: int
) -> list[tuple[Int64s, int]]:
    """Turn keys into indices in order, but for the long runs of ties, which are given back for keys of their own."""
    chunks = [keys[begin:end] for begin, end in _spans(len(keys))]
    layout = _key_layout(found, chunks, skipped, code_bits, threads)
    run_all(lambda chunk: _make_keys(found, chunk, layout), chunks, threads)
    _sort(keys, threads)
    mask = (1 << layout.index_bits) - 1
    starts = np.searchsorted(keys, keys[::_CHUNK] & ~mask)
    stops = np.searchsorted(keys, keys[::_CHUNK] | mask, side="right")
    long = {(start, stop) for start, stop in zip(starts.tolist(), stops.tolist(), strict=True) if stop - start > _CHUNK}
    if long == {(0, len(keys))} and not layout.codes:  # they are all the same itemset
        keys &= mask
        return []
    edges = sorted({*starts.tolist(), *(stop for _, stop in long), len(keys)})
    short = [span for span in pairwise(edges) if span not in long]
    run_all(lambda span: _settle_ties(found, keys, *span, layout.index_bits), short, threads)
    return [(keys[start:stop], skipped + layout.codes) for start, stop in long]


def order_of(found: ItemsetArrays, threads: int) -> Int64s:
    """The indices of the itemsets, in the documented order."""
    order = np.arange(len(found.utilities))
    if len(order) <= min(_MOST_COMPARED, _CHUNK):
        _settle_ties(found, order, 0, len(order), len(order).bit_length())
        return order
    runs, code_bits = [(order, 0)], int(found.items.max(initial=1)).bit_length()
    while runs:
        runs += _arrange(found, *runs.pop(), code_bits, threads)
    return order


def order_by_items(found: ItemsetArrays, threads: int) -> Int64s:
    """The indices of the itemsets, shorter first and then by their codes."""
    return order_of(found._replace(utilities=np.zeros_like(found.utilities)), threads)


def _average_ranks(found: ItemsetArrays) -> Int64s:
    """Integers that compare as the averages do. Floats tell apart all fractions whose denominators are below 2**26."""
    lengths = np.diff(found.offsets)
    wholes, remainders = np.divmod(found.utilities, lengths)
    high, low = (np.unique(keys, return_inverse=True)[1] for keys in (wholes, remainders / lengths))
    ranks: Int64s = high * (low.max(initial=0) + 1) + low
    return ranks


def in_order(found: ItemsetArrays, threads: int = 1, top: int | None = None, average: bool = False) -> ItemsetArrays:
    """The itemsets in the documented order, or the first `top` of them."""
    keyed = found._replace(utilities=_average_ranks(found)) if average else found
    return take(found, order_of(keyed, threads)[:top], threads)
