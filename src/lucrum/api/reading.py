"""Reading any source into transactions."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

from lucrum.api.checks import suggests_options
from lucrum.api.routing import read_source
from lucrum.api.transactions import Transactions
from lucrum.core.extras import require_extra
from lucrum.io.options import ReadOptions
from lucrum.machine import refuse_after_fork

if TYPE_CHECKING:
    import polars as pl


@suggests_options
def read(
    source: Any,
    *,
    transaction: str | Sequence[str] | None = None,
    item: str | None = None,
    utility: "str | pl.Expr | None" = None,
    quantity: str | None = None,
    price: str | None = None,
    cost: str | None = None,
    prices: Any = None,
    label: str | None = None,
    where: "str | pl.Expr | None" = None,
    customer: str | None = None,
    date: str | None = None,
    by: "str | pl.Expr | None" = None,
    period: Literal["day", "week", "month", "quarter", "year"] | None = None,
    products: Any = None,
    level: str | None = None,
    taxonomy: str | os.PathLike[str] | Sequence[str] | None = None,
    layout: Literal["spmf", "baskets", "sequences", "long", "wide"] | None = None,
    header: bool | None = None,
    item_separator: str | None = None,
    sheet: str | int | Sequence[str | int] | None = None,
    prices_sheet: str | int | None = None,
    table: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    client: Any = None,
) -> Transactions:
    """Read transactions, to be mined any number of times.

    A column that is not named is picked from the headers, where they leave one reading.

    Args:
        source: A path, glob or folder, a list of paths, "-" for standard input, or an open file; a database's URL; a
            pandas, Polars, Arrow or Dask table; or an iterable of `{item: utility}` mappings.
        transaction: The column, or columns, that say which order a line belongs to.
        item: The column of item ids.
        utility: The column with each line's amount, or an SQL or Polars expression such as
            `price * quantity * (1 - discount)`.
        quantity: The column of quantities. A line's utility is then quantity * (price - cost).
        price: The column of unit prices.
        cost: The column of unit costs.
        prices: A file, table or mapping with a row for each item. Price and cost then come from it.
        label: The column of display names, in the lines, in `prices` or in `products`.
        where: An SQL or Polars condition that lines must meet, such as `Country = 'France'`.
        customer: The column that says who bought. An empty cell is an unknown customer.
        date: The column that says when. A transaction has the earliest date of its lines.
        by: A column, or an SQL or Polars expression, that puts each transaction into a group. Every verb then answers
            for each group.
        period: Groups by the "day", "week", "month", "quarter" or "year" of `date`.
        products: A file or table with a row for each item. It gives labels, and its columns can be used in `where`,
            `utility`, `level` and `taxonomy`.
        level: A column, such as a category, whose values are mined in place of the items.
        taxonomy: Columns from the narrowest category to the widest, or a file of `child,parent` lines. Items and
            categories are then mined together.
        layout: "spmf", "baskets", "sequences" (SPMF's), "long" (a row for each line) or "wide" (a column for each
            item). All but "wide" are recognised.
        header: False if the first row is data: the columns are then `column_1`, `column_2` and so on. True if baskets
            have a header above them.
        item_separator: What stands between the items, where a cell holds several. Each gets the line's utility.
        sheet: The Excel sheet, by name or by number from 1; or a list of sheets, which are one data set.
        prices_sheet: The sheet of `prices` or `products`.
        table: The table or view, where the source is an SQLite or DuckDB file or a database's URL.
        separator: The character between cells.
        decimal: The decimal mark, "." or ",".
        encoding: The encoding of a text file, such as "cp1250", where the guess is wrong.
        client: A Dask client. Its workers then read the files, or a Dask DataFrame, and keep the transactions.

    Returns:
        The transactions, with the names of their items.

    Raises:
        InputError: The data cannot be read, or could be read in more than one way.
        QueryError: An option is not valid, or contradicts another.
        LimitError: The data is past a stated limit.

    Examples:
        >>> import lucrum
        >>> len(lucrum.read("examples/sales.csv"))
        81
    """
    options = ReadOptions(**{name: value for name, value in locals().items() if name not in ("source", "client")})
    refuse_after_fork()
    if client is not None:
        require_extra("cluster", "reading on a cluster")
        from lucrum.cluster.connection import check_cluster

        check_cluster(client)
    return Transactions(read_source(source, options, client))
