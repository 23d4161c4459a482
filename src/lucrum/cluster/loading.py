"""Reading on the workers. The driver sees only each partition's items and totals."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Literal, TypeVar

import numpy as np
import polars as pl
from dask.sizeof import sizeof
from distributed import Client, Future

from lucrum.cluster.connection import threads_of
from lucrum.cluster.dask_rows import DaskRows
from lucrum.cluster.tasks import exchange, gathered, start
from lucrum.core.arrays import Rows, offsets_of
from lucrum.core.catalog import Catalog
from lucrum.core.dataset import Dataset
from lucrum.core.partition import Partition, join_partitions
from lucrum.errors import InputError
from lucrum.io import joining
from lucrum.io.files.blocks import Part, cut_file, size_of
from lucrum.io.files.sources import kind_of
from lucrum.io.options import ReadOptions
from lucrum.io.sales.assembly import LocalReading, read_sales
from lucrum.io.sales.lines import Lines
from lucrum.io.sales.terms import Terms
from lucrum.io.spmf.reader import read_spmf
from lucrum.io.tables.table import Share

Outcome = TypeVar("Outcome")

_SPMF_BYTES_A_TASK = 2**24
_PARQUET_BYTES_A_TASK = 2**24
_CSV_BYTES_A_TASK = 2**26
_TEXT_TASKS_A_THREAD = 8
_LINES_A_PARTITION = 2**21


@sizeof.register(Dataset)  # type: ignore[untyped-decorator]
def _dataset_bytes(dataset: Dataset) -> int:
    """Dask spills what is large, and cannot see into our classes."""
    return sum(array.nbytes for array in dataset.rows)


@sizeof.register(Lines)  # type: ignore[untyped-decorator]
def _lines_bytes(lines: Lines) -> int:
    return sum(batch.items.codes.nbytes + int(batch.amounts.units.estimated_size()) for batch in lines.batches)


def read_text(
    client: Client, files: Sequence[Path], name: str, layout: Literal["spmf", "baskets"], options: ReadOptions
) -> Dataset:
    """SPMF or basket files, each cut at line ends if it is not packed."""
    cuts = [cut for file in files for cut in cut_file(file, _SPMF_BYTES_A_TASK)]
    parts = start(client, partial(_read_cut, cuts=cuts, layout=layout, options=options), range(len(cuts)))
    catalog, decimals, codes = joining.agree([head for head, _ in gathered(start(client, _head, parts))])
    conform = partial(joining.conform, catalog=Catalog(catalog.ids.clear()), decimals=decimals)
    conformed = [client.submit(conform, part, own, pure=False) for part, own in zip(parts, codes, strict=True)]
    dataset = _spread(client, conformed, catalog, name)
    if not dataset.row_count:
        raise InputError(f"there are no transactions in {name}, only blank lines or comments")
    return dataset


def read_tables(
    client: Client, sources: Sequence[Any], name: str, options: ReadOptions, typed: str | None = None
) -> Dataset:
    """Files, or the partitions of a Dask DataFrame."""
    return read_sales(sources, name, options, typed, _DaskReading(client))


class _DaskReading(LocalReading):
    """The lines stay on the workers, and a shuffle brings those of each transaction together."""

    def __init__(self, client: Client) -> None:
        self.client = client

    def shares(self, source: Any) -> list[Share]:
        """Each task on a text file scans all of it, so those are kept few."""
        kind, count = kind_of(source) if isinstance(source, Path) else None, 1
        if kind == "parquet":
            count += size_of(source) // _PARQUET_BYTES_A_TASK
        elif kind not in (None, "excel", "database"):
            count = min(size_of(source) // _CSV_BYTES_A_TASK + 1, _TEXT_TASKS_A_THREAD * threads_of(self.client))
        return [Share(number, count) for number in range(count)]

    def start(self, function: Callable[..., Any], *parts: Sequence[Any]) -> list[Future]:
        return start(self.client, function, *parts)

    def gather(self, function: Callable[[Any], Outcome], parts: Sequence[Any]) -> list[Outcome]:
        return gathered(self.start(function, parts))

    def join(self, parts: Sequence[Any], terms: Terms, lines: int) -> list[Future]:
        if not terms.joins:
            return self.start(partial(_joined_in_place, terms=terms), parts)
        targets = lines // _LINES_A_PARTITION + 1
        send, receive = partial(_deal, terms=terms, targets=targets), partial(_joined, terms)
        return exchange(self.client, send, zip(parts), receive, targets)

    def hold(self, partitions: list[Any], terms: Terms, row_count: int) -> tuple[Partition, DaskRows]:
        return terms.join([]), DaskRows(self.client, partitions, row_count)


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


def _joined_in_place(lines: Lines, terms: Terms) -> Partition:
    return terms.drain(list(lines.batches))


def _deal(lines: Lines, terms: Terms, targets: int) -> Iterator[tuple[int, Partition]]:
    """Send each run of lines to the target that its key hashes to."""
    if not lines.batches:
        return
    runs = join_partitions([terms.conform(batch) for batch in lines.batches])
    assert runs.ids is not None
    # As text, because the same key may be an integer in one file and text in another.
    homes = (runs.ids.cast(pl.String).hash_rows() % targets).to_numpy().astype(np.min_scalar_type(targets))
    order, edges = np.argsort(homes, kind="stable"), offsets_of(np.bincount(homes))
    for target in np.flatnonzero(np.diff(edges)).tolist():
        yield target, runs.take(order[edges[target] : edges[target + 1]])


def _joined(terms: Terms, runs: list[Partition], _target: int) -> Partition:
    return terms.join(runs)
