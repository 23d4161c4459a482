"""What the first rows of a table show about its columns: the evidence for a pick that a header suggests."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from lucrum.core.arrays import Bools, Ints
from lucrum.io import headers
from lucrum.io.values.dates import LOOKS_LIKE_DATE
from lucrum.io.values.notation import NOT_A_VALUE

SAMPLE_ROWS = 5000

_HALF_A_CENT = 0.00501  # a total may have been rounded
_MUCH_MORE = 3  # prices that vary at will are in step by chance about as often as they are the same
_FEWEST_ORDERS = 4  # in fewer, equal amounts on all lines may be chance


def rough_numbers(cells: pl.Series) -> pl.Series:
    """Cells as floats, with a null for what is no number. Good enough to compare columns, but not to add up."""
    cells = cells if cells.dtype.is_numeric() else _text(cells)
    numbers = cells.cast(pl.Float64, strict=False)
    if cells.dtype != pl.String or numbers.null_count() == cells.null_count():
        return numbers.fill_nan(None)
    digits = cells.str.replace_all(r"\p{Sc}|\s|'|^[A-Z]{3} |\b[A-Z]{3}$", "")
    ungrouped = digits.str.replace_all(r"[.,](\d{3}[.,])", "${1}").str.replace(",", ".", literal=True)
    return ungrouped.cast(pl.Float64, strict=False).fill_nan(None)


def _text(cells: pl.Series) -> pl.Series:
    """Cells as text without padding. All are null if their type has no text."""
    try:
        return cells.cast(pl.String).str.strip_chars()
    except pl.exceptions.PolarsError:
        return pl.repeat(None, len(cells), dtype=pl.String, eager=True)


def nearly_equal(one: Ints, other: Ints) -> Bools:
    return np.asarray(np.isclose(one, other, rtol=1e-9, atol=_HALF_A_CENT))


class Sample:
    """The first rows of a table."""

    def __init__(self, cells: pl.DataFrame) -> None:
        self.cells = cells.head(SAMPLE_ROWS)

    def values(self, column: str) -> pl.Series:
        """The different values of a column as text, without empty cells and placeholders."""
        cells = self.cells.get_column(column, default=pl.Series(dtype=pl.String))
        if self.holds_lists(column):
            cells = cells.explode(empty_as_null=False)
        text = _text(cells).drop_nulls().unique()
        return text.filter(~text.str.to_lowercase().is_in(NOT_A_VALUE))

    def is_empty(self, column: str) -> bool:
        if column not in self.cells or self.cells.is_empty():
            return False
        first = self.cells[column][0]  # nearly always enough
        is_value = isinstance(first, int) or (isinstance(first, str) and first.strip().lower() not in NOT_A_VALUE)
        return not is_value and self.values(column).is_empty()

    def holds_lists(self, column: str) -> bool:
        return column in self.cells and isinstance(self.cells[column].dtype, pl.List | pl.Array)

    def holds_numbers(self, column: str) -> bool:
        values = self.values(column)
        return 2 * rough_numbers(values).count() > len(values)

    def holds_dates(self, column: str) -> bool:
        values = self.values(column)
        return 2 * values.str.contains(LOOKS_LIKE_DATE).sum() > len(values)

    def holds_flags(self, column: str) -> bool:
        """Whether a column says only yes or no, as those of a one-hot table do."""
        return self.values(column).str.contains(r"(?i)^(?:true|false|yes|no|[tfyn?]|[01](?:\.0)?)$").all()

    def is_data(self, header: str) -> bool:
        """Whether a header looks like a cell of its own column."""
        name = header.strip()
        return name in self.values(header) or (
            self.holds_numbers(header) and bool(rough_numbers(pl.Series([name])).count())
        )

    def count(self, *columns: str) -> int:
        """How many different rows these columns have."""
        return self._rows(columns).n_unique()

    def _rows(self, columns: Sequence[str]) -> pl.Series:
        """A number for each row, which is the same where these columns are."""
        return pl.DataFrame({str(at): _text(self.cells[column]) for at, column in enumerate(columns)}).hash_rows()

    def groups_neighbours(self, column: str) -> bool:
        """Whether equal cells stand together, some but not all of them, as an order's number does."""
        return 1 < self.count(column) == self._rows([column]).rle().len() < self.cells.height

    def describes_orders(self, total: str, keys: list[str], item: str) -> bool:
        """Whether a column of amounts has one value for each order: on its first line only, or on all of them."""
        amounts, says_total = _text(self.cells[total]), "total" in headers.squeezed(total)
        is_empty = (amounts == "") | (says_total & (rough_numbers(amounts) == 0).fill_null(False))
        lines = pl.DataFrame(
            {"order": self._rows(keys), "item": self._rows([item]), "amount": amounts.set(is_empty, None)}
        )
        amount = pl.col("amount")
        orders = (
            lines.filter(self.cells[item].is_not_null())
            .group_by("order")
            .agg(items=pl.col("item").n_unique(), filled=amount.count(), kinds=amount.n_unique(), first=amount.first())
            .filter(pl.col("items") > 1, pl.col("filled") > 0)
        )
        is_on_first = (orders["filled"] == 1).all() and orders["first"].count() >= (
            1 if says_total and (amounts.fill_null("") == "").any() else 2
        )
        is_on_all = (orders["kinds"] == 1).all() and orders["first"].n_unique() >= (2 if says_total else _FEWEST_ORDERS)
        return is_on_first or is_on_all

    def is_product(self, total: str, quantity: str, price: str) -> bool:
        """Whether a total is the quantity times the price, on all lines but a minority with discounts."""
        totals, quantities, prices = (rough_numbers(self.cells[name]).to_numpy() for name in (total, quantity, price))
        products = quantities * prices
        equal, known = nearly_equal(totals, products), ~np.isnan(totals + products)
        return bool(2 * equal.sum() > known.sum() and (equal | (abs(totals) < abs(products)))[known].all())

    def grows_with_quantity(self, price: str, quantity: str, item: str) -> bool:
        """Whether most multiple purchases cost in step with another quantity of their item, and few the same as one."""
        prices, quantities = (rough_numbers(self.cells[column]).abs() for column in (price, quantity))
        lines = pl.DataFrame({"item": self._rows([item]), "price": prices, "quantity": quantities})
        paid, bought = pl.col("price"), pl.col("quantity")
        # The total of goods that were weighed has been rounded to cents.
        each = pl.when(bought % 1 == 0).then((paid / bought).round(9)).otherwise((paid / bought).round(2))
        in_step, same = (
            lines.filter(paid > 0, bought > 0)
            .unique()
            .select(in_step=_recurs(each), same=_recurs(paid), bought=bought, others=bought.n_unique().over("item") > 1)
            .filter(pl.col("bought") != 1, "others")
            .select(pl.col("in_step", "same").mean().fill_null(0))
            .row(0)
        )
        return bool(2 * in_step > 1 and in_step > _MUCH_MORE * same)


def _recurs(price: pl.Expr) -> pl.Expr:
    """Whether a line's item has this price at another quantity too."""
    return pl.col("quantity").n_unique().over("item", price.alias("price")) > 1
