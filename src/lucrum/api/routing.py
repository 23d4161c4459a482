"""Sending each kind of source to its reader. A reader is imported only when needed, as most need Polars."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from lucrum.core.dataset import Dataset, join_origins
from lucrum.errors import InputError, LimitError, Option, QueryError
from lucrum.io.files.sources import File, find_files, is_file_source, kind_of, name_of
from lucrum.io.files.urls import is_database_url, shown
from lucrum.io.layouts import layout_of
from lucrum.io.options import WITH_PRODUCTS, ReadOptions
from lucrum.io.single_items import noting_single_items
from lucrum.io.spmf.reader import NotPlainError, read_spmf

_FOR_FILES = ("sheet", "table", "header")


def read_source(source: Any, options: ReadOptions, client: Any) -> Dataset:
    """Read anything that `lucrum.read` takes."""
    try:
        return noting_single_items(_read_any(source, options, client))
    except MemoryError:
        problem = "there is not enough memory to read this data; leave lines out with "
        raise LimitError(problem, Option("where"), ", or read it on a Dask cluster with ", Option("client")) from None


def _read_any(source: Any, options: ReadOptions, client: Any) -> Dataset:
    if is_database_url(source):
        from lucrum.io.tables.databases import open_database

        options.refuse(("sheet", "header"), "a database")
        return _read_held(open_database(source, options), shown(source), options, shown(source))
    if is_file_source(source):
        typed = os.fspath(source) if isinstance(source, str | os.PathLike) else None
        return _read_files(_without_side_tables(find_files(source), options), typed, options, client)
    options.refuse(_FOR_FILES, "data in memory")
    if hasattr(source, "to_delayed") and hasattr(source, "columns"):  # a Dask DataFrame
        if client is not None and options.layout != "baskets":
            return _read_tables(client.compute(source.to_delayed()), "data", options, client)
        source = source.compute()
    if getattr(source, "ndim", 0) == 2 and not hasattr(source, "columns") and options.layout != "baskets":
        problem = "a matrix has no item names; make it a table with named columns, and add "
        raise InputError(problem, Option("layout", "wide"))
    is_frame = hasattr(source, "__arrow_c_stream__") or hasattr(source, "collect_schema")
    if isinstance(source, Mapping | bytes) or not (is_frame or isinstance(source, Iterable)):
        raise InputError(f"cannot read a {type(source).__name__}; give a path, a table or a list of mappings")
    return _read_held(source, "data", options)


def _read_held(source: Any, name: str, options: ReadOptions, typed: str | None = None) -> Dataset:
    """A frame, an iterable or an open table."""
    if options.layout == "baskets":
        if options.products is not None:
            return _with_products(partial(_read_baskets, [source], name), options)
        return _with_taxonomy(_read_baskets([source], name, options), options)
    return _read_tables([source], name, options, None, typed)


def _read_files(files: list[File], typed: str | None, options: ReadOptions, client: Any) -> Dataset:
    name = (typed if len(files) > 1 else None) or (files[0].name if isinstance(files[0], Path) else name_of(files[0]))
    for option, kind, what in (("sheet", "excel", "a workbook"), ("table", "database", "a database")):
        if options.given([option]) and kind not in map(kind_of, files):
            options.refuse([option], f"{name}, which is not {what}")
    layouts = {layout_of(file, options): file for file in files}
    if len(layouts) > 1:
        examples = " and ".join(f"{name_of(file)} is {layout}" for layout, file in layouts.items())
        raise InputError(
            f"{name}: the files differ in layout ({examples}); narrow the pattern, or set ", Option("layout")
        )
    [layout] = layouts
    if layout in ("spmf", "baskets") and options.products is not None:
        return _with_products(lambda plain: _read_files(files, typed, replace(plain, layout=layout), client), options)
    options.refuse_unused(layout)
    # The workers have a working folder of their own, and no standard input: what came there is sent to them later.
    remote = [file.absolute() for file in files if isinstance(file, Path)] if client is not None else []
    if layout == "sequences":
        from lucrum.io.sequences.event_reader import read_sequences

        return read_sequences(files, options)
    if layout == "spmf":
        return _with_taxonomy(_read_text(files, remote, name, layout, options, client), options)
    if layout == "baskets":
        from lucrum.io.baskets import is_plain

        with suppress(NotPlainError):
            if all(is_plain(file, options) for file in files):
                return _with_taxonomy(_read_text(files, remote, name, layout, options, client), options)
        return _with_taxonomy(_read_baskets(files, name, options), options)
    if remote and len(options.sheets) < 2 and options.table is None:
        return _read_tables(remote, name, options, client, typed)
    from lucrum.io.tables.gathering import read_gathered

    return read_gathered(files, options, lambda sources: _read_tables(sources, name, options, None, typed))


def _without_side_tables(files: list[File], options: ReadOptions) -> list[File]:
    """The price table, the products and a taxonomy may lie in the folder of the lines."""
    sides = [getattr(options, name) for name in options.given(("prices", "products", "taxonomy")) if len(files) > 1]
    paths = [side for side in sides if isinstance(side, str | os.PathLike) and side != "-"]
    apart: set[Path] = set()
    for path in paths:
        with suppress(InputError):  # a taxonomy may be a column's name, and a missing table is reported when read
            apart |= {file.resolve() for file in find_files(path) if isinstance(file, Path)}
    return [file for file in files if not (apart and isinstance(file, Path) and file.resolve() in apart)] or files


def _with_products(read: Callable[[ReadOptions], Dataset], options: ReadOptions) -> Dataset:
    from lucrum.io.sales.unrolling import with_products

    unset: dict[str, Any] = dict.fromkeys(WITH_PRODUCTS)
    return with_products(read(replace(options, **unset)), options)


def _with_taxonomy(dataset: Dataset, options: ReadOptions) -> Dataset:
    """Data that has no columns takes its categories from a file."""
    if options.taxonomy is None:
        return dataset
    if not isinstance(options.taxonomy, str | os.PathLike):
        raise QueryError(f"{dataset.origin.name} has no columns, so ", Option("taxonomy"), " must be a file")
    from lucrum.io.taxonomy import with_taxonomy

    return with_taxonomy(dataset, options.taxonomy, options.encoding)


def _read_text(
    files: list[File], remote: list[Path], name: str, layout: Any, options: ReadOptions, client: Any
) -> Dataset:
    if remote:
        from lucrum.cluster.loading import read_text

        return read_text(client, remote, name, layout, options)
    return read_spmf(
        files, layout=layout, encoding=options.encoding, separator=options.separator, decimal=options.decimal
    )


def _read_baskets(sources: Sequence[Any], name: str, options: ReadOptions) -> Dataset:
    from lucrum.io.baskets import read_baskets

    options.refuse_unused("baskets")
    sheets = [replace(options, sheet=sheet) for sheet in options.sheets] or [options]
    baskets, origins = zip(*(read_baskets(source, own) for source in sources for own in sheets), strict=True)
    if len({origin.name for origin in origins}) < len(origins):
        raise InputError(f"{origins[0].name}: a sheet is named twice, and would be counted twice; name it once")
    if not any(baskets):
        raise InputError(f"there are no transactions in {name}")
    dataset = _read_tables(baskets, name, ReadOptions(), None)
    return replace(dataset, origin=replace(join_origins([*origins, dataset.origin]), name=name))


def _read_tables(
    sources: Sequence[Any], name: str, options: ReadOptions, client: Any, typed: str | None = None
) -> Dataset:
    if client is not None:
        from lucrum.cluster.loading import read_tables

        return read_tables(client, sources, name, options, typed)
    from lucrum.io.sales.assembly import read_sales

    return read_sales(sources, name, options, typed)
