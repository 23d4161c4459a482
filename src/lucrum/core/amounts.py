"""Amounts as whole numbers of one small unit: what is float noise, their totals and width, and changes of the unit.

Float noise: a float, or text with a decimal point, of `NOISY_DIGITS` or more significant digits is read at
`KEPT_DIGITS`, or at `SAFE_DECIMALS` decimals if that keeps more. Integers, decimal types and text without a point are
never noise.
"""

from decimal import Context, Decimal
from typing import Any, TypeVar

import numpy as np

from lucrum.core.arrays import MAX_TOTAL, Bools, Floats, Ints
from lucrum.errors import LimitError

MAX_DECIMALS = 18
TOO_LARGE = "the utilities add up to more than 64 bits hold (about 9.2e18); give them in a larger unit"

NOISY_DIGITS, KEPT_DIGITS, SAFE_DECIMALS = 15, 12, 6
RESIDUE_DECIMALS = 9  # an amount that shows in so many decimals is meant, whatever stands beside it

TENTHS = 0.1 ** np.arange(128)  # by number of places
_POWERS = 10 ** np.arange(19, dtype=np.int64)

Integers = TypeVar("Integers", bound=Any)  # a NumPy array or a Polars expression


def without_noise(value: float) -> Decimal:
    """The number that a float stands for: 0.1 + 0.2 is 0.3."""
    number = Decimal(str(value))
    if len(number.as_tuple().digits) < NOISY_DIGITS:
        return number
    kept = Context(prec=max(KEPT_DIGITS, number.adjusted() + 1 + SAFE_DECIMALS))
    return number if value.is_integer() else number.normalize(kept)


def is_residue(sizes: Floats) -> Bools:
    """Which floats, given without signs, are what a subtraction leaves in place of 0, such as 5.6e-17 beside cents."""
    return sizes < min(10.0**-RESIDUE_DECIMALS, sizes.max(initial=0) / 10.0**KEPT_DIGITS)


def divided(units: Integers, divisors: Integers) -> Integers:
    """Quotients rounded to whole numbers. A tie goes to the even one."""
    below, rest = units // divisors, units % divisors
    nearest: Integers = below + (rest + below % 2 > divisors - rest)
    return nearest


def spare_decimals(common: int, decimals: int) -> int:
    """How many of their decimals are 0 in all values that are multiples of `common`."""
    return max(places for places in range(decimals + 1) if common % 10**places == 0)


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
    spare = spare_decimals(int(np.gcd.reduce(values)), decimals)
    return (narrowed(values // np.int64(10**spare)) if spare else values), decimals - spare


def rescaled(values: Ints, places: Ints, decimals: int) -> tuple[Ints, bool]:
    """Values with so many decimal `places` each as int64 with `decimals` places, and whether any was rounded."""
    shifts = decimals - places.astype(np.int64)
    scaled = values * _POWERS.take(shifts, mode="clip")
    if shifts.min(initial=0) >= 0:
        return scaled, False
    units = _POWERS.take(-shifts, mode="clip")
    kept = divided(scaled, units)
    kept[-shifts >= len(_POWERS)] = 0  # less than one unit, as a value has at most 19 digits
    return kept, bool((kept * units != scaled).any())
