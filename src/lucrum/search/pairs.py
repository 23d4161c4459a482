"""Sorting inside a kernel, without allocating."""

from lucrum.core.arrays import Int64s
from lucrum.jit.decorators import helper, inlined


@inlined
def first_gap(count: int) -> int:
    """For Shellsort with Knuth's gaps 1, 4, 13, ...: the first that is about a ninth of the count."""
    gap = 1
    while 9 * (gap + 1) <= count:
        gap = 3 * gap + 1
    return gap


@helper
def sort_pairs(pairs: Int64s, begin: int, count: int) -> None:
    """Sort the (key, value) pairs laid flat from `pairs[begin]`: keys descending, then values ascending.

    Shellsort, which for the few pairs of most calls is a plain insertion sort.
    """
    gap = first_gap(count)
    end = begin + 2 * count
    while gap:
        step = 2 * gap
        at = begin + step
        while at < end:
            key, value = pairs[at], pairs[at + 1]
            to = at
            while to - step >= begin:
                other = pairs[to - step]
                if other > key or (other == key and pairs[to - step + 1] < value):
                    break
                pairs[to], pairs[to + 1] = other, pairs[to - step + 1]
                to -= step
            pairs[to], pairs[to + 1] = key, value
            at += 2
        gap //= 3
