"""What stands among the sales lines and is none: totals, notes, a header that comes again, and placeholders."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from lucrum.core.arrays import Bools
from lucrum.errors import Message, Option
from lucrum.io.sales.coded import Coded
from lucrum.io.sales.evidence import nearly_equal, rough_numbers
from lucrum.io.sales.roles import Roles
from lucrum.io.tables.table import Chunk
from lucrum.io.values.cells import TOTAL, says

NO_VALUE = r"null|\\n|nan|<na>|#?n/a|#(?:ref!|div/0!|value!|name\?|num!|null!)"
"""What databases, pandas and spreadsheets write where there is no id."""

_TOTAL_IN_ORDER = "(?:sub|grand|order|invoice)[ -]?total"  # within an order, a bare "Total" may well be a brand
_ABOUT_A_TOTAL = r".*\b(?:(?:sub)?totals?|sum)\b.*"
_SURELY_NO_ITEM = r"^(?:NULL|null|\\N|NaN|<NA>|#N/A|#[A-Z/0]+[!?])$"  # "Nan" is a bread, and "NA" sodium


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
        raise chunk.error(row, Message(f"{problem}; fill it in, or leave the line out with ", Option("where")))


def without_placeholders(chunk: Chunk, ids: Coded, roles: Roles) -> tuple[Chunk, Coded]:
    """Make empty cells of item ids such as NULL. One such as NA is an item, unless a name can take its place."""
    missing = says(ids.values, f"{NO_VALUE}|na|none|-")
    if missing.any() and roles.label is None:
        missing = ids.values.str.contains(_SURELY_NO_ITEM).fill_null(False)
    if not missing.any():
        return chunk, ids
    cells = chunk.cells[roles.item].cast(pl.String).set(pl.Series(ids.marked(missing)), None)
    return replace(chunk, cells=chunk.cells.with_columns(cells)), Coded(ids.values.set(missing, None), ids.codes)


def find_strays(chunk: Chunk, ids: Coded, starts: Bools, roles: Roles, numbers: Sequence[str], verbatim: bool) -> Bools:
    """The rows that are no sale. `starts` marks the rows at which an order begins.

    A row with an order and an amount is one of them only if it says that it is a total, and is the sum of its order.
    """
    heads = replace(chunk, cells=chunk.cells[list(roles.transaction or [roles.item])].filter(starts))
    keys = [heads.cells[key] for key in roles.transaction]
    orderless = ~filled(heads, roles.transaction) & bool(keys)
    suspects = [orderless, ids.values.is_null(), says(ids.values, f"{_TOTAL_IN_ORDER}|{_again(roles.item)}")]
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
    strays = order_says(TOTAL) | (no_id & order_says(_ABOUT_A_TOTAL))
    strays |= order_says("|".join(map(_again, roles.transaction))) & item_says(_again(roles.item))
    strays |= no_order & (no_amount | no_item | name_says(_ABOUT_A_TOTAL) | item_says(TOTAL))
    strays |= no_amount & (no_id if numbers else no_item)
    subtotals = ~strays & (not verbatim) & (item_says(_TOTAL_IN_ORDER) | name_says(TOTAL))
    if not numbers or not (subtotals | (no_item & ~strays)).any():
        return strays | subtotals
    factors = [rough_numbers(chunk.cells[name]).to_numpy() for name in numbers]
    amounts = np.prod(factors, axis=0)
    strays |= no_item & np.all(np.equal(factors, 0), axis=0)
    sums = np.bincount(runs, np.where(strays | subtotals, 0, np.nan_to_num(amounts)))[runs]
    is_partial = ~np.all([filled(chunk, [name]).to_numpy() for name in numbers], axis=0)
    borne_out = (is_partial | nearly_equal(amounts, sums))[subtotals]
    # An order may have begun in the chunk before, and a total with tax may follow each subtotal.
    return np.asarray(strays | (subtotals if 2 * borne_out.sum() >= len(borne_out) else subtotals & is_partial))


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
