"""Reading on the workers. The driver sees only each part's items and totals."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np
import polars as pl
from dask.sizeof import sizeof
from distributed import Client, Future

from lucrum.cluster.connection import threads_of
from lucrum.cluster.dask_rows import DaskRows
from lucrum.cluster.tasks import exchange, gathered, start
from lucrum.core.arrays import Ints, Rows, offsets_of
from lucrum.core.dataset import Catalog, Dataset, Origin
from lucrum.core.partition import Partition
from lucrum.errors import InputError
from lucrum.io import joining
from lucrum.io.files.blocks import Part, cut_file, size_of
from lucrum.io.files.sources import kind_of
from lucrum.io.options import ReadOptions
from lucrum.io.sales import assembly
from lucrum.io.sales.lines import Batch, Lines, PartitionStats, make_batch, partition_stats
from lucrum.io.sales.opening import read_lines
from lucrum.io.sales.prices import Prices, read_prices
from lucrum.io.spmf.reader import read_spmf
from lucrum.io.tables.table import Share
from lucrum.io.values.numbers import Amounts

_TEXT_BYTES_A_PART = 2**24
_TABLE_BYTES_A_PART = {"parquet": 2**24, "excel": 2**62}
_OTHER_TABLE_BYTES_A_PART = 2**26
_LINES_A_PART = 2**21


@sizeof.register(Dataset)  # type: ignore[untyped-decorator]
def _dataset_bytes(dataset: Dataset) -> int:
    """Dask spills what is large, and cannot see into our classes."""
    return sum(array.nbytes for array in dataset.rows)


@sizeof.register(Lines)  # type: ignore[untyped-decorator]
def _lines_bytes(lines: Lines) -> int:
    return sum(batch.items.nbytes + int(batch.amounts.units.estimated_size()) for batch in lines.batches)


def read_text(
    client: Client, files: Sequence[Path], name: str, layout: Literal["spmf", "baskets"], options: ReadOptions
) -> Dataset:
    """SPMF or basket files, each cut at line ends if it is not packed."""
    cuts = [cut for file in files for cut in cut_file(file, _TEXT_BYTES_A_PART, options.encoding)]
    parts = start(client, partial(_read_cut, cuts=cuts, layout=layout, options=options), range(len(cuts)))
    catalog, decimals, codes = joining.agree([head for head, _ in gathered(start(client, _head, parts))])
    conform = partial(_conform, catalog=Catalog(catalog.ids.clear()), decimals=decimals)
    conformed = [client.submit(conform, part, own, pure=False) for part, own in zip(parts, codes, strict=True)]
    dataset = _spread(client, conformed, catalog, name)
    if not dataset.row_count:
        raise InputError(f"there are no transactions in {name}, only blank lines or comments")
    return dataset


def read_tables(client: Client, sources: Sequence[Any], name: str, options: ReadOptions) -> Dataset:
    """Files, or the partitions of a Dask DataFrame. A shuffle brings the lines of each transaction together."""
    read = partial(_read_share, options=options, prices=read_prices(options))
    shares = [
        (source, number, count) for source in sources for count in [_shares(client, source)] for number in range(count)
    ]
    parts = start(client, read, *zip(*shares, strict=True))
    origins, stats = zip(*gathered(start(client, _stats, parts)), strict=True)
    origin = assembly.common_origin(origins, name)
    assembly.require_lines(stats, origin)
    parts = start(client, partial(_rounded, decimals=assembly.choose_decimals(stats)), parts)
    decimals = max(gathered(start(client, _decimals, parts)))
    catalog, targets = assembly.choose_catalog(stats), sum(partition.lines for partition in stats) // _LINES_A_PART + 1
    ids = Catalog(catalog.ids)
    send = partial(_deal, catalog=ids, decimals=decimals, targets=targets)
    receive = partial(_assemble, catalog=ids, decimals=decimals)
    dataset = _spread(client, exchange(client, send, enumerate(parts), receive, targets), catalog, name)
    merged = replace(origin, merged_lines=dataset.origin.merged_lines, rounded=dataset.origin.rounded)
    return replace(dataset, origin=merged)


def _spread(client: Client, parts: list[Future], catalog: Catalog, name: str) -> Dataset:
    """One data set of futures of data sets that share their codes and decimals."""
    rows = start(client, _partition, parts)
    heads, counts = zip(*gathered(start(client, _head, parts)), strict=True)
    whole = joining.concatenate(heads)
    origin = replace(whole.origin, name=name)
    return replace(whole, catalog=catalog, origin=origin, distributed=DaskRows(client, rows, sum(counts)))


def _partition(part: Dataset) -> Partition:
    return part.partition


def _head(part: Dataset) -> tuple[Dataset, int]:
    """A part without its rows, and how many it has."""
    offsets, items, utilities = part.rows
    return replace(part, rows=Rows(offsets[:1], items[:0], utilities[:0])), part.row_count


def _read_cut(number: int, cuts: list[Part], layout: Literal["spmf", "baskets"], options: ReadOptions) -> Dataset:
    settings = {"encoding": options.encoding, "separator": options.separator, "decimal": options.decimal}
    return read_spmf([cuts[number]], layout=layout, threads=1, **settings)


def _conform(part: Dataset, codes: Ints, catalog: Catalog, decimals: int) -> Dataset:
    return joining.conform(part, catalog, decimals, codes)


def _shares(client: Client, source: Any) -> int:
    """Into how many tasks a table is cut. Each task on a text file scans all of it, so those are kept few."""
    if not isinstance(source, Path):
        return 1
    if part := _TABLE_BYTES_A_PART.get(kind_of(source)):
        return size_of(source) // part + 1
    return min(size_of(source) // _OTHER_TABLE_BYTES_A_PART + 1, 8 * threads_of(client))


def _read_share(source: Any, number: int, count: int, options: ReadOptions, prices: Prices | None) -> Lines:
    return read_lines(source, options, prices, Share(number, count))


def _stats(lines: Lines) -> tuple[Origin, PartitionStats]:
    return lines.origin, partition_stats(lines)


def _rounded(lines: Lines, decimals: int) -> Lines:
    return replace(lines, batches=assembly.rounded_to(lines.batches, decimals))


def _decimals(lines: Lines) -> int:
    return assembly.decimals_of(lines.batches)


def _deal(number: int, lines: Lines, catalog: Catalog, decimals: int, targets: int) -> Iterator[tuple[int, Batch]]:
    """Send each run of lines to the target that its key hashes to, with the catalog's codes and at the final scale."""
    if not lines.batches:
        return
    batch = _joined(lines.batches, catalog, decimals)
    if batch.keys is None:
        yield number % targets, batch
        return
    homes = (batch.keys.hash_rows() % targets).to_numpy().astype(np.min_scalar_type(targets))
    runs, places = np.argsort(homes, kind="stable"), np.argsort(np.repeat(homes, batch.lengths), kind="stable")
    run_edges, line_edges = offsets_of(np.bincount(homes)), offsets_of(batch.lengths[runs])
    for target in np.flatnonzero(np.diff(run_edges)).tolist():
        first, stop = run_edges[target : target + 2]
        own, cells = runs[first:stop], places[line_edges[first] : line_edges[stop]]
        yield (
            target,
            replace(
                batch,
                keys=batch.keys[own],
                lengths=batch.lengths[own],
                items=batch.items[cells],
                amounts=batch.amounts.gather(cells),
            ),
        )


def _joined(batches: list[Batch], catalog: Catalog, decimals: int) -> Batch:
    """One batch whose items are codes. It has no ids, which would travel with every parcel."""
    keys = [batch.keys.cast(pl.String) for batch in batches if batch.keys is not None]
    units = pl.concat([batch.amounts.at(decimals).cast(pl.Int64) for batch in batches])
    return make_batch(
        # As text, because the same key may be an integer in one file and text in another.
        keys=pl.concat(keys) if keys else None,
        lengths=np.concatenate([batch.lengths for batch in batches]),
        ids=catalog.ids.clear(),
        items=np.concatenate([assembly.item_codes(batch, catalog) for batch in batches]),
        amounts=Amounts(units, decimals, any(batch.amounts.rounded for batch in batches)),
    )


def _assemble(parcels: list[Batch], _target: int, catalog: Catalog, decimals: int) -> Dataset:
    batches = [replace(parcel, ids=catalog.ids) for parcel in parcels]
    return replace(assembly.build_dataset(batches, catalog, decimals, Origin()), catalog=Catalog(catalog.ids.clear()))
