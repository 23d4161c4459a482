"""Users' text and numbers, made fit to show. This module is light enough for the command to load at its start."""

import re
from collections.abc import Sequence
from decimal import Decimal

from lucrum.errors import Message, Part

UNPRINTABLE = r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
"""What a terminal would obey rather than show (controls, line breaks, changes of direction), or cannot encode."""


def printable(text: str) -> str:
    """Text on one line, with each unprintable character spelled as its escape."""
    return re.sub(UNPRINTABLE, lambda match: match[0].encode("unicode_escape").decode(), text)


def counted(count: int, noun: str) -> str:
    """Such as "1 item" or "4,070 items"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def number(value: int | Decimal) -> str:
    """Every digit of a number, with thousands separators and no exponent."""
    return f"{Decimal(value):,f}"


def exact_percentage(share: Decimal) -> str:
    """Such as "0.4%", with every digit."""
    return f"{number((share * 100).normalize())}%"


def to_cents(value: int | Decimal) -> str:
    """A number with two decimals at most, unless it is below 1."""
    precise = isinstance(value, Decimal) and int(value.as_tuple().exponent) < -2 and abs(value) >= 1
    return f"{value:,.2f}" if precise else number(value)


def rounded(value: int | Decimal) -> str:
    """A number to take in at a glance: from 1,000 up, without its decimals."""
    return to_cents(value if -1000 < value < 1000 else round(value))


def listed(words: Sequence[Part], conjunction: str = "and") -> Message:
    """Such as "a, b and c"."""
    return Message.joined(f" {conjunction} ", [Message.joined(", ", words[:-1]), words[-1]] if words[1:] else words)


def first_few(words: Sequence[str], most: int, rest: str = "other", conjunction: str = "and") -> Message:
    """Such as "a, b and 7 others"."""
    return listed([*words[:most], counted(len(words) - most, rest)] if len(words) > most else words, conjunction)
