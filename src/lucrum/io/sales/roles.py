"""Which column of a long table plays which part."""

from collections.abc import Sequence
from dataclasses import dataclass

from lucrum.errors import InputError
from lucrum.io import headers
from lucrum.io.options import ReadOptions


@dataclass(frozen=True)
class Roles:
    """Columns, as the table spells them. The amount is `utility`, or else `quantity` times the margin."""

    transaction: tuple[str, ...]
    item: str
    label: str | None
    utility: str | None  # a column, or else an SQL expression
    quantity: str | None
    price: str | None
    cost: str | None

    def summary(self) -> dict[str, str]:
        """Each option that is in use, with its column."""
        parts = {**vars(self), "transaction": ", ".join(key.strip() for key in self.transaction)}
        return {option: column.strip() for option, column in parts.items() if column is not None}


class Picker:
    """Hands out the columns of one table: as the options name them, or where the headers leave one reading."""

    def __init__(self, source: str, columns: Sequence[str], named: Sequence[str]) -> None:
        self.source, self.columns = source, columns
        self.taken = {headers.lookup(columns, name, source) for name in named}

    def free(self) -> list[str]:
        """The named columns that play no part yet."""
        return [column for column in self.columns if column not in self.taken and column.strip()]

    def fitting(self, names: headers.Names) -> list[str]:
        """The free columns that fit a role best."""
        return headers.candidates(self.free(), names)

    def named(self, option: str, name: str | None) -> str | None:
        """The column that an option names, if it is given."""
        return None if name is None else headers.require(self.columns, name, option, self.source)

    def pick(self, option: str, name: str | None, names: headers.Names) -> str | None:
        """The column for an option, or None if no header fits."""
        fits = self.fitting(names) if name is None else [headers.require(self.columns, name, option, self.source)]
        if len(fits) > 1:
            headers.lookup(self.columns, fits[0], self.source)
            raise self.ambiguity(f"the {option}", [setting(option, column) for column in fits])
        self.taken.update(fits)
        return fits[0] if fits else None

    def need(self, option: str, name: str | None, names: headers.Names, hint: str = "") -> str:
        """The column for an option that cannot be done without."""
        column = self.pick(option, name, names)
        if column is None:
            raise self.lack(option, f"name it with `{option}`{hint}")
        return column

    def margin(self, options: ReadOptions, names: headers.Names) -> tuple[str | None, str | None]:
        """The price and cost columns. A cost that nobody asked for leaves two readings: revenue and profit."""
        price, cost = self.pick("price", options.price, names), self.named("cost", options.cost)
        if price and not cost and options.price is None and (costs := self.fitting(headers.COST)):
            readings = [f"{setting('price', price)} for revenue", f"{setting('cost', costs[0])} for profit"]
            raise self.ambiguity("the utility", readings)
        return price, cost

    def ambiguity(self, what: str, readings: Sequence[str]) -> InputError:
        """The error for headers that leave several readings."""
        return InputError(f"{self.source}: the headers leave {what} open; add {' or '.join(readings)}")

    def lack(self, what: str, remedy: str) -> InputError:
        """The error for headers that leave no reading."""
        return InputError(f"{self.source}: no {what} column found among {headers.listed(self.columns)}; {remedy}")


def setting(option: str, column: str) -> str:
    """An option with its value, as messages show it."""
    return f'`{option}="{" ".join(column.split())}"`'


def pick_roles(source: str, columns: Sequence[str], options: ReadOptions, labelled: bool) -> Roles:
    """Give each part its column. `labelled` says that the price table has the labels."""
    priced = options.prices is not None
    picker = Picker(source, columns, [name for name in options.names if name != options.label])
    other_layouts = ', or add `layout="wide"` (a column per item) or `layout="baskets"` (a file without a header)'
    keys = [picker.need("transaction", key, headers.TRANSACTION, other_layouts) for key in options.keys or [None]]
    item = picker.need("item", options.item, headers.ITEM, other_layouts)
    label = None if labelled else picker.named("label", options.label) or _label(picker, item)
    picker.taken.add(label)
    utility = quantity = price = cost = None
    if options.utility is not None:
        utility = headers.lookup(columns, options.utility, source) or options.utility
    elif priced:
        quantity = picker.pick("quantity", options.quantity, headers.QUANTITY)
        if quantity is None and picker.free():
            raise picker.lack("quantity", "name it with `quantity`, or give the price column as `utility`")
    elif options.given(("quantity", "price", "cost")):
        whole = ", or give a line's whole amount as `utility`"
        quantity = picker.need("quantity", options.quantity, headers.QUANTITY, whole)
        price, cost = picker.margin(options, headers.PRICE)
        if price is None:
            raise picker.lack("price", f"name it with `price`, add `prices`{whole}")
    else:
        utility, quantity, price = _amount(picker, options)
    return Roles(tuple(dict.fromkeys(keys)), item, label, utility, quantity, price, cost)


def _label(picker: Picker, item: str) -> str | None:
    """Only a product's id takes its name as a label: a category must not be shown as its best-seller."""
    is_id = headers.candidates([item], (*headers.PRODUCT_ID, headers.LABEL[-1]))
    return next(iter(picker.fitting(headers.LABEL)), None) if is_id else None


def _amount(picker: Picker, options: ReadOptions) -> tuple[str | None, str | None, str | None]:
    """The utility, quantity and price columns, when no option speaks of them."""
    totals, quantities, prices = (picker.fitting(names) for names in (headers.UTILITY, headers.QUANTITY, headers.PRICE))
    if quantities and prices and not headers.candidates(totals, headers.UTILITY[:1]):
        if totals:
            product = f"{setting('quantity', quantities[0])} with {setting('price', prices[0])}"
            raise picker.ambiguity("the utility", [*(setting("utility", total) for total in totals), product])
        return None, picker.pick("quantity", None, headers.QUANTITY), picker.margin(options, headers.PRICE)[0]
    if totals:
        return picker.pick("utility", None, headers.UTILITY), None, None
    if len(picker.free()) == 1 and (quantities or prices):
        return picker.free()[0], None, None
    raise picker.lack("utility", 'name it with `utility`, or `quantity` and `price`; `utility="1"` counts lines')
