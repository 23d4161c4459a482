"""Making one data set of partitions that were read apart, each with its own item codes and decimal places.

`agree` needs no rows and `conform` only one partition's, so the partitions need never be in one place.
"""

from collections.abc import Iterable, Sequence, Sized
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from lucrum.core.amounts import fitting_decimals, gains_and_losses, narrowed, rescaled
from lucrum.core.arrays import Int64s, Ints, Rows, code_type
from lucrum.core.catalog import Catalog
from lucrum.core.dataset import Dataset, join_origins

if TYPE_CHECKING:
    import polars as pl

_SPARE_ROOM = 1.03  # over the estimate of a column's final length
_LEAST_GROWTH = 1.1  # so that a poor estimate still leaves few steps


class Agreement(NamedTuple):
    """What all partitions are to share."""

    catalog: Catalog
    decimals: int
    codes: list[Ints]  # by partition: the shared code for each of its own


class Column:
    """An array that is filled from the front, and grows longer or wider when it must."""

    def __init__(self, kind: DTypeLike) -> None:
        self._room, self._size = np.empty(0, kind), 0

    def __len__(self) -> int:
        return self._size

    def extend(self, values: Ints, kind: DTypeLike, progress: float) -> None:
        """Add values that fit `kind`. They complete the fraction `progress` of the whole, if that is not 0.

        Under a limit on memory even untouched room counts. So the guess is close, and the array is resized in place,
        which for a large one moves no bytes.
        """
        end, wide = self._size + len(values), np.promote_types(self._room.dtype, kind)
        expected = int(max(_SPARE_ROOM * end / progress, _LEAST_GROWTH * self._size)) if progress else 2 * end
        if wide != self._room.dtype or not len(self._room):
            room = np.empty(expected, wide)
            room[: self._size] = self._room[: self._size]
            self._room = room
        elif end > len(self._room):
            self._room.resize(expected, refcheck=False)
        self._room[self._size : end] = values
        self._size = end

    def filled(self) -> Ints:
        """The values, not copied. No more may be added."""
        self._room.resize(self._size, refcheck=False)
        return self._room


def unite_numbers(partitions: Sequence[Int64s]) -> tuple[Int64s, list[Ints]]:
    """The integer ids of all partitions in order, and by partition the place of each of its ids among them."""
    united, codes = np.unique(np.concatenate([np.empty(0, np.int64), *partitions]), return_inverse=True)
    return united, _split(codes, partitions)


def unite_ids(partitions: Sequence["pl.Series | Int64s | list[str]"]) -> tuple["pl.Series", list[Ints]]:
    """Like `unite_numbers` for any ids, in a catalog's order and type."""
    import polars as pl

    columns = [ids if isinstance(ids, pl.Series) else pl.Series(ids) for ids in partitions]
    if any(ids.dtype == pl.String for ids in columns):
        text = pl.concat([ids.cast(pl.String) for ids in columns])
        if not text.cast(pl.Int64, strict=False).cast(pl.String).eq_missing(text).all():
            return text.unique().sort(), _split(text.rank("dense").to_numpy() - 1, partitions)
    united, codes = unite_numbers([ids.cast(pl.Int64).to_numpy() for ids in columns])
    return pl.Series(united), codes


def _split(codes: Ints, partitions: Sequence[Sized]) -> list[Ints]:
    narrow = codes.astype(code_type(int(codes.max(initial=0)) + 1))
    return np.split(narrow, np.cumsum([len(ids) for ids in partitions], dtype=np.int64))[:-1]


def labelled(ids: "pl.Series", names: Sequence["pl.DataFrame"]) -> Catalog:
    """A catalog in which each id has the commonest of its names: text columns `id` and `label`, perhaps with a `count`.

    A tie goes to the label that sorts first, so that the order of the lines does not matter.
    """
    import polars as pl

    if not names:
        return Catalog(ids)
    votes = pl.concat(names).filter(pl.col("label") != "", pl.col("label") != pl.col("id"))
    votes = votes.with_columns(pl.col("label").str.normalize("NFC"))
    if votes["id"].n_unique() < len(votes):
        votes = votes.group_by("id", "label").agg(count=pl.col("count").sum() if "count" in votes else pl.len())
        votes = votes.sort("count", "label", descending=[True, False]).unique("id", keep="first")
    shown = ids.cast(pl.String).to_frame("id").join(votes, on="id", how="left", maintain_order="left")
    if shown["label"].null_count() == len(shown):
        return Catalog(ids)
    return Catalog(ids, shown["label"].fill_null(shown["id"]))


def agree(partitions: Sequence[Dataset]) -> Agreement:
    """One catalog and one scale for all partitions. Their rows are not looked at, and may be left out."""
    import polars as pl

    ids, codes = unite_ids([partition.catalog.ids for partition in partitions])
    names = [
        pl.DataFrame({"id": partition.catalog.ids.cast(pl.String), "label": partition.catalog.labels})
        for partition in partitions
        if partition.catalog.labels is not None
    ]
    wanted = max(partition.decimals for partition in partitions)
    total = sum((partition.gains + partition.losses) * 10 ** (wanted - partition.decimals) for partition in partitions)
    count = 2**40  # more values than any data set has
    return Agreement(labelled(ids, names), fitting_decimals(total, wanted, count), codes)


def conform(partition: Dataset, codes: Ints, *, catalog: Catalog, decimals: int) -> Dataset:
    """A partition in the terms of an `Agreement`, with its own entry of the agreement's `codes`."""
    rows = partition.rows._replace(items=codes[partition.rows.items])
    if decimals == partition.decimals:
        return replace(partition, rows=rows, catalog=catalog)
    utilities, rounded = rescaled(rows.utilities, np.broadcast_to(partition.decimals, len(rows.utilities)), decimals)
    origin = replace(partition.origin, rounded=partition.origin.rounded or rounded)
    return Dataset(
        rows._replace(utilities=narrowed(utilities)), catalog, decimals, *gains_and_losses(utilities), origin
    )


def concatenate(partitions: Iterable[Dataset], row_count: int = 0) -> Dataset:
    """One data set of partitions that share their catalog and decimals. A `row_count` for the whole saves copying."""
    offsets, items, utilities = Column(np.int64), Column(np.uint16), Column(np.int32)
    offsets.extend(np.zeros(1, np.int64), np.int64, 0)
    gains, losses, origins = 0, 0, []
    for partition in partitions:
        progress = (len(offsets) + len(partition.rows.offsets) - 2) / row_count if row_count else 0
        offsets.extend(partition.rows.offsets[1:] + len(items), np.int64, progress)
        items.extend(partition.rows.items, partition.rows.items.dtype, progress)
        utilities.extend(partition.rows.utilities, partition.rows.utilities.dtype, progress)
        gains, losses = gains + partition.gains, losses + partition.losses
        origins.append(partition.origin)
    rows = Rows(offsets.filled(), items.filled(), utilities.filled())
    return Dataset(rows, partition.catalog, partition.decimals, gains, losses, join_origins(origins))
