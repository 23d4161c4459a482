"""Currency signs and codes. Dollars and euros have no sum."""

import re
import unicodedata
from collections.abc import Mapping

import polars as pl

from lucrum.core.arrays import Ints
from lucrum.errors import InputError, Message, Option
from lucrum.io.tables.table import Chunk

_CODES = (
    "AED|ARS|AUD|BGN|BRL|CAD|CHF|CLP|CNY|COP|CZK|DKK|EGP|EUR|GBP|HKD|HUF|IDR|ILS|INR|ISK|JPY|KES|KRW|MXN|MYR|NGN|NOK|NZD|"
    "PHP|PKR|PLN|RON|RUB|SAR|SEK|SGD|THB|TRY|TWD|UAH|USD|VND|ZAR"
)
_NAMES = rf"(?i:{_CODES})|kr\.?|zł|Kč|Ft|Rs\.?|Rp|RM|円"
CURRENCY = rf"(?:[A-Z]{{0,2}}\p{{Sc}}|{_NAMES})"
"""The pattern of a currency beside a number."""

_SAME = {"$": "USD", "US$": "USD", "€": "EUR", "£": "GBP", "₹": "INR", "R$": "BRL", "C$": "CAD", "CA$": "CAD"}
_SAME |= {"A$": "AUD", "AU$": "AUD", "¥": "JPY", "円": "JPY", "ZŁ": "PLN", "KČ": "CZK", "FT": "HUF"}
_IN_HEADER = re.compile(rf"[(\[](?:in )?({_NAMES}|[A-Z]{{0,2}}[$€£¥₹])[)\]]")
_REMEDY = Message("convert the amounts, or keep one currency with ", Option("where"))


def currency_of(chunk: Chunk, column: str, cells: tuple[pl.Series, Ints] | None = None) -> str:
    """The one currency of a column's cells, given as `distinct` gives them, or else that of its header, or ""."""
    if cells is not None:
        signs = cells[0].str.extract(f"({CURRENCY})").set(~cells[0].str.contains("[0-9]"), None)
        codes = {sign: _code(sign) for sign in signs.drop_nulls().unique()}
        if len(set(codes.values())) > 1:
            signs = signs.gather(cells[1])
            first = signs.drop_nulls()[0]
            row = (signs.replace(codes) != codes[first]).arg_true()[0]
            problem = f"{chunk.quote(row, column)} is in another currency among amounts in {first}; "
            raise chunk.error(row, Message(problem, _REMEDY))
        if codes:
            return codes.popitem()[1]
    return _code(found[1]) if (found := _IN_HEADER.search(column)) else ""


def currencies_of_formats(formats: list[str]) -> list[str]:
    """The currency that each of Excel's number formats shows, or "". `[$€-407]` is a sign with its locale."""
    shown = pl.Series(formats, dtype=pl.String).str.replace_all(r"\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].", " ${1}")
    return [_code(sign) if sign else "" for sign in shown.str.extract(f"({CURRENCY})")]


def require_one_currency(sources: Mapping[str, str]) -> None:
    """Refuse to add up amounts in these currencies, each given with a place where it stands."""
    named = [f"{source} is in {currency}" for currency, source in sources.items() if currency]
    if len(named) > 1:
        raise InputError(f"the currencies differ: {named[0]}, and {named[1]}; ", _REMEDY)


def _code(sign: str) -> str:
    sign = unicodedata.normalize("NFKC", sign).upper().rstrip(".")
    return _SAME.get(sign, sign)
