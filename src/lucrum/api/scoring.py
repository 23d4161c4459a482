"""`score`: how given itemsets do on some data."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import numpy as np
import polars as pl

from lucrum.api.bundling import on_cluster
from lucrum.api.checks import ItemNames, item_names, suggests_options
from lucrum.api.item_codes import item_codes
from lucrum.api.measured import Scores
from lucrum.api.result import Result
from lucrum.api.running import Job
from lucrum.api.saved_results import NO_SEQUENCES, itemsets_in, once_each, read_itemsets
from lucrum.core.answer import Answer
from lucrum.core.arrays import Ints, code_type, offsets_of
from lucrum.core.catalog import Catalog
from lucrum.core.dataset import Dataset
from lucrum.core.flat_table import FlatTable
from lucrum.core.query import Query
from lucrum.display import bundle_text
from lucrum.errors import InputError, Message, Option, QueryError
from lucrum.io.files.sources import is_file_source
from lucrum.measures.explain import score_table
from lucrum.search.scheduler import Scheduler


@suggests_options
def score(
    data: object,
    itemsets: Result[Any] | pl.DataFrame | str | os.PathLike[str] | IO[Any] | Iterable[ItemNames],
    *,
    threads: int | None = None,
    client: Any = None,
    progress: bool | None = None,
) -> Scores:
    """Measure given itemsets on this data, such as last quarter's bundles on this quarter's sales.

    Args:
        data: `Transactions`, or anything that `read` takes without options. Each group is scored on its own, so data
            that was read with `period` shows which itemsets rise and fall.
        itemsets: A result of `bundles`, `rules`, `score` or `mine`; its frame or rows; a CSV, TSV, JSON Lines, Parquet,
            Excel or SPMF file that one was written to; or lists of ids or labels. An itemset that several groups of a
            result share is scored once.
        threads: How many threads work. By default, one for each core.
        client: A Dask client, to work on its cluster.
        progress: Whether a long job shows a bar. By default it does on a terminal.

    Returns:
        A row for each itemset in the given order, with the columns of `bundles` and `lift`. One that never occurs, or
        names an unknown item, has a support and a utility of 0.

    Raises:
        InputError: The data or the file of itemsets cannot be read.
        QueryError: An itemset is empty, names a label that several items have, or holds an item
            beside its own category.

    Examples:
        >>> import lucrum
        >>> found = lucrum.bundles("examples/shop.csv", top=3)
        >>> [row.support for row in lucrum.score("examples/shop_next_quarter.csv", found)]
        [22, 48, 25]
        >>> round(lucrum.score("examples/shop.csv", [["House blend", "Teapot"]])[0].affinity, 1)
        0.6
    """
    if isinstance(data, Result):
        raise QueryError("score() takes the sales first, and then the result to measure on them")
    job = Job(data, threads, client, progress)
    dataset, given = job.dataset, _given(itemsets, job.dataset.catalog)
    offsets, codes, catalog = _coded(given, dataset)
    if dataset.catalog.parents is not None:
        _refuse_relatives(offsets, codes, dataset.catalog.parents, catalog)
    if isinstance(itemsets, str | os.PathLike):  # so that the scores never replace the list
        files = (*dataset.origin.files, Path(itemsets).expanduser())
        dataset = replace(dataset, origin=replace(dataset.origin, files=files))

    def work(group: Dataset, scheduler: Scheduler) -> FlatTable:
        return score_table(offsets, codes, catalog, on_cluster(job, group), scheduler)

    table = job.run(work, Message("give fewer itemsets or groups"))
    return Scores(
        Answer(
            "score",
            table,
            dataset,
            Query(),
            "score",
            if_empty=Message("no itemsets were given"),
            notes=bundle_text.score_notes(table, dataset),
            legend=bundle_text.legend("score"),
            headings=bundle_text.shown_columns("score"),
        )
    )


def _given(itemsets: Any, catalog: Catalog) -> pl.DataFrame:
    """A row for each itemset: `items`, a list of text, and perhaps `labels`."""
    if is_file_source(itemsets):
        return read_itemsets(itemsets, catalog)
    if isinstance(itemsets, pl.LazyFrame):
        itemsets = itemsets.collect()
    if isinstance(itemsets, Result | pl.DataFrame):
        return itemsets_in(pl.DataFrame(itemsets), "the result")
    if hasattr(itemsets, "itertuples"):  # pandas
        itemsets = itemsets.itertuples()
    elif hasattr(itemsets, "_fields"):  # one row of a result
        itemsets = [itemsets]
    if not isinstance(itemsets, Iterable):
        kind = type(itemsets).__name__
        raise QueryError(Option("itemsets"), f" takes a result, a file, or lists of ids or labels; not {kind}")
    rows = list(itemsets)
    given = pl.DataFrame({"items": pl.Series(list(map(_names, rows)), dtype=pl.List(pl.String))})
    has_groups = any("group" in getattr(row, "_fields", ()) for row in rows)
    return once_each(given) if has_groups else given


def _names(itemset: Any) -> list[str]:
    """Of a collection of ids or labels, or of a result's row."""
    fields = getattr(itemset, "_fields", ())
    if "events" in fields:
        raise InputError(f"the result {NO_SEQUENCES}")
    if "items" in fields or "antecedent" in fields:
        itemset = itemset.items if "items" in fields else [*itemset.antecedent, itemset.consequent]
    if isinstance(itemset, str | int):
        example = Option("itemsets", [[itemset, "..."]])
        raise QueryError(Option("itemsets"), " takes a list for each itemset, also if there is one: ", example)
    return [str(name) for name in item_names("itemsets", itemset)]


def _coded(given: pl.DataFrame, dataset: Dataset) -> tuple[Ints, Ints, Catalog]:
    """The offsets and codes of the itemsets, each by ascending id, and the catalog with unknown names at its end."""
    lengths = given["items"].list.len().fill_null(0).to_numpy()
    if not lengths.all():
        raise QueryError(Option("itemsets"), f": itemset {lengths.argmin() + 1} is empty; give it an item")
    lines = given.explode(given.columns).with_columns(pl.col("items").str.strip_chars()).drop_nulls("items")
    names, catalog = lines.unique("items", maintain_order=True), dataset.catalog
    codes = _known_codes(names["items"], dataset)
    if codes.has_nulls():
        catalog = _extended(catalog, names.filter(codes.is_null()))
        codes = codes.fill_null(codes.is_null().cum_sum() + (len(dataset.catalog) - 1))
    by_id, count = catalog.ids.arg_sort().to_numpy(), max(len(catalog), 1)
    ranks = np.argsort(by_id)[lines["items"].replace_strict(names["items"], codes).cast(pl.Int64).to_numpy()]
    rows, ranks = np.divmod(np.unique(np.arange(len(lengths)).repeat(lengths) * count + ranks), count)
    return offsets_of(np.bincount(rows, minlength=len(lengths))), by_id[ranks].astype(code_type(count)), catalog


def _known_codes(names: pl.Series, dataset: Dataset) -> pl.Series:
    """As `item_codes`, for many names at once. An unknown one is null."""
    catalog = dataset.catalog
    places = pl.int_range(len(catalog), eager=True)
    codes = names.replace_strict(catalog.ids.cast(pl.String), places, default=None, return_dtype=pl.Int64)
    if catalog.labels is None or not codes.has_nulls():
        return codes
    is_unique = catalog.labels.is_unique()
    if len(unclear := names.filter(codes.is_null() & names.is_in(catalog.labels.filter(~is_unique).implode()))):
        item_codes(dataset, "itemsets", [unclear[0]])  # which refuses it
    labels, places = catalog.labels.filter(is_unique), places.filter(is_unique)
    return codes.fill_null(names.replace_strict(labels, places, default=None, return_dtype=pl.Int64))


def _refuse_relatives(offsets: Ints, codes: Ints, parents: Ints, catalog: Catalog) -> None:
    """An item beside its own category would be counted twice."""
    starts = np.arange(len(offsets) - 1).repeat(np.diff(offsets)) * len(catalog)
    parents, above = np.append(parents, np.full(len(catalog) - len(parents) + 1, -1)), codes
    while ((above := parents[above]) >= 0).any():
        if (twice := (above >= 0) & np.isin(starts + above, starts + codes)).any():
            item, category = catalog.ids.gather([int(each[twice.argmax()]) for each in (codes, above)])
            raise QueryError(Option("itemsets"), f": {item!r} stands beside its category {category!r}; take one out")


def _extended(catalog: Catalog, unknown: pl.DataFrame) -> Catalog:
    """Integer ids become text if a name is no plain integer."""
    names, numbers = unknown["items"], unknown["items"].cast(pl.Int64, strict=False)
    stay_numbers = catalog.numbers is not None and numbers.cast(pl.String).eq_missing(names).all()
    ids = pl.concat([catalog.ids, numbers] if stay_numbers else [catalog.ids.cast(pl.String), names])
    labels = unknown.get_column("labels", default=names).fill_null(names)
    return Catalog(ids, None if catalog.labels is None else pl.concat([catalog.labels, labels]))
