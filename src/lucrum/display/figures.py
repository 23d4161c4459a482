"""Numbers and names as a page shows them: rounded for reading, where the other formats are exact."""

import math
import unicodedata
from decimal import Decimal
from typing import Any

from lucrum.core.text import number, printable, to_cents
from lucrum.display.headings import Unit

_LONGEST_NAME = 240


def figure(value: Any, unit: Unit) -> str:
    """A cell of a table."""
    if value is None:
        return ""
    return {"amount": money, "count": number, "fraction": percent, "ratio": ratio}[unit](value)


def money(value: int | float | Decimal) -> str:
    """To the cent, but with all that tells a smaller amount from zero."""
    if isinstance(value, float):
        value = Decimal(f"{value:.2f}" if abs(value) >= 0.1 or not value else f"{value:.2g}")
    elif isinstance(value, Decimal) and int(value.as_tuple().exponent) < -2 and value == round(value, 2):
        return f"{value:,.2f}"
    return to_cents(value)


def percent(fraction: float) -> str:
    """Two digits, or as many as there are before the point."""
    return ratio(100 * fraction) + "%"


def ratio(value: float) -> str:
    """Two digits, or as many as there are before the point."""
    if not value or abs(value) >= 9.95 or not math.isfinite(value):
        return f"{value:,.0f}"
    return number(Decimal(f"{value:.1e}"))


def name(text: object) -> str:
    """Users' text on one line. A very long one loses its middle, as names most often differ at an end."""
    whole, kept = printable(str(text)), _LONGEST_NAME // 2
    return whole if len(whole) <= _LONGEST_NAME else f"{whole[:kept]}…{whole[-kept:]}"


def isolated(text: str) -> str:
    """A name to set in a sentence. If it runs from right to left, it would draw the numbers beside it along."""
    backwards = any(unicodedata.bidirectional(letter) in ("R", "AL") for letter in text)
    return f"\N{FIRST STRONG ISOLATE}{text}\N{POP DIRECTIONAL ISOLATE}" if backwards else text
