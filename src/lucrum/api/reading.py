"""Reading any source into transactions."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from lucrum.api.transactions import Transactions
from lucrum.core.dataset import Dataset
from lucrum.core.extras import require_extra
from lucrum.errors import InputError, QueryError
from lucrum.io.files.sources import File, find_files, name_of
from lucrum.io.layouts import layout_of
from lucrum.io.options import ReadOptions
from lucrum.io.spmf.reader import read_spmf

if TYPE_CHECKING:
    import polars as pl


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
    layout: Literal["spmf", "baskets", "long", "wide"] | None = None,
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
        source: A path, glob or folder, "-" for standard input, or an open file; a database's URL; a pandas, Polars,
            Arrow or Dask table; or an iterable of `{item: utility}` mappings.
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
        layout: "spmf", "baskets", "long" (a row for each line) or "wide" (a column for each item). All but "wide" are
            recognised.
        header: False if the first row is data: the columns are then `column_1`, `column_2` and so on. True if baskets
            have a header above them.
        item_separator: What stands between the items, where a cell holds several. Each gets the line's utility.
        sheet: The Excel sheet, by name or by number from 1; or a list of sheets, which are one data set.
        prices_sheet: The sheet of `prices` or `products`.
        table: The table or view, where the source is an SQLite or DuckDB file or a database's URL.
        separator: The character between cells.
        decimal: The decimal mark, "." or ",".
        encoding: The encoding of a text file that is not UTF-8, such as "cp1252" or "utf-16".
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
    if client is not None:
        require_extra("cluster", "`client`")
        from lucrum.cluster.connection import check_cluster

        check_cluster(client)
    if isinstance(source, str | os.PathLike):
        return Transactions(_read_files(find_files(source), os.fspath(source), options, client))
    if hasattr(source, "to_delayed") and hasattr(source, "columns"):
        if client is None:
            raise QueryError("a Dask DataFrame is read on its cluster; pass that as `client`, or compute() it first")
        from lucrum.cluster.loading import read_tables

        return Transactions(read_tables(client, client.compute(source.to_delayed()), "data", options))
    if getattr(source, "ndim", 0) == 2 and not hasattr(source, "columns"):
        raise InputError('a matrix has no item names; make it a table with named columns, and add `layout="wide"`')
    is_readable = (
        isinstance(source, Iterable) or hasattr(source, "__arrow_c_stream__") or hasattr(source, "collect_schema")
    )
    if isinstance(source, Mapping | bytes) or hasattr(source, "read") or not is_readable:
        raise InputError(f"cannot read a {type(source).__name__}; give a path, a table or a list of mappings")
    return Transactions(_read_tables([source], "data", options))


def _read_files(files: list[File], pattern: str, options: ReadOptions, client: Any) -> Dataset:
    if len(files) > 1 and isinstance(options.prices, str | os.PathLike):
        # The price table may lie in the folder of the lines.
        apart = {file.resolve() for file in find_files(options.prices) if isinstance(file, Path)}
        files = [file for file in files if isinstance(file, bytes) or file.resolve() not in apart] or files
    name = pattern if len(files) > 1 else files[0].name if isinstance(files[0], Path) else name_of(files[0])
    layouts = {layout_of(file, options): file for file in files}
    if len(layouts) > 1:
        examples = " and ".join(f"{name_of(file)} is {layout}" for layout, file in layouts.items())
        raise InputError(f"{pattern}: the files differ in layout ({examples}); narrow the pattern, or set `layout`")
    # The workers have a working folder of their own, and no standard input: what came there is sent to them later.
    remote = [file.absolute() for file in files if isinstance(file, Path)] if client is not None else []
    if "spmf" in layouts or "baskets" in layouts:
        layout: Literal["spmf", "baskets"] = "spmf" if "spmf" in layouts else "baskets"
        options.refuse_unused(layout)
        if remote:
            from lucrum.cluster.loading import read_text

            return read_text(client, remote, name, layout, options)
        return read_spmf(
            files, layout=layout, encoding=options.encoding, separator=options.separator, decimal=options.decimal
        )
    if remote:
        from lucrum.cluster.loading import read_tables

        return read_tables(client, remote, name, options)
    return _read_tables(files, name, options)


def _read_tables(sources: Sequence[Any], name: str, options: ReadOptions) -> Dataset:
    # Imported here, as SPMF text needs none of it.
    from lucrum.io.sales.assembly import assemble
    from lucrum.io.sales.opening import read_lines
    from lucrum.io.sales.prices import read_prices

    prices = read_prices(options)
    return assemble([read_lines(source, options, prices) for source in sources], name)
