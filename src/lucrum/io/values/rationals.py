"""Exact arithmetic on columns. Nothing wraps, and no quotient is cut short."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import polars as pl

from lucrum.core.amounts import TOO_LARGE, largest
from lucrum.core.arrays import MAX_TOTAL, Bools, Ints
from lucrum.errors import LimitError
from lucrum.io.values.numbers import MAX_DIGITS, Amounts, from_numbers

_ROOM = 2**62  # the sum of two such numbers fits in int64


@dataclass(frozen=True)
class Rationals:
    """The numbers `top / bottom`. A null is 0 / 0, and any other bottom is positive.

    The arrays are int64, or hold Python's integers. One of length 1 stands for all rows.
    """

    top: Ints
    bottom: Ints

    @classmethod
    def of(cls, amounts: Amounts) -> "Rationals":
        units = amounts.units.fill_null(0)
        top = units.cast(pl.Int64).to_numpy() if amounts.largest() < _ROOM else np.array(units.to_list(), object)
        bottom = _single(10**amounts.decimals)
        return cls(top, bottom * amounts.units.is_not_null().to_numpy() if amounts.units.has_nulls() else bottom)

    @classmethod
    def constant(cls, value: Fraction | int) -> "Rationals":
        return cls(_single(value.numerator), _single(value.denominator))

    def __neg__(self) -> "Rationals":
        return Rationals(-self.top, self.bottom)

    def __abs__(self) -> "Rationals":
        return Rationals(np.abs(self.top), self.bottom)

    def __add__(self, other: "Rationals") -> "Rationals":
        common = np.maximum(np.gcd(self.bottom, other.bottom), 1)
        ours, theirs = other.bottom // common, self.bottom // common
        return Rationals(_times(self.top, ours) + _times(other.top, theirs), _times(self.bottom, ours))

    def __sub__(self, other: "Rationals") -> "Rationals":
        return self + -other

    def __mul__(self, other: "Rationals") -> "Rationals":
        return Rationals(_times(self.top, other.top), _times(self.bottom, other.bottom))

    def __truediv__(self, other: "Rationals") -> "Rationals":
        """Division by zero gives a null."""
        return self * Rationals(other.bottom * np.sign(other.top), np.abs(other.top))

    def __mod__(self, other: "Rationals") -> "Rationals":
        """As in SQL, the rest has the sign of the dividend."""
        return self - (self / other).truncated() * other

    def floor(self) -> "Rationals":
        return Rationals(self.top // np.maximum(self.bottom, 1), np.sign(self.bottom))

    def sign(self) -> "Rationals":
        return Rationals(np.sign(self.top), np.sign(self.bottom))

    def truncated(self, decimals: int = 0, lift: Fraction | int = 0) -> "Rationals":
        """Cut towards zero, after adding `lift` of the last kept digit to the size: a half rounds, as SQL does."""
        scale = Rationals.constant(Fraction(10) ** decimals)
        return (abs(self) * scale + Rationals.constant(lift)).floor() * self.sign() / scale

    def choose(self, chosen: Bools, other: "Rationals") -> "Rationals":
        """These numbers where chosen, and else the others."""
        return Rationals(np.where(chosen, self.top, other.top), np.where(chosen, self.bottom, other.bottom))

    def verdicts(self, truths: Bools) -> pl.Series:
        """A truth value for each number, with a null for a null."""
        truths, nulls = np.broadcast_arrays(truths, self.bottom == 0)
        return pl.Series(truths.copy()).set(pl.Series(nulls.copy()), None)

    def among(self, values: Iterable[Fraction]) -> pl.Series:
        """Which numbers are one of these."""
        tops, lowest = defaultdict(list), self._lowest()
        for value in values:
            tops[value.denominator].append(value.numerator)
        found = [(lowest.bottom == bottom) & np.isin(lowest.top, tops[bottom]) for bottom in tops]
        return self.verdicts(np.logical_or.reduce(found))

    def floats(self) -> pl.Series:
        if largest(self.top) > MAX_TOTAL and largest(self.floor().top) > MAX_TOTAL:
            raise LimitError(TOO_LARGE)
        return self._with_nulls(pl.Series((self.top / np.maximum(self.bottom, 1)).astype(np.float64)))

    def amounts(self) -> Amounts:
        """The numbers as decimals. If one has no end, or too many digits, all are read as floats are."""
        exact = self if len(self.bottom) == 1 and 10**MAX_DIGITS % max(int(self.bottom[0]), 1) == 0 else self._lowest()
        bottom = np.maximum(exact.bottom, 1)
        different = np.unique(bottom).tolist()
        if all(10**MAX_DIGITS % each == 0 for each in different):
            common = math.lcm(*different)
            decimals = next(places for places in range(MAX_DIGITS + 1) if 10**places % common == 0)
            units = _times(exact.top, _single(10**decimals) // bottom)
            if units.dtype != object:
                return Amounts(self._with_nulls(pl.Series(units)), decimals)
            if largest(units) < min(10**MAX_DIGITS, MAX_TOTAL * 10**decimals):
                return Amounts(self._with_nulls(pl.Series(units.tolist(), dtype=pl.Int128)), decimals)
        return from_numbers(self.floats())._replace(rounded=True)

    def _lowest(self) -> "Rationals":
        common = np.maximum(np.gcd(self.top, self.bottom), 1)
        return Rationals(self.top // common, self.bottom // common)

    def _with_nulls(self, values: pl.Series) -> pl.Series:
        nulls = self.bottom == 0
        return values.set(pl.Series(np.resize(nulls, len(values))), None) if nulls.any() else values


def _single(value: int) -> Ints:
    return np.array([value], np.int64 if abs(value) < _ROOM else object)


def _times(left: Ints, right: Ints) -> Ints:
    kind = np.int64 if max(largest(left), 1) * max(largest(right), 1) < _ROOM else object
    product: Ints = left.astype(kind, copy=False) * right.astype(kind, copy=False)
    return product
