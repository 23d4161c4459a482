"""The options of `read`, checked once."""

import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

from lucrum.errors import Option, QueryError
from lucrum.io.files.decoding import check_encoding

LAYOUTS = ("spmf", "baskets", "sequences", "long", "wide")
PERIODS = ("day", "week", "month", "quarter", "year")
WITH_PRODUCTS = ("products", "prices_sheet", "label", "level", "taxonomy", "where", "utility", "by")
"""The options that a table of products brings to SPMF text and baskets."""

_CHOICES = {"layout": LAYOUTS, "period": PERIODS, "decimal": (".", ",")}
_EXPRESSIONS = ("utility", "where", "by")
_COLUMNS = ("item", "quantity", "price", "cost", "label", "customer", "date", "level")
_TEXTS = (*_COLUMNS, "separator", "item_separator", "encoding", "table")

_FOR_LINES = ("utility", "quantity", "item_separator")
_FOR_PRICES = ("item", "price", "cost", "label")
_FOR_ROWS = ("transaction", "where", "customer", "date", "by", "period")
_FOR_TABLES = (*_FOR_LINES, *_FOR_PRICES, *_FOR_ROWS, "prices", "products", "prices_sheet", "level")
_UNUSED = {
    "spmf": (*_FOR_TABLES, "sheet", "table", "header"),
    "sequences": (*_FOR_TABLES, "sheet", "table", "header", "separator", "taxonomy"),
    "baskets": tuple(name for name in _FOR_TABLES if name != "item_separator"),
    "wide": _FOR_LINES,
    "mappings": (*_FOR_LINES, *_FOR_ROWS, "sheet", "table", "header", "layout"),
    "frame": ("layout",),
}


@dataclass(frozen=True, kw_only=True, eq=False)
class ReadOptions:
    """What the caller said about a source. None is "not given". `lucrum.read` documents each."""

    transaction: str | Sequence[str] | None = None
    item: str | None = None
    utility: Any = None  # SQL text or a Polars expression
    quantity: str | None = None
    price: str | None = None
    cost: str | None = None
    prices: Any = None
    label: str | None = None
    where: Any = None  # SQL text or a Polars expression
    customer: str | None = None
    date: str | None = None
    by: Any = None  # SQL text or a Polars expression
    period: str | None = None
    products: Any = None
    level: str | None = None
    taxonomy: str | os.PathLike[str] | Sequence[str] | None = None
    layout: str | None = None
    header: bool | None = None
    item_separator: str | None = None
    sheet: str | int | Sequence[str | int] | None = None
    prices_sheet: str | int | None = None
    table: str | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        for name in ("separator", "item_separator"):
            if isinstance(value := getattr(self, name), str) and value in ("\\t", "tab"):
                object.__setattr__(self, name, "\t")
        for name in self.given([field.name for field in fields(self)]):
            if wanted := _fault(name, value := getattr(self, name)):
                raise QueryError(Option(name), f" must be {wanted}, not {value!r}")
        if self.encoding is not None:
            check_encoding(self.encoding)
        if self.utility is not None and (others := self.given(("quantity", "price", "cost"))):
            raise QueryError("give ", Option("utility"), " or ", Option(others[0]), ", not both")
        if self.prices_sheet is not None and not self.given(("prices", "products")):
            raise QueryError(
                Option("prices_sheet"), " needs the workbook, as ", Option("prices"), " or ", Option("products")
            )

    @property
    def keys(self) -> tuple[str, ...]:
        """The columns that `transaction` names."""
        return _several(self.transaction)

    @property
    def sheets(self) -> tuple[str | int, ...]:
        """The sheets that `sheet` names."""
        return _several(self.sheet)

    @property
    def names(self) -> list[str]:
        """Whatever may be the name of a column."""
        values = [*self.keys, *(getattr(self, name) for name in (*_COLUMNS, "utility", "by"))]
        return [value for value in values if isinstance(value, str)]

    @property
    def mentions(self) -> str:
        """All the text in which the name of a column may stand."""
        return " ".join([*self.names, *(str(getattr(self, name)) for name in self.given((*_EXPRESSIONS, "taxonomy")))])

    @property
    def imply_table(self) -> bool:
        """Whether an option is given that speaks for a table."""
        return bool(self.given((*_FOR_TABLES, "sheet", "table", "separator", "decimal")))

    def given(self, names: Sequence[str]) -> list[str]:
        """Those of these options that are given."""
        return [name for name in names if getattr(self, name) is not None]

    def refuse_unused(self, layout: str) -> None:
        """An option that would be ignored is a mistake, and the answer would not be the one asked for."""
        self.refuse(_UNUSED.get(layout, ()), f"{layout} input")
        if layout in ("wide", "mappings") and self.prices is None and self.products is None:
            self.refuse(_FOR_PRICES, f"{layout} input")

    def refuse(self, names: Sequence[str], what: str) -> None:
        """Refuse any of these options, as it does not apply to `what`."""
        for name in self.given(names):
            raise QueryError(Option(name), f" does not apply to {what}; leave it out")


def _several(value: Any) -> tuple[Any, ...]:
    return () if value is None else tuple(value) if isinstance(value, list | tuple) else (value,)


def _fault(name: str, value: object) -> str | None:
    """What an option must be, if its value is something else."""
    is_text, each = isinstance(value, str), _several(value)
    if name in _CHOICES:
        return None if is_text and value in _CHOICES[name] else f"one of {', '.join(map(repr, _CHOICES[name]))}"
    if name in _EXPRESSIONS:
        is_expression = "polars" in sys.modules and isinstance(value, sys.modules["polars"].Expr)
        return None if is_text or is_expression else "SQL text or a Polars expression"
    if name == "separator":
        is_mark = isinstance(value, str) and len(value.encode()) == 1 and value not in '"\r\n\0'
        return None if is_mark else "one character, such as ';' or 'tab'"
    if name in _TEXTS:
        return None if is_text and (value or name != "item_separator") else "text"
    if name == "header":
        return None if isinstance(value, bool) else "True or False"
    if name in ("sheet", "prices_sheet"):
        are_sheets = all(isinstance(one, str | int) and not isinstance(one, bool) for one in each)
        return None if are_sheets and each and (name == "sheet" or each == (value,)) else "a sheet's name or number"
    if name == "transaction" or (name == "taxonomy" and not isinstance(value, os.PathLike)):
        return None if all(isinstance(one, str) for one in each) else "the names of one or more columns"
    return None
