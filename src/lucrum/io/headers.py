"""What columns are commonly called, and finding a column by its name."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache

from lucrum.errors import InputError, Option

Names = Sequence[frozenset[str]]
"""Header spellings for one role, as `squeezed` gives them. An earlier set is a better sign than a later one."""


def _words(words: str, endings: str = "") -> frozenset[str]:
    return frozenset(word + ending for word in words.split() for ending in endings.split() or [""])


_ID = "id no nr num number code key ref"
_ORDERS = "transaction trans txn order salesorder invoice basket receipt ticket bill cart"
_PRODUCTS = "item product article stock material"
_OTHER_PRODUCTS = "lineitem orderitem menuitem dish variant"
_CUSTOMERS = "customer cust client household shopper buyer member user loyalty loyaltycard"
_NAMES = _words(_PRODUCTS, "name title description desc") | _words("lineitemname")
_OTHER_NAMES = _words(_OTHER_PRODUCTS, "name title description")

TRANSACTION = (_words(_ORDERS, _ID) | _words("tid"), _words(_ORDERS))
PRODUCT_ID = (_words(_PRODUCTS, _ID) | _words("sku skuid lineitemsku"), _words("barcode ean upc gtin asin isbn"))
OTHER_PRODUCT_ID = _words("menuitem dish variant", _ID) | _words(f"{_PRODUCTS} variant", "sku")
PLAIN_ITEM = _words("item product article")
ITEM = (
    *PRODUCT_ID,
    PLAIN_ITEM,
    _NAMES,
    _words("description"),
    OTHER_PRODUCT_ID,
    _OTHER_NAMES | _words("dish menuitem items products articles"),
)
LABEL = (
    _words(_PRODUCTS, "name title") | _words("lineitemname"),
    _NAMES,
    _words("description label"),
    PLAIN_ITEM,
    _OTHER_NAMES,
)
TABLE_LABEL = (*LABEL, _words("name title"))
SURE_QUANTITY = (
    _words("quantity qty units unitssold quantitysold quantityordered orderqty lineitemquantity"),
    _words("count"),
)
QUANTITY = (
    *SURE_QUANTITY,
    _words("order ordered transaction sale sales sold line item product", "quantity qty")
    | _words("qtysold qtyordered"),
)
SURE_PRICE = (
    _words("price unitprice priceeach priceperunit itemprice saleprice sellingprice lineitemprice")
    | _words("unitprofit"),
)
PRICE = (*SURE_PRICE, _words("product article sales retail list", "price") | _words("product item", "unitprice"))
COST = (_words("cost unitcost costprice costperunit"),)
LINE_TOTAL = _words("linetotal lineamount")
UTILITY = (
    _words("utility"),
    _words("profit margin sales revenue amount value total subtotal turnover salesvalue salesamount netsales")
    | _words("netamount totalprice totalamount totalsales grossprofit netprofit")
    | LINE_TOTAL,
)
OTHER_TOTAL = (_words("itemtotal lineitemtotal linevalue extendedamount extendedprice grosssales"),)
CUSTOMER = (
    _words("customer household", _ID),
    _words(_CUSTOMERS, _ID) | _words("buyeruserid"),
    _words("email customeremail buyeremail"),
    _words("customer client household shopper buyer") | _words("customer client buyer", "name"),
)
DATE = (
    _words(f"{_ORDERS} sale sales purchase", "date datetime") | _words("dateoforder dateofsale dateofpurchase"),
    _words("date datetime timestamp createdat orderedat orderpurchasetimestamp") | _words(_ORDERS, "timestamp time"),
    _words("day time"),
)
REMARKS = (_words("remark remarks note notes comment comments"),)
CURRENCY = (_words("currency currencycode"),)

_KNOWN = frozenset().union(*TRANSACTION, *ITEM, *LABEL, *QUANTITY, *PRICE, *COST, *UTILITY)
_BLANK_DIGITS = str.maketrans("10", " \t")
_MOST_LISTED = 30
_CACHED_NAMES = 4096  # each header is compared many times, and again for each file of a folder


@lru_cache(_CACHED_NAMES)
def folded(name: str) -> str:
    """A header without its letter case and padding."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


@lru_cache(_CACHED_NAMES)
def squeezed(name: str) -> str:
    """A header's letters and digits, without a unit in brackets: "Unit_Price (EUR)" is "unitprice"."""
    return "".join(filter(str.isalnum, folded(name).partition(" (")[0].replace("#", "no")))


def count_known(cells: Iterable[str], given: Sequence[str] = ()) -> int:
    """How many of these cells are well-known or given column names: the sign of a header row."""
    return len({squeezed(cell) for cell in cells} & (_KNOWN | {squeezed(name) for name in given}) - {""})


def distinct_names(cells: Iterable[str]) -> list[str]:
    """Column names for a header row. A name that comes again ends in its count, in binary digits that are blanks."""
    names, counts = [], Counter[str]()
    for name in map(str.strip, cells):
        is_pattern = name == "*" or name[:1] + name[-1:] == "^$"  # to Polars, unless a blank stands before it
        names.append(" " * is_pattern + name + f"{counts[name]:b}".lstrip("0").translate(_BLANK_DIGITS))
        counts[name] += 1
    return names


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
        raise InputError(f"{source}: no column {name!r} for ", Option(option), f"; the columns are {listed(columns)}")
    return column


def listed(columns: Sequence[str]) -> str:
    """Column names for a message."""
    names = [repr(column.strip()[:60]) for column in columns if column.strip()]
    more = f" and {len(names) - _MOST_LISTED} more" if len(names) > _MOST_LISTED else ""
    return ", ".join(names[:_MOST_LISTED]) + more or "unnamed"


def in_sql(column: str) -> str:
    """A column's name as advice writes it in an expression."""
    name = column.strip()
    return name if all(part.isidentifier() for part in name.split(".")) else '"' + name.replace('"', '""') + '"'
