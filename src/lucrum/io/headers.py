"""What columns are commonly called, and finding a column by its name."""

import unicodedata
from collections.abc import Iterable, Sequence

from lucrum.errors import InputError

Names = Sequence[frozenset[str]]
"""Header spellings for one role, as `squeezed` gives them. An earlier set is a better sign than a later one."""


def _words(words: str, endings: Sequence[str] = ("",)) -> frozenset[str]:
    return frozenset(word + ending for word in words.split() for ending in endings)


_ID = ("id", "no", "nr", "num", "number", "code", "key", "ref")
_ORDERS = "transaction trans txn order salesorder invoice basket receipt ticket bill cart"
_PRODUCTS = "item product article stock material"
_NAMES = _words(_PRODUCTS, ("name", "title", "description", "desc")) | _words("lineitemname")

TRANSACTION = (_words(_ORDERS, _ID) | _words("tid"), _words(_ORDERS))
PRODUCT_ID = (_words(_PRODUCTS, _ID) | _words("sku skuid lineitemsku"), _words("barcode ean upc gtin asin isbn"))
ITEM = (*PRODUCT_ID, _words("item product article"), _NAMES, _words("description"))
LABEL = (_NAMES, _words("description label"), _words("item product article"))
PRICE_LABEL = (*LABEL, _words("name title"))
QUANTITY = (
    _words("quantity qty units unitssold quantitysold quantityordered orderqty lineitemquantity"),
    _words("count"),
)
PRICE = (_words("price unitprice priceeach priceperunit itemprice saleprice sellingprice lineitemprice unitprofit"),)
COST = (_words("cost unitcost costprice costperunit"),)
UTILITY = (
    _words("utility"),
    _words("profit margin sales revenue amount value total subtotal turnover salesvalue salesamount netsales")
    | _words("netamount linetotal lineamount totalprice totalamount totalsales grossprofit netprofit"),
)

_KNOWN = frozenset().union(*TRANSACTION, *ITEM, *LABEL, *QUANTITY, *PRICE, *COST, *UTILITY)
_MOST_LISTED = 30


def folded(name: str) -> str:
    """A header without its letter case and padding."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def squeezed(name: str) -> str:
    """A header's letters and digits, without a unit in brackets: "Unit_Price (EUR)" is "unitprice"."""
    return "".join(filter(str.isalnum, folded(name).partition(" (")[0].replace("#", "no")))


def count_known(cells: Iterable[str], given: Sequence[str] = ()) -> int:
    """How many of these cells are well-known or given column names: the sign of a header row."""
    return len({squeezed(cell) for cell in cells} & (_KNOWN | {squeezed(name) for name in given}) - {""})


def distinct_names(cells: Iterable[str]) -> list[str]:
    """Column names for a header row. An empty cell stays empty, as far as `squeezed` is concerned."""
    names: dict[str, None] = {}
    for cell in cells:
        name = cell.strip()
        while name in names:
            name += " "
        names[name] = None
    return list(names)


def candidates(columns: Iterable[str], names: Names) -> list[str]:
    """The columns that fit a role best."""
    spellings = {column: squeezed(column) for column in columns}
    fits = ([column for column, spelling in spellings.items() if spelling in tier] for tier in names)
    return next(filter(None, fits), [])


def lookup(columns: Sequence[str], name: str, source: str) -> str | None:
    """The column of this name, whatever its case and padding."""
    matches = [column for column in columns if column.strip() == name.strip()]
    matches = matches or [column for column in columns if folded(column) == folded(name)]
    if len(matches) > 1:
        raise InputError(f"{source}: {len(matches)} columns are called {name!r}; rename all but one")
    return matches[0] if matches else None


def require(columns: Sequence[str], name: str, option: str, source: str) -> str:
    """The column that an option names."""
    column = lookup(columns, name, source)
    if column is None:
        raise InputError(f"{source}: no column {name!r} for `{option}`; the columns are {listed(columns)}")
    return column


def listed(columns: Sequence[str]) -> str:
    """Column names for a message."""
    names = [repr(column.strip()[:60]) for column in columns if column.strip()]
    more = f" and {len(names) - _MOST_LISTED} more" if len(names) > _MOST_LISTED else ""
    return ", ".join(names[:_MOST_LISTED]) + more or "unnamed"
