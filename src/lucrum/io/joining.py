"""Making one data set of parts that were read apart, each with its own item codes and decimal places.

`agree` needs no rows and `conform` only one part's, so the parts need never be in one place.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import DTypeLike

from lucrum.core.amounts import fitting_decimals, gains_and_losses, narrowed, rescaled
from lucrum.core.arrays import Ints, Rows, code_type
from lucrum.core.dataset import Catalog, Dataset, Origin


class Agreement(NamedTuple):
    """What all parts are to share."""

    catalog: Catalog
    decimals: int
    codes: list[Ints]  # by part: the shared code for each of its own


class Column:
    """An array that is filled from the front, and grows longer or wider when it must."""

    def __init__(self, kind: DTypeLike) -> None:
        self._room, self._size = np.empty(0, kind), 0

    def __len__(self) -> int:
        return self._size

    def extend(self, values: Ints, kind: DTypeLike, progress: float) -> None:
        """Add values that fit `kind`. They complete the share `progress` of the whole, if that is not 0.

        Room that is never written to costs no memory, so a generous guess is cheaper than a copy.
        """
        end, wide = self._size + len(values), np.promote_types(self._room.dtype, kind)
        if end > len(self._room) or wide != self._room.dtype:
            room = np.empty(max(int(1.25 * end / progress), 3 * self._size // 2) if progress else 2 * end, wide)
            room[: self._size] = self.filled()
            self._room = room
        self._room[self._size : end] = values
        self._size = end

    def filled(self) -> Ints:
        """The values so far, not copied."""
        return self._room[: self._size]


def unite_ids(parts: Sequence[pl.Series]) -> tuple[pl.Series, list[Ints]]:
    """The ids of all parts in a catalog's order and type, and by part the place of each of its ids among them."""
    if any(ids.dtype == pl.String for ids in parts):
        text = pl.concat([ids.cast(pl.String) for ids in parts])
        numbers = text.cast(pl.Int64, strict=False)
        if not numbers.cast(pl.String).eq_missing(text).all():
            return text.unique().sort(), _split(text.rank("dense").to_numpy() - 1, parts)
        values = numbers.to_numpy()
    else:
        values = np.concatenate([np.empty(0, np.int64), *(ids.to_numpy() for ids in parts)])
    united, codes = np.unique(values, return_inverse=True)
    return pl.Series(united), _split(codes, parts)


def _split(codes: Ints, parts: Sequence[pl.Series]) -> list[Ints]:
    narrow = codes.astype(code_type(int(codes.max(initial=0)) + 1))
    return np.split(narrow, np.cumsum([len(ids) for ids in parts], dtype=np.int64))[:-1]


def labelled(ids: pl.Series, names: Sequence[pl.DataFrame]) -> Catalog:
    """A catalog in which each id has the commonest of its names: text columns `id` and `label`, perhaps with a `count`.

    A tie goes to the label that sorts first, so that the order of the lines does not matter.
    """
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


def agree(parts: Sequence[Dataset]) -> Agreement:
    """One catalog and one scale for all parts. Their rows are not looked at, and may be left out."""
    ids, codes = unite_ids([part.catalog.ids for part in parts])
    names = [
        pl.DataFrame({"id": part.catalog.ids.cast(pl.String), "label": part.catalog.labels})
        for part in parts
        if part.catalog.labels is not None
    ]
    wanted = max(part.decimals for part in parts)
    total = sum((part.gains + part.losses) * 10 ** (wanted - part.decimals) for part in parts)
    count = 2**40  # more values than any data set has
    return Agreement(labelled(ids, names), fitting_decimals(total, wanted, count), codes)


def conform(part: Dataset, catalog: Catalog, decimals: int, codes: Ints) -> Dataset:
    """A part in the terms of an `Agreement`, with its own entry of the agreement's `codes`."""
    rows = part.rows._replace(items=codes[part.rows.items])
    if decimals == part.decimals:
        return replace(part, rows=rows, catalog=catalog)
    utilities, rounded = rescaled(rows.utilities, np.broadcast_to(part.decimals, len(rows.utilities)), decimals)
    origin = replace(part.origin, rounded=part.origin.rounded or rounded)
    return Dataset(
        rows._replace(utilities=narrowed(utilities)), catalog, decimals, *gains_and_losses(utilities), origin
    )


def concatenate(parts: Iterable[Dataset], row_count: int = 0) -> Dataset:
    """One data set of parts that share their catalog and decimals. A `row_count` for the whole saves copying."""
    offsets, items, utilities = Column(np.int64), Column(np.uint16), Column(np.int32)
    offsets.extend(np.zeros(1, np.int64), np.int64, 0)
    gains, losses, origins = 0, 0, []
    for part in parts:
        progress = (len(offsets) + len(part.rows.offsets) - 2) / row_count if row_count else 0
        offsets.extend(part.rows.offsets[1:] + len(items), np.int64, progress)
        items.extend(part.rows.items, part.rows.items.dtype, progress)
        utilities.extend(part.rows.utilities, part.rows.utilities.dtype, progress)
        gains, losses = gains + part.gains, losses + part.losses
        origins.append(part.origin)
    rows = Rows(offsets.filled(), items.filled(), utilities.filled())
    return Dataset(rows, part.catalog, part.decimals, gains, losses, join_origins(origins))


def join_origins(origins: Sequence[Origin]) -> Origin:
    """What reading did to all parts together, under the first one's name."""
    return replace(
        origins[0],
        files=tuple(dict.fromkeys(file for origin in origins for file in origin.files)),
        skipped_lines=sum(origin.skipped_lines for origin in origins),
        filtered_lines=sum(origin.filtered_lines for origin in origins),
        merged_lines=sum(origin.merged_lines for origin in origins),
        rounded=any(origin.rounded for origin in origins),
    )
