"""The options of `read`, checked once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from lucrum.errors import QueryError

LAYOUTS = ("spmf", "baskets", "long", "wide")

_TEXTS = (
    "item",
    "utility",
    "quantity",
    "price",
    "cost",
    "label",
    "where",
    "layout",
    "separator",
    "decimal",
    "encoding",
)
_FOR_LINES = ("utility", "quantity")
_FOR_PRICES = ("item", "price", "cost", "label")
_FOR_TABLES = (*_FOR_LINES, *_FOR_PRICES, "transaction", "prices", "where", "sheet")
_UNUSED = {
    "spmf": _FOR_TABLES,
    "baskets": _FOR_TABLES,
    "frame": ("layout",),
    "wide": _FOR_LINES,
    "mappings": (*_FOR_LINES, "transaction", "where", "sheet", "layout"),
}


@dataclass(frozen=True)
class ReadOptions:
    """What the caller said about a source. None is "not given". `lucrum.read` documents each."""

    transaction: str | Sequence[str] | None = None
    item: str | None = None
    utility: str | None = None
    quantity: str | None = None
    price: str | None = None
    cost: str | None = None
    prices: Any = None
    label: str | None = None
    where: str | None = None
    layout: str | None = None
    sheet: str | int | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        for name in self.given(_TEXTS):
            if not isinstance(getattr(self, name), str):
                raise QueryError(f"`{name}` must be text, not {getattr(self, name)!r}")
        if not isinstance(self.transaction, str | Sequence | None) or not all(isinstance(k, str) for k in self.keys):
            raise QueryError(f"`transaction` must name one or more columns, not {self.transaction!r}")
        if self.layout not in (None, *LAYOUTS):
            raise QueryError(f"`layout` must be one of {', '.join(LAYOUTS)}, not {self.layout!r}")
        if self.decimal not in (None, ".", ","):
            raise QueryError(f"`decimal` must be '.' or ',', not {self.decimal!r}")
        if self.separator in ("\\t", "tab"):
            object.__setattr__(self, "separator", "\t")
        if self.separator is not None and (len(self.separator.encode()) != 1 or self.separator in '"\r\n'):
            raise QueryError(f"`separator` must be one character, such as ';' or 'tab', not {self.separator!r}")
        if self.utility is not None and (others := self.given(("quantity", "price", "cost"))):
            raise QueryError(f"give `utility` or `{others[0]}`, not both")

    @property
    def keys(self) -> tuple[str, ...]:
        """The columns that `transaction` names."""
        return (self.transaction,) if isinstance(self.transaction, str) else tuple(self.transaction or ())

    @property
    def names(self) -> list[str]:
        """Whatever may be the name of a column."""
        return [*self.keys, *(getattr(self, name) for name in self.given((*_FOR_LINES, *_FOR_PRICES)))]

    @property
    def imply_table(self) -> bool:
        """Whether an option is given that speaks for a table."""
        return bool(self.given((*_FOR_TABLES, "separator", "decimal")))

    def given(self, names: Sequence[str]) -> list[str]:
        """Those of these options that are given."""
        return [name for name in names if getattr(self, name) is not None]

    def refuse_unused(self, layout: str) -> None:
        """An option that would be ignored is a mistake, and the answer would not be the one asked for."""
        unused = self.given(_UNUSED.get(layout, ()))
        if layout in ("wide", "mappings") and self.prices is None:
            unused += self.given(_FOR_PRICES)
        if unused:
            raise QueryError(f"`{unused[0]}` does not apply to {layout} input; leave it out")
