"""Sales lines between the two stages of reading: out of their source, and not yet a data set."""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import polars as pl

from lucrum.core.amounts import TOO_LARGE
from lucrum.core.arrays import Ints
from lucrum.core.dataset import Origin
from lucrum.errors import LimitError
from lucrum.io.values.numbers import Amounts


@dataclass(frozen=True)
class Batch:
    """Some lines, in a few bytes each. A run is a stretch of neighbouring lines of one transaction.

    Ids and keys are integers or text. Where batches differ in that, an integer stands for its own text.
    """

    keys: pl.DataFrame | None  # each run's transaction, in columns "0", "1", ...; None if each run is a whole one
    lengths: Ints  # how many lines each run has
    ids: pl.Series  # the items that occur, perhaps not each once
    items: Ints  # for each line, a place in `ids`
    amounts: Amounts  # for each line, its exact utility
    magnitude: Fraction  # the sum of the amounts, signs ignored
    labels: pl.DataFrame | None = None  # id (text), label and count: how many lines give an item that label


@dataclass(frozen=True)
class Lines:
    """What one source holds. A transaction may go on in other batches, and in other sources."""

    batches: list[Batch]
    origin: Origin
    labels: pl.DataFrame | None = None  # from the price table, in the form of `Batch.labels`


@dataclass(frozen=True)
class PartitionStats:
    """What the catalog and the scale depend on. It is small, however many lines there are."""

    ids: pl.Series  # each once
    labels: pl.DataFrame | None  # in the form of `Batch.labels`
    decimals: int
    magnitude: Fraction
    lines: int
    batches: int


def partition_stats(lines: Lines) -> PartitionStats:
    """Sum up the lines of one source."""
    batches = lines.batches
    labels = [counts for counts in (lines.labels, *(batch.labels for batch in batches)) if counts is not None]
    return PartitionStats(
        ids=join_ids(batch.ids for batch in batches).unique(),
        labels=pl.concat(labels).group_by("id", "label").sum() if labels else None,
        decimals=max((batch.amounts.decimals for batch in batches), default=0),
        magnitude=sum((batch.magnitude for batch in batches), Fraction()),
        lines=sum(len(batch.items) for batch in batches),
        batches=len(batches),
    )


def join_ids(columns: Iterable[pl.Series]) -> pl.Series:
    """Ids or keys end to end: as text, unless all are integers."""
    columns = [column for column in columns if len(column)] or [pl.Series(dtype=pl.Int64)]
    kind = pl.Int64 if all(column.dtype.is_integer() for column in columns) else pl.String
    return pl.concat([column.cast(kind) for column in columns])


def make_batch(
    keys: pl.DataFrame | None,
    lengths: Ints,
    ids: pl.Series,
    items: Ints,
    amounts: Amounts,
    labels: pl.DataFrame | None = None,
) -> Batch:
    """A batch in the narrowest types."""
    if amounts.units.has_nulls():  # every cell was a number, so a product was too large to be one
        raise LimitError(TOO_LARGE)
    amounts = amounts.compact()
    narrow = lengths.astype(np.min_scalar_type(int(lengths.max(initial=0))))
    keys = None if keys is None else pl.DataFrame([column.shrink_dtype() for column in keys])
    return Batch(keys, narrow, ids, items, amounts, amounts.magnitude(), labels)
