"""Writing transactions, a chunk at a time, as SPMF text or as sales lines: transaction, item, utility and label."""

import os
from collections.abc import Iterable, Iterator
from typing import BinaryIO

import numpy as np
import polars as pl

from lucrum.core.amounts import NOISY_DIGITS
from lucrum.core.dataset import Dataset
from lucrum.core.flat_table import Column, FlatTable, Kind
from lucrum.core.rows import row_chunks
from lucrum.errors import OutputError
from lucrum.io.files.replacing import replacing
from lucrum.io.spmf.convert import write_spmf
from lucrum.io.values.numbers import exact_text
from lucrum.io.writers.columns import chunk_frame, map_chunks, peek
from lucrum.io.writers.formats import choose_format, write_tables
from lucrum.io.writers.xlsx import Sheet, check_size, write_workbook

_FORMATS = ("spmf", "csv", "tsv", "jsonl", "parquet", "xlsx")


def export(datasets: Iterable[Dataset], path: str | os.PathLike[str]) -> list[str]:
    """Write chunks that share their catalog and decimals, and give the notes that the user should see."""
    name, (first, datasets) = format_ending(path), peek(dataset.of_transactions() for dataset in datasets)
    empty, notes = 0, list[str]()

    def chunks() -> Iterator[Dataset]:
        nonlocal empty
        for chunk in datasets:
            empty += int((np.diff(chunk.rows.offsets) == 0).sum())
            yield chunk

    with replacing(path, keep=first.origin.files) as stream:
        if name == "spmf":
            notes = write_spmf(first, chunks(), stream)
        elif name == "xlsx":
            _write_sheet(_lines(chunks(), "amount"), stream)
        else:
            write_tables(name, _lines(chunks(), "amount" if name == "parquet" else "exact"), stream)
    return [*notes, f"transactions with no items are left out: {empty:,}"] if empty else notes


def format_ending(path: str | os.PathLike[str]) -> str:
    """The format that a path's ending names, if transactions can be written in it."""
    if os.fspath(path).lower().endswith((".parquet.gz", ".xlsx.gz")):
        raise OutputError(f"cannot write {path}: such a file is compressed already; drop the .gz")
    return choose_format(os.fspath(path), None, among=_FORMATS)


def _lines(datasets: Iterable[Dataset], utility_kind: Kind) -> Iterator[FlatTable]:
    """The transactions, numbered from 1, with a row for each item."""
    number = 1
    for dataset in datasets:
        for offsets, items, utilities in row_chunks(dataset.rows):
            numbers = np.repeat(np.arange(number, number := number + len(offsets) - 1), np.diff(offsets))
            columns = {"transaction": Column(numbers), "item": Column(items, "id")}
            columns["utility"] = Column(utilities, utility_kind)
            labels = {"label": Column(items, "label")} if dataset.catalog.has_labels else {}
            yield FlatTable(columns | labels, dataset.catalog, dataset.decimals)


def _write_sheet(tables: Iterable[FlatTable], stream: BinaryIO) -> None:
    """Ids are text cells. So are the utilities, if one would be taken for a float's noise or residue on reading."""
    frames, lines = [], 0
    for frame in map_chunks(chunk_frame, tables):
        check_size(lines := lines + len(frame))
        frames.append(frame.cast({"item": pl.String}))
    table = pl.concat(frames)
    text = exact_text(table["utility"])
    digits = text.str.replace_all(r"^[-0.]+|\.|0+$", "").str.len_bytes()
    if (digits >= NOISY_DIGITS).any() or text.str.contains("e").any():
        table = table.with_columns(utility=text)
    write_workbook([Sheet("Lines", [table])], stream)
