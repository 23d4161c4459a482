"""Python objects as columns."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import date
from decimal import MAX_PREC, Context, Decimal
from fractions import Fraction
from numbers import Integral, Real
from typing import Any

import numpy as np
import polars as pl

from lucrum.core.amounts import NOISY_DIGITS, RESIDUE_DECIMALS
from lucrum.io.tables.table import TRUE_NUMBER
from lucrum.io.values.numbers import MAX_DIGITS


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


def cell_column(cells: Sequence[Any]) -> pl.Series:
    """A database's values in their own type, if they share one. In SQLite they need not."""
    kinds = set(map(type, cells)) - {type(None)}
    with suppress(OverflowError, TypeError, pl.exceptions.PolarsError):
        if kinds == {Decimal}:
            text = pl.Series([None if cell is None else f"{cell:f}" for cell in cells])
            decimals = text.str.extract(r"\.(.*)").str.len_bytes().fill_null(0).to_numpy().max()
            return text.cast(pl.Decimal(MAX_DIGITS, int(decimals)))
        if len(kinds) == 1 and kinds <= {int, float, str, bool, date}:
            return pl.Series(cells)
    return _column(cells, {object})


def _column(values: Sequence[Any], kinds: set[type]) -> pl.Series:
    if kinds <= {int, np.int32, np.int64}:
        with suppress(OverflowError):
            return pl.Series(np.array(values, np.int64))
    return pl.Series([_text(value) for value in values], dtype=pl.String)


def _text(value: Any) -> str | None:
    """Text that reads back as the value; None for what can be neither an id nor a number."""
    if isinstance(value, Integral):
        return str(Decimal(int(value)))  # str() of an int has a limit on its length
    if isinstance(value, Decimal):
        return _decimal_text(value) if value.is_finite() else None
    if isinstance(value, Real):
        return None if value != value else _marked(str(float(value) if isinstance(value, Fraction) else value))
    if value is None or (isinstance(value, Collection) and not isinstance(value, str)):
        return None
    return str(value).encode(errors="replace").decode()


def _decimal_text(value: Decimal) -> str:
    """A long or tiny one is written as no float would be, so that it is never taken for noise or residue."""
    value = value.normalize(Context(prec=MAX_PREC))
    sign, digits, exponent = value.as_tuple()
    if -RESIDUE_DECIMALS <= value.adjusted() < MAX_DIGITS and (len(digits) < NOISY_DIGITS or int(exponent) >= 0):
        return _marked(f"{value:f}")
    return f"{'-' * sign}{''.join(map(str, digits))}0e{int(exponent) - 1}"


def _marked(number: str) -> str:
    """7.0 is item 7, and 1.234 is not a thousand and more, whatever the decimal mark of the text beside it."""
    number = number.removesuffix(".0")
    return number + TRUE_NUMBER if "." in number else number
