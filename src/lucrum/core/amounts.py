"""Arrays of utilities as whole numbers of one small unit: their totals, their width and changes of the unit."""

import numpy as np

from lucrum.core.arrays import MAX_TOTAL, Ints
from lucrum.errors import LimitError

MAX_DECIMALS = 18
TOO_LARGE = "the utilities add up to more than 64 bits hold (about 9.2e18); give them in a larger unit"

TENTHS = 0.1 ** np.arange(128)  # by number of places
_POWERS = 10 ** np.arange(19, dtype=np.int64)


def largest(values: Ints) -> int:
    """The largest value, signs ignored."""
    return max(int(values.max(initial=0)), -int(values.min(initial=0)))


def utility_type(most: int) -> type[np.int32] | type[np.int64]:
    """The narrowest type for utilities of up to `most`, signs ignored."""
    return np.int32 if most < 2**31 else np.int64


def narrowed(values: Ints) -> Ints:
    """The values as int32 if all fit."""
    return values.astype(utility_type(largest(values)), copy=False)


def gains_and_losses(values: Ints) -> tuple[int, int]:
    """The sums of the positive and the negative values, both as positive numbers. Exact even past 64 bits."""
    losses = -_sum(np.minimum(values, 0)) if values.min(initial=0) < 0 else 0
    return _sum(values) + losses, losses


def _sum(values: Ints) -> int:
    if values.dtype == np.int32:
        return int(values.sum(dtype=np.int64))
    return (int((values >> 32).sum()) << 32) + int((values & 0xFFFFFFFF).sum(dtype=np.uint64))


def fitting_decimals(total: int, decimals: int, count: int) -> int:
    """The most places that can be kept of `count` values whose sizes add up to `total` units of 10 ** -decimals."""
    for kept in range(min(decimals, MAX_DECIMALS), -1, -1):
        rounding = count if kept < decimals else 0  # each value may be rounded up
        if total // 10 ** (decimals - kept) + rounding <= MAX_TOTAL:
            return kept
    raise LimitError(TOO_LARGE)


def trimmed(values: Ints, decimals: int) -> tuple[Ints, int]:
    """The same numbers with the fewest decimals."""
    common = int(np.gcd.reduce(values))
    spare = max(places for places in range(decimals + 1) if common % 10**places == 0)
    return (narrowed(values // np.int64(10**spare)) if spare else values), decimals - spare


def rescaled(values: Ints, places: Ints, decimals: int) -> tuple[Ints, bool]:
    """Values with so many decimal `places` each as int64 with `decimals` places, and whether any was rounded.

    A tie goes to the even neighbour.
    """
    shifts = decimals - places.astype(np.int64)
    scaled = values * _POWERS.take(shifts, mode="clip")
    if shifts.min(initial=0) >= 0:
        return scaled, False
    units = _POWERS.take(-shifts, mode="clip")
    kept, rest = np.divmod(scaled, units)
    kept += 2 * rest + kept % 2 > units
    kept[-shifts >= len(_POWERS)] = 0  # less than one unit, as a value has at most 19 digits
    return kept, bool(rest.any())
