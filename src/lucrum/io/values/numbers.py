"""Exact amounts from floats, decimal columns and plain decimal text, and text that reads back as an amount."""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np
import polars as pl

from lucrum.core import amounts as rules
from lucrum.core.amounts import KEPT_DIGITS, NOISY_DIGITS, RESIDUE_DECIMALS, SAFE_DECIMALS
from lucrum.core.arrays import Floats, Ints, offsets_of
from lucrum.io.values.digits import NOT_A_NUMBER, SHORTENED, read_digits

MAX_DIGITS = 38
"""What a Polars decimal holds."""

_NEAR = 0.4  # of the last digit that is kept of a noisy float: less than half, with room for the error of floats
_SAMPLE = 256
_POWERS = pl.Series([10**power for power in range(MAX_DIGITS + 1)], dtype=pl.Int128)


class Amounts(NamedTuple):
    """The numbers `units * 10 ** -decimals`. A null is a cell that is empty or is no number."""

    units: pl.Series  # of a signed integer type
    decimals: int
    rounded: bool = False  # digits were dropped
    currency: str = ""  # if the cells or their header name one

    def gather(self, rows: Ints) -> "Amounts":
        """The numbers at these places."""
        return self._replace(units=self.units.gather(rows))

    def to_decimal(self) -> pl.Series:
        """The same numbers as a decimal column."""
        unit = pl.Series([f"1e-{self.decimals}"]).cast(pl.Decimal(MAX_DIGITS, self.decimals))
        return self.units.cast(pl.Decimal(MAX_DIGITS, 0)) * unit

    def magnitude(self) -> Fraction:
        """The exact sum, signs ignored."""
        sizes = self.units.cast(pl.Int128 if self.largest() * len(self.units) >= 2**63 else pl.Int64).abs()
        total = sizes.sum() if self.largest() * len(sizes) < 2**127 else sum(sizes.to_list())
        return Fraction(int(total), 10**self.decimals)

    def largest(self) -> int:
        """The greatest unit, signs ignored."""
        return max(abs(int(bound or 0)) for bound in (self.units.min(), self.units.max()))  # type: ignore[arg-type]

    def compact(self) -> "Amounts":
        """The same numbers with the fewest decimals, in the narrowest type."""
        narrowed = self._narrowed()
        # A sample rules out most of the candidates at no cost.
        most = rules.spare_decimals(math.gcd(*self.units.head(_SAMPLE).drop_nulls()), self.decimals)
        for spare in range(most, 0, -1):
            if pl.select((pl.lit(narrowed.units) % 10**spare == 0).all()).item():
                units = pl.select(pl.lit(narrowed.units) // 10**spare).to_series()
                return self._replace(units=units, decimals=self.decimals - spare)._narrowed()
        return narrowed

    def _narrowed(self) -> "Amounts":
        largest = self.largest()
        types = {15: pl.Int16, 31: pl.Int32, 63: pl.Int64, 127: pl.Int128}
        return self._replace(units=self.units.cast(next(kind for bits, kind in types.items() if largest < 2**bits)))

    def rounded_to(self, decimals: int) -> "Amounts":
        """The numbers with at most this many decimals."""
        if self.decimals <= decimals:
            return self
        return self._replace(units=self.at(decimals), decimals=decimals, rounded=True).compact()

    def at(self, decimals: int) -> pl.Series:
        """The units at another scale, which must hold them. Dropped digits round half to even."""
        if decimals == self.decimals:
            return self.units
        factor = _POWERS.slice(abs(decimals - self.decimals), 1)
        if decimals > self.decimals:
            return self.units * factor
        return pl.select(rules.divided(pl.lit(self.units), pl.lit(factor).first())).to_series()


def from_numbers(numbers: pl.Series) -> Amounts:
    """Read an integer, Boolean, decimal or float column. NaN, infinities and floats past 64 bits give nulls."""
    if isinstance(numbers.dtype, pl.Decimal):
        return Amounts(numbers.to_physical(), numbers.dtype.scale or 0)
    if not numbers.dtype.is_float():
        wider = pl.Int128 if numbers.dtype in (pl.UInt64, pl.UInt128) else pl.Int64
        return Amounts(numbers if numbers.dtype.is_signed_integer() else numbers.cast(wider, strict=False), 0)
    # Narrower floats go through their text, as widening 0.1 would give 0.10000000149.
    return (numbers.dtype == pl.Float64 and _from_short_floats(numbers)) or from_plain_text(numbers.cast(pl.String))


def from_plain_text(text: pl.Series) -> Amounts:
    """Read text such as -12.5 or 1e3. Anything else gives a null."""
    text = text.fill_null("")
    block = np.frombuffer(text.str.join("\0").item().encode() + b"\0", np.uint8)
    values, places = offsets_of(text.str.len_bytes().to_numpy() + 1)[:-1], np.zeros(len(text), np.int8)
    states = read_digits(block, np.arange(256) == 0, ord("."), np.arange(len(text), dtype=np.int32), values, places)
    unread = states >= NOT_A_NUMBER
    values[unread] = 0
    whole = len(str(int((np.abs(values) * rules.TENTHS.take(places)).max(initial=0)) + 1))
    decimals = min(int(places.max(initial=0)), MAX_DIGITS - 1 - whole)
    if whole + decimals <= rules.MAX_DECIMALS:
        units, rounded = pl.Series(rules.rescaled(values, places, decimals)[0]), False
    else:
        values, rounded = rules.rescaled(values, np.maximum(places, decimals), decimals)
        units = pl.Series(values) * _POWERS.gather(decimals - np.minimum(places, decimals))
    return Amounts(units.set(pl.Series(unread), None), decimals, rounded or SHORTENED in states).compact()


def exact_text(numbers: pl.Series) -> pl.Series:
    """An integer or decimal column as text that is read back the same, under any separator."""
    text, decimals = numbers.cast(pl.String), getattr(numbers.dtype, "scale", 0)
    if decimals <= SAFE_DECIMALS:
        return text + "0" if decimals == 3 else text  # 1.234 could be a thousand and more
    units = numbers.to_physical().cast(pl.String)
    is_long = units.str.strip_chars("-0").str.len_bytes() >= NOISY_DIGITS
    is_tiny = text.str.contains(rf"^-?0\.0{{{RESIDUE_DECIMALS}}}0*[1-9]")
    return (units + f"0e-{decimals + 1}").zip_with(is_long | is_tiny, text)


def _from_short_floats(floats: pl.Series) -> Amounts | None:
    """The quick way, for the usual column: one scale holds every number in 12 digits."""
    values = floats.fill_nan(None).fill_null(0).to_numpy()
    sizes = np.abs(values)
    values, largest = np.where(rules.is_residue(sizes), 0, values), sizes.max(initial=0)
    sample = values[:: len(values) // _SAMPLE + 1]
    for decimals in range(KEPT_DIGITS + 1):
        if not largest < 10.0 ** (KEPT_DIGITS - decimals):
            break
        if _whole(sample, decimals) is not None and (units := _whole(values, decimals)) is not None:
            empty = floats.is_nan().fill_null(True)
            return Amounts(pl.Series(units).set(empty, None) if empty.any() else pl.Series(units), decimals)
    return None


def _whole(values: Floats, decimals: int) -> Ints | None:
    """The values in units of this decimal place, if each is a whole number of them, or noise that rounds to one."""
    power = 10.0**decimals
    units = np.rint(values * power)
    off = np.flatnonzero(units / power != values)
    noisy = values[off]
    last_kept = np.minimum(np.abs(noisy) / 10.0**KEPT_DIGITS, 10.0**-SAFE_DECIMALS)
    if (np.abs(noisy - units[off] / power) > _NEAR * last_kept).any():
        return None
    shift = 10.0 ** (NOISY_DIGITS - 2 - np.floor(np.log10(np.abs(noisy))))
    is_meant = np.rint(noisy * shift) / shift == noisy  # it has 13 or 14 digits
    return None if is_meant.any() else units.astype(np.int64)
