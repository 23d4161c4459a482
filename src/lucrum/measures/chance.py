"""What chance would give in transactions of the same size, and the test of being beyond it.

An itemset must beat every way of splitting it in two, as in Webb and Vreeken, "Efficient Discovery of the Most
Interesting Associations".
"""

import math
from collections.abc import Iterable
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from lucrum.core.arrays import Bools, Floats, Int64s, Ints, Rows
from lucrum.core.dataset import Dataset
from lucrum.jit.decorators import inlined, kernel
from lucrum.jit.intrinsics import count_bits, raw

LONGEST = 6
"""The most items whose splits are all tried: their number triples with each item."""

BAND_COUNT = 64
RISK = 0.05
_BAND_STARTS = np.array([math.isqrt(2**band - 1) + 1 for band in range(BAND_COUNT - 1)])
_CHUNK_CELLS = 2**22
_NOISE = 1e-14  # what adding up the bands can leave of an exact 0


class Counts(NamedTuple):
    """What one pass over the rows tells."""

    supports: Int64s  # by code
    band_sizes: Int64s  # the transactions in each of the `BAND_COUNT` bands
    item_count: int  # those that occur; a group shares its catalog with the others


def bands_of(rows: Rows) -> Ints:
    """The band of each row: `(length * length).bit_length()`."""
    return np.searchsorted(_BAND_STARTS, rows.offsets[1:] - rows.offsets[:-1], side="right")


def supports_of(rows: Rows, item_count: int) -> Int64s:
    supports = np.bincount(rows.items[:_CHUNK_CELLS], minlength=item_count)
    for start in range(_CHUNK_CELLS, len(rows.items), _CHUNK_CELLS):  # NumPy widens the codes that it counts
        supports += np.bincount(rows.items[start : start + _CHUNK_CELLS], minlength=item_count)
    return supports


def count_data(dataset: Dataset) -> Counts:
    supports, band_sizes = added(dataset.map_rows(partial(_count, item_count=len(dataset.catalog))))
    return Counts(supports, band_sizes, int(np.count_nonzero(supports > 0)))


def _count(rows: Rows, item_count: int) -> tuple[Ints, Ints]:
    return supports_of(rows, item_count), np.bincount(bands_of(rows), minlength=BAND_COUNT)


def added(outcomes: Iterable[tuple[Ints, ...]]) -> tuple[Ints, ...]:
    """The sums of the arrays that each partition gave."""
    remaining = iter(outcomes)
    sums = next(remaining)
    for outcome in remaining:
        sums = tuple(map(np.add, sums, outcome))
    return sums


@lru_cache(maxsize=2**12)
def hurdles(item_count: int) -> Floats:
    """By length, the evidence that an itemset needs: the risk is shared among all itemsets and all their splits."""
    return np.array(
        [math.log(max(math.comb(item_count, length), 1) / RISK * 2 ** (length - 1)) for length in range(LONGEST + 1)]
    )


def beyond_chance(supports: Ints, expected: Floats, lengths: Ints | int, item_count: int) -> Bools:
    """Which itemsets pass the Poisson tail bound. One whose expected support is NaN does not."""
    with np.errstate(divide="ignore", invalid="ignore"):
        evidence = supports * np.log(supports / expected) - supports + expected
    passed: Bools = (supports > expected) & (evidence >= hurdles(item_count).take(lengths, mode="clip"))
    return passed


@inlined
def clears(support: float, expected: float, hurdle: float) -> bool:
    """`beyond_chance`, for kernels. The evidence is at most `surplus ** 2 / (2 * expected)`, which needs no log."""
    surplus = support - expected
    if surplus <= 0 or surplus * surplus < 2 * expected * hurdle:
        return False
    return support * math.log(support / expected) - surplus >= hurdle


def excess_of(add_ons: Ints, supports: Ints, expected: Floats) -> Floats:
    """`add_on * (1 - 1 / affinity)` in the rows' units, and 0 without support."""
    beyond = 1 - expected / np.maximum(supports, 1)
    return np.where(np.abs(beyond) < _NOISE, 0.0, add_ons * beyond) + 0.0  # which turns -0.0 into 0.0


def to_12_digits(values: Floats) -> Floats:
    """Without the noise of floats, so that equal measures tie."""
    scale = 10.0 ** (11 - np.floor(np.log10(np.maximum(np.minimum(np.abs(values), 1e300), 1e-280))))
    rounded: Floats = np.rint(values * scale) / scale
    return rounded


class Chances(NamedTuple):
    """For itemsets of one length."""

    expected: Floats  # the greatest over all splits
    sound: Bools  # it and each of its subsets of two or more are beyond chance
    splits: Floats  # for each item: the expected support of the split into it and the others
    others: Int64s  # for each item: the support of the others
    bands: Int64s  # for each band: the support there


@kernel
def judge(
    table: Int64s, length: int, sizes: Int64s, needed: Floats, chances: Chances, first: int, stop: int, effort: int
) -> int:
    """Fill `chances` from `table[itemset, subset, band]`, which counts transactions. A subset is a mask of items."""
    table, bands, whole = raw(table), len(sizes), (1 << length) - 1
    while first < stop and effort > 0:
        start, sound = first * (whole + 1) * bands, True
        for subset in range(whole, 2, -1):
            if count_bits(subset) > 1 and sound:
                most, part = 0.0, (subset - 1) & subset
                while part > subset - part:
                    most = max(most, _expected(table, start + part * bands, start + (subset - part) * bands, sizes))
                    part = (part - 1) & subset
                sound = clears(_total(table, start + subset * bands, bands), most, needed[count_bits(subset)])
                if subset == whole:
                    chances.expected[first] = most
        chances.sound[first] = sound
        for member in range(length):
            own, others = start + (1 << member) * bands, start + (whole - (1 << member)) * bands
            chances.splits[first * length + member] = _expected(table, own, others, sizes)
            chances.others[first * length + member] = _total(table, others, bands)
        for band in range(bands):
            chances.bands[first * bands + band] = table[start + whole * bands + band]
        effort -= (whole * bands * length) << 2
        first += 1
    return first


@inlined
def _expected(table: Int64s, one: int, other: int, sizes: Int64s) -> float:
    expected = 0.0
    for band in range(len(sizes)):
        expected += float(table[one + band]) * table[other + band] / sizes[band]
    return expected


@inlined
def _total(table: Int64s, start: int, bands: int) -> int:
    total = 0
    for band in range(bands):
        total += table[start + band]
    return total
