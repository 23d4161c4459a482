"""Turning flat tables into Polars columns, whole or in chunks."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from decimal import Decimal
from itertools import chain
from typing import TypeVar

import numpy as np
import polars as pl

from lucrum.core.arrays import Ints, ItemsetArrays, cut_evenly
from lucrum.core.dataset import Dataset
from lucrum.core.flat_table import Column, FlatTable
from lucrum.core.threads import all_cores, stream

Outcome = TypeVar("Outcome")

Names = Mapping[str, pl.Series]
"""For each kind of column that holds codes, what each code stands for."""

CHUNK_ITEMS = 2**18  # bounds the memory of a writer, and its delay in noticing Ctrl-C


def runs_of(offsets: Ints) -> list[range]:
    """Cut lists into runs of about `CHUNK_ITEMS` elements. With no lists there is one empty run, for the schema."""
    return cut_evenly(offsets, int(offsets[-1]) // CHUNK_ITEMS + 1) or [range(0)]


def map_chunks(
    work: Callable[[FlatTable], Outcome], tables: Iterable[FlatTable], threads: int | None = None
) -> Iterator[Outcome]:
    """`work` on each chunk of the tables, in order, by default on all cores. An empty table is one chunk."""

    def runs(table: FlatTable) -> list[range]:
        for column in table.columns.values():
            if isinstance(column, Column) and column.offsets:
                return runs_of(column.row_offsets)
        rows = range(len(table))
        return [rows[start : start + CHUNK_ITEMS] for start in rows[::CHUNK_ITEMS]] or [rows]

    tasks = ((table, run) for table in tables for run in runs(table))
    return stream(lambda task: work(task[0].take(task[1])), tasks, threads or all_cores())


def peek(values: Iterable[Outcome]) -> tuple[Outcome, Iterator[Outcome]]:
    """The first value, and all of them."""
    later = iter(values)
    first = next(later)
    return first, chain([first], later)


def names_of(table: FlatTable, spell: Callable[[pl.Series], pl.Series] = pl.Series.clone) -> Names:
    """The ids, labels and group names. Spelling them here costs the same however long the table is."""
    names = {"id": table.catalog.ids, "label": table.catalog.labels, "group": table.group_names}
    return {kind: spell(each) for kind, each in names.items() if each is not None}


def flat_values(column: Column, decimals: int, names: Names) -> pl.Series:
    """The values of a column, end to end if they are in lists."""
    if column.kind in names:
        return names[column.kind].gather(column.values)
    if column.kind == "exact":
        from lucrum.io.values.numbers import exact_text

        return exact_text(amounts(column.values, decimals))
    return amounts(column.values, decimals) if column.kind == "amount" else pl.Series(column.values, nan_to_null=True)


def chunk_frame(chunk: FlatTable, columns: Iterable[str] | None = None) -> pl.DataFrame:
    """A small table as a frame, by default with all its columns."""

    def series(column: Column) -> pl.Series:
        if column.kind == "amount" and column.offsets:
            return amount_lists(column.values, column.offsets[0], chunk.decimals)
        values = flat_values(column, chunk.decimals, names)
        for offsets in reversed(column.offsets):
            values = lists(values, offsets)
        return values

    names = names_of(chunk)
    return pl.DataFrame({name: series(chunk[name]) for name in columns or chunk.columns})


def to_frame(table: FlatTable) -> pl.DataFrame:
    """A table of any size as a frame."""
    return pl.concat(map_chunks(chunk_frame, [table]))


def scan(table: FlatTable) -> pl.LazyFrame:
    """A table of any size as a lazy frame, which makes only the columns that are used."""
    from polars.io.plugins import register_io_source

    def source(columns: list[str] | None, condition: pl.Expr | None, *_hints: object) -> Iterator[pl.DataFrame]:
        frames = map_chunks(lambda chunk: chunk_frame(chunk, columns), [table])
        return frames if condition is None else (frame.filter(condition) for frame in frames)

    return register_io_source(source, schema=chunk_frame(table.head(0)).schema)


def join_lists(texts: pl.Series, offsets: tuple[Ints, ...], *separators: str, template: str = "{}") -> pl.Series:
    """Texts that are laid end to end, as one text a row. The separators go from the innermost level outwards."""
    for level, separator in zip(reversed(offsets), separators, strict=False):
        texts = lists(texts, level).list.join(separator)
        if template != "{}":
            texts = pl.select(pl.format(template, texts)).to_series()
    return texts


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


def part_of(found: ItemsetArrays, start: int, stop: int) -> ItemsetArrays:
    """The itemsets from `start` up to `stop`, which may lie past the end."""
    offsets = found.offsets[start : stop + 1]
    items = found.items[offsets[0] : offsets[-1]]
    return ItemsetArrays(offsets - offsets[0], items, found.utilities[start:stop], found.supports[start:stop])


def in_chunks(
    found: ItemsetArrays, work: Callable[[ItemsetArrays], Outcome], threads: int | None = None
) -> Iterator[Outcome]:
    """`work` on each chunk of the itemsets, in order, by default on all cores."""
    runs = runs_of(found.offsets)
    return stream(lambda run: work(part_of(found, run.start, run.stop)), runs, threads or all_cores())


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
