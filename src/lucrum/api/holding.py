"""The lines of the transactions that hold some items."""

from functools import partial
from typing import Any

import numpy as np
import polars as pl

from lucrum.api.checks import item_names
from lucrum.api.item_codes import item_codes
from lucrum.core.arrays import Bools, Ints
from lucrum.core.catalog import Catalog
from lucrum.core.dataset import Dataset
from lucrum.core.partition import NO_CUSTOMER, Partition, join_partitions
from lucrum.core.rows import row_chunks, sum_by_row
from lucrum.errors import QueryError
from lucrum.io.sales.periods import dates_of
from lucrum.io.writers.columns import amounts


def lines_holding(dataset: Dataset, items: Any) -> pl.DataFrame:
    """A row for each line of each transaction that holds all these items. Only those leave a cluster's workers."""
    row = items._asdict() if hasattr(items, "_asdict") else {"items": items}
    if "events" in row:
        raise QueryError("a sequence spans several transactions; give one of its events, such as row.events[0]")
    names = row["items"] if "items" in row else [*row["antecedent"], row["consequent"]]
    codes = item_codes(dataset, "items", item_names("items", names))
    group = None
    if "group" in row and dataset.group_names is not None:
        group = dataset.group_names.index_of(row["group"])
    members = [_members(dataset.catalog, code) for code in codes.tolist()]
    choose = partial(_holding, members=members, group=group)
    found = dataset.distributed.gather(choose) if dataset.distributed else [choose(dataset.partition)]
    partitions, places, row_counts = zip(*found, strict=True)
    held = join_partitions(partitions)
    numbers = np.concatenate([own + start for own, start in zip(places, np.cumsum([1, *row_counts]), strict=False)])
    cells, catalog = held.rows.items, dataset.catalog
    lines = {
        "item": catalog.ids.gather(cells),
        "label": None if catalog.labels is None else catalog.labels.gather(cells),
        "utility": amounts(held.rows.utilities, dataset.decimals),
        "in_itemset": np.any([np.zeros(len(catalog), np.bool_), *members], axis=0)[cells],
    }
    owners = np.repeat(np.arange(held.row_count), np.diff(held.rows.offsets))
    return _transactions(dataset, held, numbers)[owners].with_columns(
        pl.Series(name, column) for name, column in lines.items() if column is not None
    )


def _members(catalog: Catalog, code: int) -> Bools:
    """Which codes stand for an item: its own, and for a category those of all its descendants."""
    members = np.zeros(len(catalog) + 1, np.bool_)  # the last is the parent of an item that has none
    members[code] = True
    while catalog.parents is not None and (children := members[catalog.parents] & ~members[:-1]).any():
        members[:-1] |= children
    return members[:-1]


def _holding(partition: Partition, members: list[Bools], group: int | None) -> tuple[Partition, Ints, int]:
    """The rows that hold a member of each set, their places, and how many rows there are in all."""
    holds = [
        np.all([np.diff(chunk.offsets) > 0, *(sum_by_row(chunk, each[chunk.items]) for each in members)], axis=0)
        for chunk in row_chunks(partition.rows)
    ]
    places = np.flatnonzero(np.concatenate(holds) & (group is None or partition.groups == group))
    return partition.take(places), places, partition.row_count


def _transactions(dataset: Dataset, held: Partition, numbers: Ints) -> pl.DataFrame:
    """What is known of each transaction. One without an id has its number in the data, from 1."""
    ids = pl.DataFrame({"": numbers}) if held.ids is None else held.ids.cast({pl.selectors.integer(): pl.Int64})
    columns = {}
    if held.groups is not None and dataset.group_names is not None:
        columns["group"] = dataset.group_names.gather(held.groups)
    columns |= {"transaction" if ids.width == 1 else f"transaction.{key.name}": key for key in ids}
    if held.customers is not None and dataset.customer_ids is not None:
        codes = pl.Series(held.customers)
        columns["customer"] = dataset.customer_ids.gather(codes.set(codes == NO_CUSTOMER, None))
    if held.days is not None:
        columns["date"] = dates_of(held.days)
    return pl.DataFrame(columns)
