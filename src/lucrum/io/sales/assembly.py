"""The second stage of reading tables: the lines of any number of sources become one data set."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np
import polars as pl

from lucrum.core.amounts import fitting_decimals, gains_and_losses, utility_type
from lucrum.core.arrays import Int64s, Ints, Rows, code_type, offsets_of
from lucrum.core.dataset import Catalog, Dataset, Origin, join_origins
from lucrum.core.rows import merge_repeats
from lucrum.errors import InputError
from lucrum.io.headers import squeezed
from lucrum.io.joining import labelled, unite_ids
from lucrum.io.sales.lines import Batch, Lines, PartitionStats, join_ids, partition_stats
from lucrum.io.values.cells import places_in
from lucrum.jit.decorators import kernel


def assemble(parts: Sequence[Lines], name: str) -> Dataset:
    """One data set. Lines with the same key are one transaction, whichever part they are in."""
    stats = [partition_stats(part) for part in parts]
    origin = common_origin([part.origin for part in parts], name)
    require_lines(stats, origin)
    batches = rounded_to([batch for part in parts for batch in part.batches], choose_decimals(stats))
    return build_dataset(batches, choose_catalog(stats), decimals_of(batches), origin)


def require_lines(stats: Sequence[PartitionStats], origin: Origin) -> None:
    """Files without a single line are a mistake, where an empty frame or list may be meant."""
    if not any(partition.batches for partition in stats) and (
        origin.files or origin.filtered_lines or origin.skipped_lines
    ):
        reason = "no line meets `where`" if origin.filtered_lines else "there are no transactions in it"
        raise InputError(f"{origin.name}: {reason}")


def rounded_to(batches: Sequence[Batch], decimals: int) -> list[Batch]:
    return [replace(batch, amounts=batch.amounts.rounded_to(decimals)) for batch in batches]


def decimals_of(batches: Sequence[Batch]) -> int:
    """Once a stray 1e-16 is rounded away, two decimals may be all that is left."""
    return max((batch.amounts.decimals for batch in batches), default=0)


def common_origin(origins: Sequence[Origin], name: str) -> Origin:
    """What was done to all the sources together. A sum of one file's sales and another's profits would mean nothing."""
    for origin in origins:
        if _amount_columns(origin) != _amount_columns(origins[0]):
            both = " and ".join(f"{one.name} has {_amount_columns(one)}" for one in (origins[0], origin))
            raise InputError(f"{name}: the files differ in their amounts ({both}); give the columns the same names")
    return replace(join_origins(origins), name=name)


def choose_catalog(stats: Sequence[PartitionStats]) -> Catalog:
    """The items of all sources. Ids are integers if all are written as plain integers."""
    ids = unite_ids([partition.ids for partition in stats])[0].rename("")
    return labelled(ids, [partition.labels for partition in stats if partition.labels is not None])


def choose_decimals(stats: Sequence[PartitionStats]) -> int:
    """As many decimals as the amounts have, or else the most at which their total fits in 64 bits."""
    needed = max(partition.decimals for partition in stats)
    total = int(sum(partition.magnitude for partition in stats) * 10**needed)
    return fitting_decimals(total, needed, sum(partition.lines for partition in stats))


def build_dataset(batches: Sequence[Batch], catalog: Catalog, decimals: int, origin: Origin) -> Dataset:
    """Group these batches by transaction, in order of first appearance, with this catalog and scale."""
    owners, count = _number_transactions(batches)
    lengths = np.zeros(count, np.int64)
    for batch, numbers in zip(batches, owners, strict=True):
        np.add.at(lengths, numbers, batch.lengths.astype(np.int64))
    ends = offsets_of(lengths)
    # Repeats are added in place, so the type must hold a row in which every line is the same item.
    largest = max((_largest(batch, decimals) for batch in batches), default=0)
    kind = utility_type(largest * int(lengths.max(initial=0)))
    rows = Rows(ends, np.empty(ends[-1], code_type(len(catalog))), np.empty(ends[-1], kind))
    cursors = ends[:-1].copy()
    for batch, numbers in zip(batches, owners, strict=True):
        places = np.empty(len(batch.items), np.int64)
        _place_runs(numbers.astype(np.int64), batch.lengths.astype(np.int64), cursors, places)
        rows.items[places] = item_codes(batch, catalog)
        rows.utilities[places] = batch.amounts.at(decimals).cast(pl.Int64).to_numpy()
    rows = merge_repeats(rows, len(catalog))
    rounded = any(batch.amounts.rounded or batch.amounts.decimals > decimals for batch in batches)
    origin = replace(origin, merged_lines=int(ends[-1]) - len(rows.items), rounded=rounded)
    return Dataset(rows, catalog, decimals, *gains_and_losses(rows.utilities), origin)


def _amount_columns(origin: Origin) -> str:
    if "utility" in origin.columns:
        return squeezed(origin.columns["utility"])
    return ", ".join(role for role in ("quantity", "price", "cost") if role in origin.columns)


def _number_transactions(batches: Sequence[Batch]) -> tuple[list[Ints], int]:
    """For each batch, the transaction of each of its runs; and how many transactions there are."""
    keyed = _number_keys([batch.keys for batch in batches if batch.keys is not None])
    count = max((int(numbers.max()) + 1 for numbers in keyed), default=0)
    owners, remaining = [], iter(keyed)
    for batch in batches:
        own = 0 if batch.keys is not None else len(batch.lengths)
        owners.append(next(remaining) if batch.keys is not None else np.arange(count, count + own))
        count += own
    return owners, count


def _number_keys(frames: Sequence[pl.DataFrame]) -> list[Ints]:
    """Number the different keys in order of first appearance."""
    runs = offsets_of(np.array([frame.height for frame in frames], np.int64))
    if all(frame.width == 1 and frame.dtypes[0].is_integer() for frame in frames):
        columns = [frame.to_series().to_numpy() for frame in frames]
        least = min((int(column.min()) for column in columns), default=0)
        span = max((int(column.max()) for column in columns), default=0) - least + 1
        if span <= 2 * runs[-1] + 1:
            return list(_number_close_keys(columns, least, span))
    keys = pl.DataFrame({column: join_ids(frame[column] for frame in frames) for column in frames[0].columns}).lazy()
    numbered = keys.unique(maintain_order=True).with_row_index("number")
    joined = keys.join(numbered, on=frames[0].columns, how="left", maintain_order="left")
    return np.split(joined.select("number").collect().to_series().to_numpy(), runs[1:-1])


def _number_close_keys(columns: Sequence[Ints], least: int, span: int) -> Iterator[Ints]:
    """Serial numbers need no hashing. That counts most in shuffled lines, where each line is a run."""
    numbers: Ints = np.full(span, -1, np.int32 if span < 2**31 else np.int64)
    count = 0
    for column in columns:
        above = column.astype(np.int64) - least
        new = pl.Series(above[numbers[above] < 0]).unique(maintain_order=True).to_numpy()
        numbers[new] = np.arange(count, count + len(new))
        count += len(new)
        yield numbers[above]


def _largest(batch: Batch, decimals: int) -> int:
    """A bound on the units of a batch at another scale."""
    return int(batch.amounts.largest() * Fraction(10) ** (decimals - batch.amounts.decimals)) + 1


def item_codes(batch: Batch, catalog: Catalog) -> Ints:
    """The code of each line's item."""
    if batch.ids is catalog.ids:
        return batch.items
    codes: Ints = places_in(catalog.ids, batch.ids.cast(catalog.ids.dtype)).to_numpy().astype(code_type(len(catalog)))
    return codes[batch.items]


@kernel
def _place_runs(owners: Int64s, lengths: Int64s, cursors: Int64s, places: Int64s) -> None:
    """Find the place of each line: the next free one in its transaction, which `cursors` holds."""
    line = 0
    for run in range(len(owners)):
        start = cursors[owners[run]]
        for step in range(lengths[run]):
            places[line + step] = start + step
        cursors[owners[run]] += lengths[run]
        line += lengths[run]
