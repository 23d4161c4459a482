"""Turning the flat arrays of a result into Polars columns, whole or in chunks."""

from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import TypeVar

import numpy as np
import polars as pl

from lucrum.core.arrays import Ints, ItemsetArrays, cut_evenly
from lucrum.core.dataset import Dataset
from lucrum.core.threads import all_cores, stream

Outcome = TypeVar("Outcome")

CHUNK_ITEMS = 2**18  # bounds the memory of a writer, and its delay in noticing Ctrl-C


def part_of(found: ItemsetArrays, start: int, stop: int) -> ItemsetArrays:
    """The itemsets from `start` up to `stop`, which may lie past the end."""
    offsets = found.offsets[start : stop + 1]
    items = found.items[offsets[0] : offsets[-1]]
    return ItemsetArrays(offsets - offsets[0], items, found.utilities[start:stop], found.supports[start:stop])


def runs_of(offsets: Ints) -> list[range]:
    """Cut lists into runs of about `CHUNK_ITEMS` elements. With no lists there is one empty run, for the schema."""
    return cut_evenly(offsets, int(offsets[-1]) // CHUNK_ITEMS + 1) or [range(0)]


def in_chunks(
    found: ItemsetArrays, work: Callable[[ItemsetArrays], Outcome], threads: int | None = None
) -> Iterator[Outcome]:
    """`work` on each chunk of the itemsets, in order, by default on all cores."""
    runs = runs_of(found.offsets)
    return stream(lambda run: work(part_of(found, run.start, run.stop)), runs, threads or all_cores())


def amounts(units: Ints, decimals: int) -> pl.Series:
    """Exact utilities: Int64, or Decimal where there are decimal places."""
    whole = pl.Series(units, dtype=pl.Int64)
    return whole.to_frame().select(_scaled(pl.first(), decimals)).to_series() if decimals else whole


def lists(values: pl.Series, offsets: Ints) -> pl.Series:
    """A list column from integers or texts laid end to end."""
    if len(offsets) == 1:
        return pl.Series(dtype=pl.List(values.dtype))
    bounds = pl.DataFrame({"start": offsets[:-1], "length": np.diff(offsets)})
    sliced = pl.lit(values.implode()).first().list.slice("start", "length")
    return bounds.select(sliced).to_series()


def amount_lists(units: Ints, offsets: Ints, decimals: int) -> pl.Series:
    """A list column of exact utilities. They are scaled last, as slicing a literal list drops a Decimal's scale."""
    return lists(pl.Series(units), offsets).list.eval(_scaled(pl.element(), decimals))


def _scaled(units: pl.Expr, decimals: int) -> pl.Expr:
    return units.cast(pl.Decimal(38, 0)) * Decimal(f"1e-{decimals}") if decimals else units


def named(found: ItemsetArrays, names: pl.Series) -> pl.Series:
    """Each itemset as a list of `names`, which has one entry for each item code."""
    return lists(names.gather(found.items), found.offsets)


def joined(found: ItemsetArrays, names: pl.Series, separator: str) -> pl.Series:
    """Each itemset as one text."""
    return named(found, names).list.join(separator)


def measures(found: ItemsetArrays, dataset: Dataset) -> pl.DataFrame:
    """The columns utility, support, length and share. Data without gains has no shares."""
    share = found.utilities / dataset.gains if dataset.gains else pl.Series(dtype=pl.Float64).clear(len(found.supports))
    utility = amounts(found.utilities, dataset.decimals)
    return pl.DataFrame(
        {"utility": utility, "support": found.supports, "length": np.diff(found.offsets), "share": share}
    )


def itemset_frame(found: ItemsetArrays, dataset: Dataset) -> pl.DataFrame:
    """The documented columns."""
    return _framed(found, dataset, [named(found, names) for names in _name_columns(dataset)])


def text_frames(
    dataset: Dataset, spell: Callable[[pl.Series], pl.Series], separator: str, template: str = "{}"
) -> Callable[[ItemsetArrays], pl.DataFrame]:
    """A function like `itemset_frame`, for formats without lists: names are spelled, joined and set in `template`."""
    spelled = [spell(names) for names in _name_columns(dataset)]

    def frame(found: ItemsetArrays) -> pl.DataFrame:
        texts = [pl.select(pl.format(template, joined(found, names, separator))).to_series() for names in spelled]
        return _framed(found, dataset, texts)

    return frame


def _name_columns(dataset: Dataset) -> list[pl.Series]:
    return [names for names in (dataset.catalog.ids, dataset.catalog.labels) if names is not None]


def _framed(found: ItemsetArrays, dataset: Dataset, names: list[pl.Series]) -> pl.DataFrame:
    items, *labels = names
    frame = measures(found, dataset).insert_column(0, items.alias("items"))
    return frame.hstack([column.alias("labels") for column in labels])
