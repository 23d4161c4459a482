"""Python objects as columns."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from numbers import Integral, Real
from typing import Any

import numpy as np
import polars as pl


def id_column(ids: Sequence[Any]) -> pl.Series:
    """Items as integers, if all are, or else as text."""
    kinds = set(map(type, ids))
    if kinds == {str}:
        with suppress(UnicodeError):
            return pl.Series(ids, dtype=pl.String)
    return _column(ids, kinds)


def number_column(numbers: Sequence[Any]) -> pl.Series:
    """Numbers as a column that `Notation` reads exactly."""
    kinds = set(map(type, numbers))
    return pl.Series(np.array(numbers)) if kinds and kinds <= {float, np.float64} else _column(numbers, kinds)


def _column(values: Sequence[Any], kinds: set[type]) -> pl.Series:
    if kinds <= {int, np.int32, np.int64}:
        with suppress(OverflowError):
            return pl.Series(np.array(values, np.int64))
    return pl.Series([_text(value) for value in values], dtype=pl.String)


def _text(value: Any) -> str | None:
    """Text that reads back as the value; None for what can be neither an id nor a number."""
    if isinstance(value, Integral):
        return str(Decimal(int(value)))  # str() of an int has a limit on its length
    if isinstance(value, Decimal) and value.is_finite():
        # Without a point, so that its digits are never taken for float noise.
        sign, digits, exponent = value.as_tuple()
        return f"{'-' * sign}{''.join(map(str, digits))}{f'e{exponent}' if exponent else ''}"
    if isinstance(value, Real):
        return None if value != value else _float_text(str(float(value) if isinstance(value, Fraction) else value))
    if value is None or (isinstance(value, Collection) and not isinstance(value, str)):
        return None
    return str(value).encode(errors="replace").decode()


def _float_text(text: str) -> str:
    """7.0 is item 7. A long float keeps its point, and with it the rule for noise."""
    return text.removesuffix(".0") if len(text) < 17 else text
