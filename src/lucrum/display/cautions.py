"""The rows of any answer with what speaks for and against each, as the workbook and the report show them."""

import numpy as np
import polars as pl

from lucrum.core.answer import Answer
from lucrum.core.arrays import Ints, ItemsetArrays
from lucrum.core.bundle_query import MAX_BUYER_SHARE, MIN_SUPPORT
from lucrum.core.dataset import Dataset
from lucrum.core.flat_table import Column, FlatTable, with_measured
from lucrum.io.writers.columns import chunk_frame
from lucrum.measures.chance import beyond_chance, count_data
from lucrum.measures.explain import measure_columns

LABELS = {"items": "labels", "events": "labels", "antecedent": "antecedent_labels", "consequent": "consequent_label"}
"""For each column of ids, the column of their labels."""

CAUTIONS = (
    f"Why not to act on a row: it was bought fewer than {MIN_SUPPORT} times, it loses money, one customer brings over "
    f"{MAX_BUYER_SHARE:.0%} of it, or chance alone could have put its items together that often."
)


def evidence_frame(answer: Answer, table: FlatTable) -> pl.DataFrame:
    """Some rows of an answer with their measures, `doubt` and `caution`.

    `doubt` is null, "absent", "few", "loss", "one buyer" or "chance", and `caution` says it in a few words. Items with
    parts come by falling part.
    """
    if answer.verb == "mine":
        table = with_measured(table, answer.dataset, _measures)
    elif answer.verb == "score":
        # These were not picked from all of the data's items, so chance had fewer tries.
        table = table.with_columns(chance=_could_be_chance(table, len(np.unique(answer.table["items"].values))))
    if "items" in table:
        table = _by_falling_part(table)
    frame = chunk_frame(table)
    customers = answer.dataset.customers is not None
    support, noun = pl.col("support"), "customer" if answer.verb == "sequences" else "order"
    doubts = {
        "absent": (support == 0, pl.lit("In no order")),
        "few": (
            support < MIN_SUPPORT,
            pl.format(f"Only {{}} {noun}", support) + pl.when(support > 1).then(pl.lit("s")).otherwise(pl.lit("")),
        ),
        "loss": (pl.col("utility") < 0, pl.lit("Loses money")),
    }
    if "buyer_share" in table:
        share, buyer = pl.col("buyer_share"), "customer" if customers else "order"
        percent = (100 * share).round().cast(pl.Int64)
        doubts["one buyer"] = share > MAX_BUYER_SHARE, pl.format(f"One {buyer} brings {{}}%", percent)
    if "chance" in table:
        doubts["chance"] = pl.col("chance"), pl.lit("Could be chance")
    frame = frame.with_columns(
        doubt=pl.coalesce(pl.when(applies).then(pl.lit(doubt)) for doubt, (applies, _) in doubts.items()),
        caution=pl.coalesce(pl.when(applies).then(text) for applies, text in doubts.values()),
    )
    # Without customers, these two would only count the orders again.
    return frame if customers else frame.drop("buyers", "buyer_share", strict=False)


def itemsets_in(table: FlatTable) -> ItemsetArrays:
    """All the items of each row of itemsets or rules, ascending."""
    if "items" in table:
        return table.itemsets()
    first = table["antecedent"]
    offsets = first.offsets[0] + np.arange(len(table) + 1)
    items = np.insert(first.values, first.offsets[0][1:], table["consequent"].values)
    items = items[np.lexsort((items, _row_of_each(offsets)))]
    return ItemsetArrays(offsets, items, table["utility"].values, table["support"].values)


def _measures(table: FlatTable, dataset: Dataset) -> dict[str, Column]:
    columns = measure_columns(table.itemsets(), dataset)
    return columns | {"chance": _could_be_chance(table.with_columns(**columns), count_data(dataset).item_count)}


def _by_falling_part(table: FlatTable) -> FlatTable:
    parts = table["parts"]
    order = np.lexsort((-parts.values, _row_of_each(parts.offsets[0])))
    moved = {name: table[name] for name in ("items", "labels", "parts") if name in table}
    return table.with_columns(**{name: each._replace(values=each.values[order]) for name, each in moved.items()})


def _row_of_each(offsets: Ints) -> Ints:
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def _could_be_chance(table: FlatTable, item_count: int) -> Column:
    supports, affinities = table["support"].values, table["affinity"].values
    expected = supports / np.where(affinities > 0, affinities, np.nan)
    return Column(~beyond_chance(supports, expected, table["length"].values, item_count) & ~np.isnan(expected))
