"""The second stage of reading tables: the lines of any number of sources become one data set.

The steps are the same in one process and on a cluster. Only small summaries of the lines are looked at here.
"""

import os
from collections import ChainMap
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from operator import attrgetter
from typing import Any, TypeVar

import numpy as np
import polars as pl

from lucrum.core.amounts import fitting_decimals, gains_and_losses
from lucrum.core.arrays import code_type
from lucrum.core.catalog import Catalog
from lucrum.core.dataset import Dataset, DistributedRows, Origin
from lucrum.core.partition import Partition
from lucrum.core.rows import row_chunks
from lucrum.core.text import listed
from lucrum.errors import InputError, Message, Option
from lucrum.io import headers
from lucrum.io.categories import parents_of
from lucrum.io.joining import labelled
from lucrum.io.options import ReadOptions
from lucrum.io.sales.coded import Coded, plain_integers, without_points
from lucrum.io.sales.item_tables import read_item_tables
from lucrum.io.sales.lines import Lines, LineStats, join_stats
from lucrum.io.sales.opening import read_lines
from lucrum.io.sales.periods import by_period
from lucrum.io.sales.scope import Request
from lucrum.io.sales.terms import Terms
from lucrum.io.tables.table import WHOLE, Share
from lucrum.io.taxonomy import with_categories, with_taxonomy
from lucrum.io.values.cells import places_in
from lucrum.io.values.currencies import require_one_currency

Outcome = TypeVar("Outcome")


class LocalReading:
    """Where the lines are while they are assembled: in this process. For a cluster, each part is a future."""

    def shares(self, source: Any) -> list[Share]:
        """The shares of a source that are read apart."""
        return [WHOLE]

    def start(self, function: Callable[..., Any], *parts: Sequence[Any]) -> list[Any]:
        """The parts that `function` makes of these."""
        return list(map(function, *parts))

    def gather(self, function: Callable[[Any], Outcome], parts: Sequence[Any]) -> list[Outcome]:
        """What `function` says of each part, in order."""
        return list(map(function, parts))

    def join(self, parts: Sequence[Any], terms: Terms, lines: int) -> list[Any]:
        """Partitions of whole transactions, from parts that are `Lines`. The parts are used up."""
        batches = [part.batches.pop(0) for part in parts for _ in range(len(part.batches))]
        return [terms.drain(batches)]

    def hold(self, partitions: list[Any], terms: Terms, row_count: int) -> tuple[Partition, DistributedRows | None]:
        """The rows that a data set has in this process, and those that it has elsewhere."""
        return partitions[0], None


def read_sales(
    sources: Sequence[Any], name: str, options: ReadOptions, typed: str | None, backend: LocalReading | None = None
) -> Dataset:
    """One data set. Lines with the same key are one transaction, whichever source they are in.

    `typed` is the path or pattern as the user gave it, if there is one.
    """
    backend = backend or LocalReading()
    request = Request(options, read_item_tables(options), typed, _taxonomy_columns(options))
    shares = [(source, share) for source in sources for share in backend.shares(source)]
    parts = backend.start(partial(read_lines, request=request), *zip(*shares, strict=True))
    stats = _checked(backend.gather(attrgetter("stats"), parts), name)
    total = int(stats.magnitude * 10**stats.decimals)
    decimals = fitting_decimals(total, stats.decimals, stats.lines)
    is_rounded = decimals < stats.decimals
    if is_rounded:  # once a stray 1e-16 is rounded away, two decimals may be all that is left
        parts = backend.start(partial(_rounded, decimals=decimals), parts)
        decimals = max(backend.gather(_decimals, parts))
    catalog, items = _catalog(stats)
    origin = replace(stats.origin, rounded=stats.origin.rounded or is_rounded)
    terms = _terms(stats, items, len(catalog), decimals, options)
    partitions = backend.join(parts, terms, stats.lines)
    row_count, lines, gains, losses = map(sum, zip(*backend.gather(_totals, partitions), strict=True))
    partition, distributed = backend.hold(partitions, terms, row_count)
    origin = _finished(replace(origin, merged_lines=stats.lines - lines), stats, terms)
    names = {"customer_ids": terms.customers, "group_names": terms.groups}
    dataset = Dataset(partition.rows, catalog, decimals, gains, losses, origin)
    dataset = dataset.with_partition(partition, distributed=distributed, **names)
    if options.taxonomy:
        dataset = _with_categories(dataset, stats, request)
    return by_period(dataset, options.period) if options.period else dataset


def _taxonomy_columns(options: ReadOptions) -> tuple[str, ...]:
    """The columns that `taxonomy` names, unless it names a file."""
    given = options.taxonomy
    if not given or isinstance(given, os.PathLike):
        return ()
    names = (given,) if isinstance(given, str) else tuple(given)
    # Unlike pathlib, os.path takes an expression that is too long for a file's name.
    return () if len(names) == 1 and os.path.isfile(os.path.expanduser(names[0])) else names  # noqa: PTH111, PTH113


def _with_categories(dataset: Dataset, stats: LineStats, request: Request) -> Dataset:
    given: Any = request.options.taxonomy
    if request.taxonomy:
        return with_categories(dataset, parents_of(stats.paths))
    return with_taxonomy(dataset, given[0] if isinstance(given, list | tuple) else given, request.options.encoding)


def _checked(parts: Sequence[LineStats], name: str) -> LineStats:
    """The summary of all sources, if they make one data set."""
    first, stats = parts[0].origin, join_stats(parts)
    for origin in (part.origin for part in parts):  # a sum of one file's sales and another's profits would mean nothing
        if _amount_columns(origin) != _amount_columns(first):
            both = " and ".join(f"{one.name} has {_amount_columns(one)}" for one in (first, origin))
            remedy = Message(
                "give the columns the same names, and choose with ", Option("utility"), " or ", Option("price")
            )
            raise InputError(f"{name}: the files differ in their amounts ({both}); ", remedy)
    items = {part.origin.columns["item"]: part.origin.name for part in parts if "item" in part.origin.columns}
    kinds = [fits[0] for tier in headers.PRODUCT_ID if (fits := headers.candidates(items, [tier]))]
    if len(kinds) > 1:  # one product would be two items
        both = " and ".join(f"{items[column]} has {column!r}" for column in kinds)
        remedy = Message("give them one column of ids, and name it with ", Option("item"))
        raise InputError(f"{name}: the files differ in their kind of item id ({both}); ", remedy)
    columns = {**first.columns, **ChainMap(*(dict(part.origin.columns) for part in parts))}
    if len(stats.joins) > 1:
        raise InputError(f"{name}: only some of the files have a column of transactions; read them apart")
    if stats.unplaced:
        raise stats.unplaced.error()
    require_one_currency(stats.currencies)
    if len(codes := stats.seen.get("currency", pl.Series()).drop_nulls().unique().sort().to_list()) > 1:
        raise InputError(
            f"{name}: the amounts are in {listed(codes[:5])}, which have no sum; keep the currencies apart with ",
            Option("by", columns["currency"]),
        )
    origin = stats.origin
    # Files without a single line are a mistake, where an empty frame or list may be meant.
    if not stats.runs and origin.filtered_lines:
        raise InputError(f"{name}: no line meets ", Option("where"))
    if not stats.runs and (origin.files or origin.skipped_lines):
        raise InputError(f"{name}: there are no transactions in it")
    return replace(stats, origin=replace(origin, name=name, columns=columns))


def _amount_columns(origin: Origin) -> str:
    if "utility" in origin.columns:
        return headers.squeezed(origin.columns["utility"])
    return ", ".join(role for role in ("quantity", "price", "cost") if role in origin.columns)


def _ascending(ids: pl.Series) -> pl.Series:
    """The different ids in order, as integers if all are written as plain ones."""
    ids = plain_integers(ids.unique())
    return (ids if ids.dtype == pl.String else ids.cast(pl.Int64)).sort(nulls_last=True).rename("")


def _catalog(stats: LineStats) -> tuple[Catalog, Coded]:
    """The items, and the code for each way in which one is written.

    A name that stands for a missing id is the item that has this name on other lines, if there is just one.
    """
    written = ids = stats.seen.get("item", pl.Series(dtype=pl.Int64)).unique()
    labels = stats.labels
    if "name" in stats.seen and labels:
        named = pl.concat(labels).filter(
            pl.col("label").is_in(stats.seen["name"].implode()), pl.col("id") != pl.col("label")
        )
        named = named.unique(["id", "label"]).filter(
            pl.col("label").is_unique(), ~pl.col("id").is_in(stats.seen["name"].implode())
        )
        ids = written.cast(pl.String).replace(named["label"], named["id"])
    if len(stats.origin.files) > 1 and ids.dtype == pl.String:  # pandas saves 7 as 7.0 in the files that have gaps
        whole = without_points(ids).cast(pl.String)
        if whole.n_unique() < ids.n_unique():
            ids, labels = whole, [each.with_columns(without_points(each["id"]).cast(pl.String)) for each in labels]
    different = _ascending(ids)
    catalog, kind = labelled(different, labels), code_type(len(different))
    if ids is written:
        return catalog, Coded(different, np.arange(len(different), dtype=kind))
    return catalog, Coded(written, places_in(different, ids.cast(different.dtype)).to_numpy().astype(kind))


def _terms(stats: LineStats, items: Coded, item_count: int, decimals: int, options: ReadOptions) -> Terms:
    seen = {topic: values for topic, values in stats.seen.items() if topic not in stats.origin.unread}
    customers = _ascending(seen.get("customer", pl.Series(dtype=pl.Int64)).drop_nulls())
    return Terms(
        items,
        item_count,
        decimals,
        customers=customers if len(customers) else None,
        has_dates="date" in seen or options.period is not None,
        groups=None if options.by is None else _ascending(seen.get("group", pl.Series(dtype=pl.Int64))),
        keys=tuple(headers.distinct_names(min(stats.keys))) if len(set(map(len, stats.keys))) == 1 else (),
        joins=all(stats.joins),
    )


def _finished(origin: Origin, stats: LineStats, terms: Terms) -> Origin:
    """The origin without the columns that gave nothing, and with the names that `where` left out."""
    unused = {"customer": terms.customers is None, "date": not terms.has_dates, "currency": True}
    columns = {option: text for option, text in origin.columns.items() if not unused.get(option)}
    filtered = stats.seen.get("filtered", pl.Series(dtype=pl.String)).drop_nulls().cast(pl.String)
    return replace(origin, columns=columns, filtered_names=frozenset(filtered.to_list()))


def _totals(partition: Partition) -> tuple[int, ...]:
    """The rows, lines, gains and losses."""
    sums = [gains_and_losses(chunk.utilities) for chunk in row_chunks(partition.rows)]
    return partition.row_count, len(partition.rows.items), *map(sum, zip(*sums, strict=True))


def _rounded(lines: Lines, decimals: int) -> Lines:
    return lines._replace(
        batches=[batch._replace(amounts=batch.amounts.rounded_to(decimals)) for batch in lines.batches]
    )


def _decimals(lines: Lines) -> int:
    return max((batch.amounts.decimals for batch in lines.batches), default=0)
