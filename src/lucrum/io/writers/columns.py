"""Turning flat tables into Polars columns, whole or in chunks."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from decimal import Decimal
from itertools import chain
from typing import TypeVar

import numpy as np
import polars as pl

from lucrum.core.arrays import Ints, cut_evenly
from lucrum.core.flat_table import Column, FlatTable
from lucrum.core.threads import stream
from lucrum.machine import all_cores

Outcome = TypeVar("Outcome")

Names = Mapping[str, pl.Series]
"""For each kind of column that holds codes, what each code stands for."""

CHUNK_ITEMS = 2**18  # bounds the memory of a writer, and its delay in noticing Ctrl-C


def map_chunks(
    work: Callable[[FlatTable], Outcome], tables: Iterable[FlatTable], threads: int | None = None
) -> Iterator[Outcome]:
    """`work` on each chunk of the tables, in order, by default on all cores. An empty table is one chunk."""

    def runs(table: FlatTable) -> list[range]:
        for column in table.columns.values():
            if isinstance(column, Column) and column.offsets:
                return cut_evenly(column.row_offsets, len(column.values) // CHUNK_ITEMS + 1) or [range(0)]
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
            return _amount_lists(column.values, column.offsets[0], chunk.decimals)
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


def _amount_lists(units: Ints, offsets: Ints, decimals: int) -> pl.Series:
    """A list column of exact utilities. They are scaled last, as slicing a literal list drops a Decimal's scale."""
    return lists(pl.Series(units), offsets).list.eval(_scaled(pl.element(), decimals))


def _scaled(units: pl.Expr, decimals: int) -> pl.Expr:
    return units.cast(pl.Decimal(38, 0)) * Decimal(f"1e-{decimals}") if decimals else units
