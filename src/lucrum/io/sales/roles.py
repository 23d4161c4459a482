"""Which column of a long table plays which role."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from lucrum.errors import Message, Option
from lucrum.io import headers
from lucrum.io.files.urls import is_database_url
from lucrum.io.options import ReadOptions
from lucrum.io.sales.evidence import Sample, rough_numbers
from lucrum.io.sales.picker import Picker

_AMOUNTS = (*headers.UTILITY, *headers.OTHER_TOTAL, *headers.QUANTITY, *headers.PRICE, *headers.COST)
_ORDER_NAME = frozenset(["name"])
_MOST_LONG_COLUMNS = 12  # more columns of numbers, with no known header, are likely items
_EXAMPLE_PRICES = "prices.csv"
_AS_BASKETS = Message("if each row lists the items of one basket, add ", Option("layout", "baskets"), " instead")


@dataclass(frozen=True)
class Roles:
    """Columns, as the table spells them. The amount is `utility`, or else `quantity` times the margin."""

    transaction: tuple[str, ...]  # none if each row is a transaction, with a list of items
    item: str
    label: str | None
    utility: Any = None  # a column, or else an expression
    quantity: str | None = None
    price: str | None = None
    cost: str | None = None
    currency: str | None = None  # a column that must have one value


def candidates(columns: Sequence[str], options: ReadOptions) -> list[str]:
    """The columns whose cells `pick_roles` may look at: all of them, if the headers leave a role without one."""
    named = frozenset(map(headers.squeezed, options.names))
    free = [column for column in columns if headers.squeezed(column) not in named]

    def has(given: object, names: headers.Names) -> bool:
        return bool(given or headers.candidates(free, names))

    priced = options.prices is not None
    has_product = has(options.quantity, headers.QUANTITY) and has(options.price or priced, headers.PRICE)
    has_amount = has_product or has(options.utility is not None, () if priced else headers.UTILITY)
    if not (has_amount and has(options.keys, headers.TRANSACTION) and has(options.item, headers.ITEM)):
        return list(columns)
    tiers = [*headers.LABEL, *(() if options.item else headers.ITEM)]
    tiers += [] if options.keys else [_ORDER_NAME, *headers.TRANSACTION]
    tiers += [] if options.utility is not None else [*_AMOUNTS, *headers.CURRENCY]
    spellings = named.union(*tiers)
    return [column for column in columns if headers.squeezed(column) in spellings]


def pick_roles(picker: Picker, options: ReadOptions, typed: str | None) -> Roles:
    """Give each role its column, or raise one error for all that have none."""
    # Where some headers start with "Lineitem", the others describe the order: its totals, and its number as "Name".
    by_line = [column for column in picker.columns if headers.squeezed(column).startswith("lineitem")]
    has_order_columns = bool(headers.candidates(by_line, headers.PRICE))
    names = (_ORDER_NAME, *headers.TRANSACTION) if has_order_columns else headers.TRANSACTION
    narrow = partial(_widest_grouping, picker.sample)
    picks = [picker.pick("transaction", key, names, narrow) for key in options.keys or [None]]
    keys = list(dict.fromkeys(filter(None, picks)))
    item = picker.pick("item", options.item, headers.ITEM) or _unusual_item(picker, options)
    has_lists = options.item_separator is not None or (item is not None and picker.sample.holds_lists(item))
    if item is None or not (keys or has_lists):
        keys, item = _lack_ids(picker, options, typed, keys, item, has_lists)
    label = headers.lookup(picker.columns, options.label, picker.source) if options.label else _label(picker, item)
    picker.taken.add(label)
    if options.utility is not None:
        amounts = {"utility": options.utility}
    elif has_lists:
        amounts = _amount_of_lists(picker, options)
    elif options.prices is not None:
        amounts = _quantity(picker, options)
    else:
        sampled = [name for name in picker.free() if name in picker.sample.cells and name not in by_line]
        totals = [
            name
            for name in sampled
            if "total" in headers.squeezed(name) or headers.candidates([name], headers.UTILITY[1:])
        ]
        for total in totals:
            if has_order_columns or (keys and item and picker.sample.describes_orders(total, keys, item)):
                picker.misfits[total] = "has one amount for each order"
        amounts = _amount(picker, options, item)
    picker.finish(options, typed)
    assert item is not None
    # Amounts that an option names may have been converted, and groups may keep the currencies apart.
    is_picked = not has_lists and not options.given(("utility", "price", "prices", "by"))
    currency = next(iter(headers.candidates(picker.free(), headers.CURRENCY)), None) if is_picked else None
    return Roles(tuple(keys), item, None if has_lists else label, currency=currency, **amounts)


def _widest_grouping(sample: Sample, columns: list[str]) -> list[str]:
    """The order's own number will do, if each other id groups the lines alike, or is on one line only."""
    best = min(columns, key=lambda column: "order" not in headers.squeezed(column))
    of_lines = [sample.cells.height] if "order" in headers.squeezed(best) else []
    is_settled = all(
        sample.count(column) in of_lines or sample.count(column) == sample.count(column, best) == sample.count(best)
        for column in columns
    )
    return [best] if is_settled else columns


def _unusual_item(picker: Picker, options: ReadOptions) -> str | None:
    """The only column of lists; or `level`, which needs no items if the lines have it."""
    lists = [column for column in picker.free() if picker.sample.holds_lists(column)]
    if options.item_separator is not None and len(picker.free()) == 1:
        lists = picker.free()
    level = headers.lookup(picker.columns, options.level, picker.source) if options.level else None
    return picker.pick("item", lists[0] if len(lists) == 1 else level, ())


def _label(picker: Picker, item: str | None) -> str | None:
    """Only a product's id takes its name as a label: a category must not be shown as its best-seller."""
    ids = (*headers.PRODUCT_ID, headers.OTHER_PRODUCT_ID, headers.PLAIN_ITEM)
    return next(iter(picker.fitting(headers.LABEL)), None) if item and headers.candidates([item], ids) else None


def _lack_ids(
    picker: Picker, options: ReadOptions, typed: str | None, keys: list[str], item: str | None, has_lists: bool
) -> tuple[list[str], str | None]:
    """Note that the order or the item has no column, and what the cells suggest: a column, or another layout."""
    sample, free = picker.sample, [column for column in picker.free() if column in picker.sample.cells]
    unknown = item is None and not options.given(("transaction", "utility", "quantity"))
    cells = free[1 : _MOST_LONG_COLUMNS + 1] if unknown and sample.cells.height else []
    could_be_wide = bool(cells) and all(sample.holds_flags(name) or sample.holds_numbers(name) for name in cells)
    if could_be_wide and (len(cells) == _MOST_LONG_COLUMNS or all(map(sample.holds_flags, cells))):
        picker.missing, picker.settings = ["item"], {"layout": "wide"}
        picker.finish(options, typed)
    if not keys and item is None and options.header is None and any(map(sample.is_data, free)):
        picker.missing, picker.settings = ["transaction", "item"], {"header": False}
        picker.hints = [_AS_BASKETS]
        picker.doubts = ["the first row looks like data"]
        picker.finish(options, typed)
    if len(picker.columns) == 1 and options.separator is None and typed:
        picker.hints.append(Message("if the file has several columns, name what parts them with ", Option("separator")))
    free = [column for column in free if not sample.holds_dates(column) and not sample.is_empty(column)]
    if not keys and not has_lists:
        guess = picker.lack(
            "transaction", _ending_in(headers.TRANSACTION[0], free) or list(filter(sample.groups_neighbours, free))
        )
        keys = [guess] if guess else []
    if item is None:
        texts = [name for name in free if name not in keys and not sample.holds_numbers(name)]
        item = picker.lack("item", _ending_in(headers.PRODUCT_ID[0], free) or texts)
        if not keys and 1 < len(texts) == len(free):
            picker.hints.append(_AS_BASKETS)
        if could_be_wide:
            picker.hints.append(Message("if each column is an item, add ", Option("layout", "wide"), " instead"))
    return keys, item


def _ending_in(spellings: frozenset[str], columns: list[str]) -> list[str]:
    """The columns with a prefix before a known name, as in WebOrderNumber. Short names end other words too."""
    endings = tuple(spelling for spelling in spellings if len(spelling) > len("sku"))
    return [column for column in columns if headers.squeezed(column).endswith(endings)]


def _amount_of_lists(picker: Picker, options: ReadOptions) -> dict[str, Any]:
    """Each listed item counts once, unless the table has amounts: those cannot be shared out."""
    if options.prices is not None:
        return {"quantity": picker.pick("quantity", options.quantity, ())}
    if amounts := options.given(("quantity", "price", "cost")) or picker.fitting(_AMOUNTS):
        why = f"a line's {amounts[0].strip()} cannot be shared out among its items"
        picker.leave_open("utility", [{"utility": "1"}], [" to count them"], why)
    return {"utility": "1"}


def _quantity(picker: Picker, options: ReadOptions) -> dict[str, Any]:
    """With a price table, a line is one unit only if no column could say otherwise."""
    quantity = picker.pick("quantity", options.quantity, headers.QUANTITY)
    if quantity is None and (numbers := picker.free_numbers()):
        picker.lack("quantity", [name for name in numbers if not headers.candidates([name], _AMOUNTS)])
        picker.hints.append(
            Message("if each line is one unit, give the price column as ", Option("utility"), " instead")
        )
    return {"quantity": quantity}


def _amount(picker: Picker, options: ReadOptions, item: str | None) -> dict[str, Any]:
    """The column of amounts, or those of quantity, price and cost."""
    quantities, prices = picker.fitting(headers.QUANTITY), picker.fitting(headers.PRICE)
    if not options.given(("quantity", "price", "cost")):
        totals = picker.fitting(headers.UTILITY if quantities and prices else (*headers.UTILITY, *headers.OTHER_TOTAL))
        if totals and not _is_contested(picker, totals):
            return {"utility": picker.pick("utility", None, (*headers.UTILITY, *headers.OTHER_TOTAL))}
        if totals:
            product = {"quantity": quantities[0], "price": prices[0]}
            picker.leave_open("utility", [*({"utility": name} for name in totals), product])
            return {}
        if not (quantities and prices):
            return _lack_amount(picker, options, quantities)
    return _product(picker, options, item)


def _product(picker: Picker, options: ReadOptions, item: str | None) -> dict[str, Any]:
    """The columns of quantity, price and cost."""
    quantity = picker.pick("quantity", options.quantity, headers.QUANTITY)
    price, cost = picker.margin(options, headers.PRICE)
    if quantity is None or price is None:
        for option in [option for option, column in (("quantity", quantity), ("price", price)) if column is None]:
            picker.lack(option, picker.free_numbers())
        whole = Message("or give a line's whole amount as ", Option("utility"), " alone")
        picker.hints.append(_about_prices(options) if quantity else whole)
        return {}
    if item and options.price is None and picker.sample.grows_with_quantity(price, quantity, item):
        readings = [{"utility": price}, {"quantity": quantity, "price": price}]
        why = f"{price.strip()!r} rises with {quantity.strip()!r}, so it may be the line's total already"
        picker.leave_open("utility", readings, (" if it is,", " if it is the price of one"), why)
        picker.settings |= {"quantity": None, "cost": None}
    return {"quantity": quantity, "price": price, "cost": cost}


def _is_contested(picker: Picker, totals: list[str]) -> bool:
    """Whether quantity times price is another reading than the totals, and as likely a one."""
    quantities, prices = picker.fitting(headers.SURE_QUANTITY), picker.fitting(headers.SURE_PRICE)
    if not quantities or not prices or headers.candidates(totals, headers.UTILITY[:1]):
        return False
    if len(totals) > 1:
        return True
    is_of_line = headers.squeezed(totals[0]) in headers.LINE_TOTAL
    return not is_of_line and not picker.sample.is_product(totals[0], quantities[0], prices[0])


def _lack_amount(picker: Picker, options: ReadOptions, quantities: list[str]) -> dict[str, Any]:
    """A lone quantity or price is the amount. Beside other columns, one of those may belong to it."""
    if len(picker.free()) == 1 and picker.fitting((*headers.SURE_QUANTITY, *headers.SURE_PRICE)) and not picker.misfits:
        return {"utility": picker.free()[0]}
    numbers = picker.free_numbers()
    # A price is the line's amount if no column could be its quantity.
    counts = [name for name in numbers if (rough_numbers(picker.sample.cells[name]) % 1 == 0).all()]
    prices = [name for name in picker.fitting(headers.PRICE) if set(counts) <= {name}]
    picker.lack("utility", prices or numbers or ["1"])
    if len(numbers) > 1:
        picker.hints.append(Message("or name ", Option("quantity"), " and ", Option("price"), " instead"))
    if quantities:
        picker.hints.append(_about_prices(options))
    picker.hints.append("a utility of 1 counts lines")
    return {}


def _about_prices(options: ReadOptions) -> Message:
    table = (
        options.products
        if isinstance(options.products, str) and not is_database_url(options.products)
        else _EXAMPLE_PRICES
    )
    return Message("if the prices are in another table, add ", Option("prices", table), " instead")
