"""Exact amounts from floats, decimal columns and plain decimal text.

A float, or decimal text, of 15 or more significant digits is float noise and is read at 12. Integers and decimal
columns never are.
"""

from fractions import Fraction
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lucrum.core.arrays import MAX_TOTAL, Ints

MAX_DIGITS = 38
"""What a Polars decimal holds."""

MAX_WHOLE_DIGITS = 19
"""A number with more digits before its point is past 64 bits on its own."""

_NOISY_DIGITS, _KEPT_DIGITS = 15, 12
_NEAR = 4e-13  # less than half of the last kept digit, whatever the first
_SAMPLE = 256
_POWERS = pl.Series([10**power for power in range(MAX_DIGITS + 1)], dtype=pl.Int128)
_PARTS = r"^(?<sign>-?)\+?(?<whole>[0-9]*)(?<point>\.?)(?<fraction>[0-9]*)(?:[eE](?<exponent>[-+]?[0-9]{1,4}))?$"


class Amounts(NamedTuple):
    """The numbers `units * 10 ** -decimals`. A null is a cell that is empty or is no number."""

    units: pl.Series  # of a signed integer type
    decimals: int
    rounded: bool = False  # digits were dropped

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
        spare = _spare_zeros(narrowed.units, _spare_zeros(self.units.head(_SAMPLE), self.decimals))
        if not spare:
            return narrowed
        return Amounts(
            _evaluate(narrowed.units, pl.first() // 10**spare), self.decimals - spare, self.rounded
        )._narrowed()

    def _narrowed(self) -> "Amounts":
        largest = self.largest()
        types = {15: pl.Int16, 31: pl.Int32, 63: pl.Int64, 127: pl.Int128}
        return self._replace(units=self.units.cast(next(kind for bits, kind in types.items() if largest < 2**bits)))

    def rounded_to(self, decimals: int) -> "Amounts":
        """The numbers with at most this many decimals."""
        return self if self.decimals <= decimals else Amounts(self.at(decimals), decimals, True).compact()

    def at(self, decimals: int) -> pl.Series:
        """The units at another scale, which must hold them. Dropped digits round half to even."""
        if decimals == self.decimals:
            return self.units
        factor = _POWERS.slice(abs(decimals - self.decimals), 1)
        return self.units * factor if decimals > self.decimals else _evaluate(self.units, _divided(pl.first(), factor))


def from_numbers(numbers: pl.Series) -> Amounts:
    """Read an integer, Boolean, decimal or float column. NaN and infinities give nulls."""
    if isinstance(numbers.dtype, pl.Decimal):
        return Amounts(numbers.to_physical(), numbers.dtype.scale or 0)
    if not numbers.dtype.is_float():
        wider = pl.Int128 if numbers.dtype in (pl.UInt64, pl.UInt128) else pl.Int64
        return Amounts(numbers if numbers.dtype.is_signed_integer() else numbers.cast(wider, strict=False), 0)
    if numbers.dtype != pl.Float64:
        # Widening 0.1 as bits would give 0.10000000149.
        numbers = numbers.cast(pl.String).cast(pl.Float64)
    if amounts := _from_short_floats(numbers):
        return amounts
    different = numbers.unique().sort(nulls_last=False)
    return _from_digits(different.cast(pl.String)).gather(different.search_sorted(numbers).to_numpy())


def without_residue(utilities: pl.Series) -> pl.Series | None:
    """Floats with their residue, such as the 1e-16 that a subtraction leaves, set to 0. None if there is none.

    It would round to 0 at any scale that holds the total, and dropping it first keeps the rest on the quick way.
    """
    sizes = utilities.abs()
    residue = (sizes > 0) & (sizes < min(float(sizes.sum()) / (4 * MAX_TOTAL), 0.25)).fill_null(False)
    return utilities.set(residue, 0) if residue.any() else None


def from_plain_text(text: pl.Series) -> Amounts:
    """Read text such as -12.5 or 1e3. Anything else gives a null."""
    return _from_short_floats(text.cast(pl.Float64, strict=False)) or _from_digits(text)


def _from_short_floats(floats: pl.Series) -> Amounts | None:
    """The quick way, for the usual column: one scale holds every number in 12 digits."""
    values = floats.fill_null(0).to_numpy()
    largest = max(values.max(initial=0), -values.min(initial=0))
    sample = values[:: len(values) // _SAMPLE + 1]
    for decimals in range(_KEPT_DIGITS + 1):
        if not largest < 10.0 ** (_KEPT_DIGITS - decimals):
            break
        if _whole(sample, decimals) is not None and (units := _whole(values, decimals)) is not None:
            return Amounts(
                pl.Series(units).set(floats.is_null(), None) if floats.has_nulls() else pl.Series(units), decimals
            )
    return None


def _whole(values: NDArray[np.float64], decimals: int) -> Ints | None:
    """The values in units of this decimal place, if each is a whole number of them, or noise that rounds to one."""
    power = 10.0**decimals
    units = np.rint(values * power)
    off = np.flatnonzero(units / power != values)
    if not np.allclose(values[off] * power, units[off], rtol=_NEAR, atol=0):
        return None
    shift = 10.0 ** (_NOISY_DIGITS - 2 - np.floor(np.log10(np.abs(values[off]))))
    is_meant = np.rint(values[off] * shift) / shift == values[off]  # it has 13 or 14 digits
    return None if is_meant.any() else units.astype(np.int64)


def _from_digits(text: pl.Series) -> Amounts:
    """The general way: each number as its significant digits and the power of ten of the last one."""
    digits, size, power = pl.col("digits"), pl.col("size"), pl.col("power")
    written = pl.col("whole") + pl.col("fraction")
    trailing_zeros = written.str.len_bytes() - written.str.strip_chars_end("0").str.len_bytes()
    exponent = pl.col("exponent").cast(pl.Int64).fill_null(0)
    noisy = (size >= _NOISY_DIGITS) & (pl.col("point") == ".")
    kept = pl.when(noisy).then(_KEPT_DIGITS).otherwise(size.clip(upper_bound=MAX_DIGITS - 1))
    # A text without trailing zeros that is cut short is never a tie, so its next digit decides.
    carry = (digits.str.slice(pl.col("kept"), 1) >= "5").cast(pl.Int128)
    mantissa = ("0" + digits.str.head(pl.col("kept"))).cast(pl.Int128) + carry
    parts = (
        text.str.extract_groups(_PARTS)
        .struct.unnest()
        .lazy()
        .select(
            "sign",
            "point",
            digits=pl.when(written != "").then(written.str.strip_chars("0")),
            power=exponent - pl.col("fraction").str.len_bytes() + trailing_zeros,
        )
        .with_columns(size=digits.str.len_bytes().cast(pl.Int64))
        .with_columns(kept=kept, power=pl.when(size > 0).then(power).otherwise(0))
        .select(
            mantissa=pl.when(size + power <= MAX_WHOLE_DIGITS).then(
                pl.when(pl.col("sign") == "-").then(0 - mantissa).otherwise(mantissa)
            ),
            power=power + size - pl.col("kept"),
            whole=(size + power).clip(0, MAX_WHOLE_DIGITS),
        )
        .collect(engine="in-memory")
    )
    needed, whole = parts.select(-power.min().fill_null(0), pl.col("whole").max().fill_null(0)).row(0)
    decimals = min(max(needed, 0), MAX_DIGITS - 1 - whole)
    shift = (parts["power"] + decimals).fill_null(0)
    units = parts["mantissa"] * _POWERS.gather(shift.clip(0, MAX_DIGITS))
    if needed > decimals:
        units = _evaluate(units, _divided(pl.first(), _POWERS.gather((-shift).clip(0, MAX_DIGITS))))
    return Amounts(units, decimals, needed > decimals).compact()


def _spare_zeros(units: pl.Series, most: int) -> int:
    """How many zeros all these end with, up to `most`."""
    return next((zeros for zeros in range(most, 0, -1) if _evaluate(units, (pl.first() % 10**zeros == 0).all())[0]), 0)


def _divided(units: pl.Expr, divisors: pl.Series) -> pl.Expr:
    """Division that rounds half to even."""
    divisor = pl.lit(divisors).first() if len(divisors) == 1 else pl.lit(divisors)
    units = units.cast(pl.Int128)
    below, rest = units // divisor, units % divisor
    return below + ((rest > divisor - rest) | ((rest == divisor - rest) & (below % 2 == 1))).cast(pl.Int128)


def _evaluate(column: pl.Series, expression: pl.Expr) -> pl.Series:
    return column.to_frame().select(expression).to_series()
