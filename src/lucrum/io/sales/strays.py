"""What stands among the sales lines and is none: totals, notes, a header that comes again, and placeholders."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from lucrum.core.arrays import Bools, Ints
from lucrum.errors import Message, Option
from lucrum.io.sales.coded import Coded
from lucrum.io.sales.evidence import nearly_equal, rough_numbers
from lucrum.io.sales.roles import Roles
from lucrum.io.tables.table import Chunk
from lucrum.io.values.cells import SHEET_ERROR, TOTAL, says
from lucrum.io.values.notation import LEAVE_OUT

NO_VALUE = r"null|\\n|nan|<na>|#?n/a|#(?:ref!|div/0!|value!|name\?|num!|null!)"
"""What databases, pandas and spreadsheets write where there is no id."""
MAYBE_NO_VALUE = f"{NO_VALUE}|na|none|-"

_TOTAL_IN_ORDER = "(?:sub|grand|order|invoice)[ -]?total"  # within an order, a bare "Total" may well be a brand
_ABOUT_A_TOTAL = r".*\b(?:(?:sub)?totals?|sum)\b.*"
_SURELY_NO_ITEM = rf"^(?:NULL|null|\\N|NaN|<NA>|{SHEET_ERROR})$"  # "Nan" is a bread, and "NA" sodium


def filled(chunk: Chunk, columns: Sequence[str]) -> pl.Series:
    """Which rows have something in one of these columns."""
    found = pl.repeat(False, chunk.cells.height, eager=True)
    for column in columns:
        cells = chunk.cells[column]
        if cells.dtype == pl.String:
            found |= (cells.str.strip_chars() != "").fill_null(False)
        else:
            found |= (cells.fill_nan(None) if cells.dtype.is_float() else cells).is_not_null()
    return found


def require_cells(chunk: Chunk, column: str, values: pl.Series, what: str) -> None:
    """Refuse a row for which a column gave no value."""
    if values.has_nulls():
        row = values.is_null().arg_true()[0]
        problem = f"{chunk.quote(row, column)} is no {what}"
        if not filled(chunk, [column])[row]:
            problem = f"no {what} in column {column.strip()!r}"
        raise chunk.error(row, f"{problem}; fill it in, or ", LEAVE_OUT)


def without_placeholders(chunk: Chunk, ids: Coded, roles: Roles) -> tuple[Chunk, Coded]:
    """Make empty cells of item ids such as NULL. One such as NA is an item, unless a name can take its place."""
    missing = says(ids.values, MAYBE_NO_VALUE)
    if missing.any() and roles.label is None:
        missing = ids.values.str.contains(_SURELY_NO_ITEM).fill_null(False)
    if not missing.any():
        return chunk, ids
    cells = chunk.cells[roles.item].cast(pl.String).set(pl.Series(ids.marked(missing)), None)
    return replace(chunk, cells=chunk.cells.with_columns(cells)), Coded(ids.values.set(missing, None), ids.codes)


def find_strays(
    chunk: Chunk, ids: Coded, starts: Bools, roles: Roles, numbers: Sequence[str], verbatim: bool, continues: bool
) -> Bools:
    """The rows that are no sale. `starts` marks where an order begins, and `continues` says that rows came before.

    A row with an order and an amount is one of them only if it says that it is a total, and is the sum of its order.
    """
    heads = replace(chunk, cells=chunk.cells[list(roles.transaction or [roles.item])].filter(starts))
    keys = [heads.cells[key] for key in roles.transaction]
    orderless = ~filled(heads, roles.transaction) & bool(keys)
    suspects = [orderless, ids.values.is_null(), says(ids.values, f"{TOTAL}|{_again(roles.item)}")]
    if not any(mask.any() for mask in (*suspects, *(says(key, TOTAL) for key in keys))):
        return np.zeros(len(starts), np.bool_)
    runs, no_id = np.cumsum(starts) - 1, ids.marked(ids.values.is_null())

    def order_says(pattern: str) -> Bools:
        return np.asarray(sum((says(key, pattern).to_numpy()[runs] for key in keys), np.zeros_like(no_id)))

    def item_says(pattern: str) -> Bools:
        return ids.marked(says(ids.values, pattern))

    def name_says(pattern: str) -> Bools:
        return no_id & (says(chunk.cells[roles.label], pattern).to_numpy() if roles.label else False)

    no_order, no_amount = orderless.to_numpy()[runs], ~filled(chunk, numbers).to_numpy()
    no_item = no_id & ~filled(chunk, [roles.label] if roles.label else []).to_numpy()
    called_total = order_says(TOTAL)
    is_sold = np.bincount(ids.codes, ~called_total & ~no_id)[ids.codes] > 0  # then Total may be the name of a buyer
    strays = (called_total & (no_amount | ~is_sold)) | (no_id & order_says(_ABOUT_A_TOTAL))
    strays |= order_says("|".join(map(_again, roles.transaction))) & item_says(_again(roles.item))
    strays |= no_order & (no_amount | name_says(_ABOUT_A_TOTAL) | item_says(TOTAL))
    strays |= no_amount & (no_id if numbers else no_item)
    subtotals = ~strays & (not verbatim) & (item_says(_TOTAL_IN_ORDER) | name_says(TOTAL))
    brands = ~strays & (not verbatim) & ~subtotals & item_says(TOTAL)
    if not numbers or not (subtotals | brands | ((no_item | called_total) & ~strays)).any():
        return np.asarray(strays | subtotals | called_total)
    factors = np.array([rough_numbers(chunk.cells[name]).to_numpy() for name in numbers])
    strays |= no_item & (factors == 0).all(axis=0)
    if roles.price and roles.price in numbers:
        strays |= subtotals & ~filled(chunk, [roles.price]).to_numpy()
    bare = ~strays & no_order & no_item
    sales = ~(strays | subtotals | brands | bare | called_total)
    amounts = np.nanprod(factors, axis=0)
    sold = np.where(sales, np.nan_to_num(factors.prod(axis=0)), 0)
    order_sums = np.bincount(runs, sold)

    def equals(sums: Ints) -> Bools:
        return np.asarray(nearly_equal(np.vstack([factors, amounts]), sums).any(axis=0))

    strays |= called_total & (
        continues | equals(np.array(sold.sum())) | equals(np.bincount(ids.codes, sold)[ids.codes])
    )
    is_equal = equals(order_sums[runs])
    is_sum = is_equal | (continues & (runs == 0))  # that order may have begun in the chunk before
    strays |= subtotals & (np.bincount(runs, subtotals & is_sum) > 0)[runs]  # a total with tax may follow a subtotal
    if is_sum[brands].all() and np.isin(runs[sales], runs[brands & is_equal]).sum() > 1:
        strays |= brands
    if bare.any():  # with neither order nor item: a total if it says so, stands above or below all sales, or sums some
        seen, blocks = np.cumsum(sales), np.cumsum(bare) - bare
        last_sale = np.maximum.accumulate(np.where(sales, np.arange(len(sales)), 0))
        is_sum = equals(np.bincount(blocks, sold)[blocks]) | equals(order_sums[runs[last_sale]])
        is_sum |= (seen == 0) | (seen == seen[-1]) | (continues & (blocks == 0))
        is_sum[bare] |= np.any([says(cells, _ABOUT_A_TOTAL).to_numpy() for cells in chunk.cells.filter(bare)], axis=0)
        strays |= bare & is_sum
    return np.asarray(strays)


def refuse_totals(chunk: Chunk, items: Coded, names: pl.Series | None) -> None:
    """A line that is called a total, and is not the sum of its order, may be a sale or not."""
    totals = says(items.values, _TOTAL_IN_ORDER)
    if names is not None:
        totals |= says(items.values, TOTAL) & items.values.is_in(names.implode()).fill_null(False)
    if totals.any():
        row = int(items.marked(totals).argmax())
        problem = f"{items.values[int(items.codes[row])]!r} is not the sum of its order; if it is an item, rename it"
        raise chunk.error(row, Message(problem, ", or else leave its lines out with ", Option("where")))


def _again(column: str) -> str:
    """The pattern of a header further down, where files were joined."""
    return rf"\x{{feff}}?{pl.escape_regex(column.strip())}"
