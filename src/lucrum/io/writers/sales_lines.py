"""Writing transactions as sales lines: transaction (numbered from 1), item, utility and, if there are any, label."""

from collections.abc import Callable, Iterable, Iterator
from typing import BinaryIO

import numpy as np
import polars as pl

from lucrum.core.dataset import Dataset
from lucrum.core.threads import all_cores, stream
from lucrum.errors import OutputError
from lucrum.io.writers.columns import amounts, runs_of
from lucrum.io.writers.names import as_json
from lucrum.io.writers.sinks import csv_bytes, write_frames
from lucrum.io.writers.xlsx import CELL_LENGTH, NUMBER_DIGITS, SHEET_ROWS, workbook


def write_csv(first: Dataset, chunks: Iterable[Dataset], target: BinaryIO, separator: str = ",") -> None:
    """A name that a spreadsheet would run gets a space before it, which lucrum drops on reading."""

    def defused(names: pl.Series) -> pl.Series:
        return names.str.replace(r"^[=+\-@\t\r]", " $0") if names.dtype == pl.String else names

    for index, frame in enumerate(_frames(first, chunks, defused)):
        target.write(csv_bytes(frame, include_header=not index, separator=separator))


def write_tsv(first: Dataset, chunks: Iterable[Dataset], target: BinaryIO) -> None:
    """As `write_csv`, with tabs."""
    write_csv(first, chunks, target, "\t")


def write_jsonl(first: Dataset, chunks: Iterable[Dataset], target: BinaryIO) -> None:
    """Lines are put together here because Polars writes a Decimal as a JSON string."""
    for frame in _frames(first, chunks, as_json):
        fields = pl.concat_str([f'"{name}":' + pl.col(name).cast(pl.String) for name in frame.columns], separator=",")
        target.write(csv_bytes(frame.select("{" + fields + "}"), quote_style="never"))


def write_parquet(first: Dataset, chunks: Iterable[Dataset], target: BinaryIO) -> None:
    """Utilities are Int64, or Decimal where there are decimal places."""
    write_frames(_frames(first, chunks), target)


def write_xlsx(first: Dataset, chunks: Iterable[Dataset], target: BinaryIO) -> None:
    """Names are text cells, so that none becomes a formula, a link or a number."""
    names = [*first.catalog.ids.cast(pl.String), *(() if first.catalog.labels is None else first.catalog.labels)]
    if any(len(name.encode("utf-16-le")) > 2 * CELL_LENGTH for name in names):
        raise OutputError(f"an Excel cell holds only {CELL_LENGTH:,} characters; write .csv or .parquet")
    frames, lines = [], 0
    for frame in _frames(first, chunks, lambda names: names.cast(pl.String)):
        frames.append(frame)
        if (lines := lines + len(frame)) >= SHEET_ROWS:
            raise OutputError(f"an Excel sheet holds only {SHEET_ROWS - 1:,} lines; write .csv or .parquet")
    table, inexact = pl.concat(frames), 10 ** (NUMBER_DIGITS - first.decimals)
    with workbook(target) as book:
        sheet = book.add_worksheet("Lines")
        sheet.write_row(0, 0, table.columns)
        for row, cells in enumerate(table.iter_rows(), start=1):
            for column, cell in enumerate(cells):
                if not isinstance(cell, str) and (column == 0 or abs(cell) < inexact):
                    sheet.write_number(row, column, cell)
                else:  # text, or a number that Excel would round
                    sheet.write_string(row, column, str(cell))


def _frames(
    first: Dataset, chunks: Iterable[Dataset], spell: Callable[[pl.Series], pl.Series] = pl.Series.clone
) -> Iterator[pl.DataFrame]:
    """The lines, a few at a time, with the names as `spell` gives them."""
    ids, labels = spell(first.catalog.ids), None if first.catalog.labels is None else spell(first.catalog.labels)

    def runs() -> Iterator[tuple[Dataset, range, int]]:
        number = 1
        for chunk in chunks:
            yield from ((chunk, run, number) for run in runs_of(chunk.rows.offsets))
            number += len(chunk.rows.offsets) - 1

    def frame(task: tuple[Dataset, range, int]) -> pl.DataFrame:
        chunk, run, number = task
        offsets = chunk.rows.offsets[run.start : run.stop + 1]
        span = slice(offsets[0], offsets[-1])
        codes = pl.Series(chunk.rows.items[span])
        columns = {
            "transaction": np.repeat(np.arange(run.start, run.stop) + number, np.diff(offsets)),
            "item": ids.gather(codes),
            "utility": amounts(chunk.rows.utilities[span], chunk.decimals),
        }
        return pl.DataFrame(columns if labels is None else {**columns, "label": labels.gather(codes)})

    return stream(frame, runs(), all_cores())
