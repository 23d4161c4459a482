"""Python objects as columns."""

from collections.abc import Sequence
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import polars as pl


def id_column(ids: Sequence[Any]) -> pl.Series:
    """Items as integers, if all are, or else as text."""
    return _uniform(ids) if set(map(type, ids)) <= {int} or set(map(type, ids)) == {str} else _texts(ids)


def number_column(numbers: Sequence[Any]) -> pl.Series:
    """Numbers as a column that `Notation` reads exactly."""
    return _uniform(numbers) if set(map(type, numbers)) in ({int}, {float}) else _texts(numbers)


def _uniform(values: Sequence[Any]) -> pl.Series:
    try:
        return pl.Series(values, dtype={float: pl.Float64, str: pl.String}.get(type(next(iter(values), 0)), pl.Int64))
    except (TypeError, ValueError, OverflowError):
        return _texts(values)


def _texts(values: Sequence[Any]) -> pl.Series:
    return pl.Series([_text(value) for value in values], dtype=pl.String)


def _text(value: Any) -> str | None:
    if isinstance(value, Integral):
        return str(Decimal(int(value)))  # str() of an int has a limit on its length
    if isinstance(value, Decimal) and value.is_finite():
        # Without a point, so that its digits are never taken for float noise.
        sign, digits, exponent = value.as_tuple()
        return f"{'-' * sign}{''.join(map(str, digits))}{f'e{exponent}' if exponent else ''}"
    if isinstance(value, Real):
        return (str(float(value)) if "/" in str(value) else str(value)).removesuffix(".0")
    return None if value is None else str(value).encode(errors="replace").decode()
