"""Which tables some files make: one for each sheet that is named, and one for many small files that are alike.

Picking columns and learning how numbers are written takes far longer than reading a file of a few lines.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any, TypeVar

import polars as pl

from lucrum.errors import InputError
from lucrum.io.files.blocks import size_of
from lucrum.io.files.sources import File, kind_of
from lucrum.io.options import ReadOptions
from lucrum.io.tables import open_table
from lucrum.io.tables.table import Chunk, Table

Outcome = TypeVar("Outcome")

_MANY_FILES = 16
_SMALL_BYTES = 2**15
_MOST_JOINED = 250  # so that a joined table is about one block of text


class _JoinError(Exception):
    """Tables that look alike have cells of different types."""


def read_gathered(files: Sequence[File], options: ReadOptions, read: Callable[[Sequence[Any]], Outcome]) -> Outcome:
    """`read` on files or their open tables, with small ones joined."""
    if len(options.sheets) > 1:
        sheets = [replace(options, sheet=sheet) for sheet in options.sheets]
        tables = [
            open_table(file, own) for file in files for own in (sheets if kind_of(file) == "excel" else [options])
        ]
        if len({table.source for table in tables}) < len(tables):
            raise InputError(f"{tables[0].source}: a sheet is named twice, and would be counted twice; name it once")
        return read(tables)
    if len(files) >= _MANY_FILES:
        try:
            return read(list(_joined(files, options)))
        except (InputError, _JoinError):
            pass  # each file may write its numbers in its own way, and an error must name its file
    return read(files)


def _joined(files: Sequence[File], options: ReadOptions) -> Iterator[File | Table]:
    for is_small, some in groupby(files, lambda file: size_of(file) < _SMALL_BYTES and kind_of(file) != "excel"):
        if not is_small:
            yield from some
            continue
        tables = (open_table(file, options) for file in some)
        for _, group in groupby(tables, lambda table: (table.columns, table.points_expected, table.index)):
            alike = list(group)
            yield from (_join(alike[at : at + _MOST_JOINED]) for at in range(0, len(alike), _MOST_JOINED))


def _join(tables: list[Table]) -> Table:
    def chunks(columns: Sequence[str]) -> Iterator[Chunk]:
        frames = [chunk.cells for table in tables for chunk in table.chunks(columns)]
        try:
            yield from (Chunk(tables[0].source, pl.concat(frames, rechunk=True), str) for _ in frames[:1])
        except pl.exceptions.PolarsError:
            raise _JoinError from None

    return replace(tables[0], chunks=chunks, files=tuple(file for table in tables for file in table.files))
