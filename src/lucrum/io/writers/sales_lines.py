"""Writing transactions as sales lines: transaction (numbered from 1), item, utility and, if there are any, label."""

from collections.abc import Callable, Iterable, Iterator
from typing import BinaryIO

import numpy as np
import polars as pl

from lucrum.core.amounts import NOISY_DIGITS
from lucrum.core.dataset import Dataset
from lucrum.core.threads import all_cores, stream
from lucrum.io.values.numbers import exact_text
from lucrum.io.writers.columns import amounts, runs_of
from lucrum.io.writers.names import as_json
from lucrum.io.writers.sinks import csv_bytes, write_frames
from lucrum.io.writers.xlsx import Sheet, check_size, write_workbook


def write_csv(first: Dataset, chunks: Iterable[Dataset], target: BinaryIO, separator: str = ",") -> None:
    """A name that a spreadsheet would run gets a space before it, which lucrum drops on reading."""

    def defused(names: pl.Series) -> pl.Series:
        return names.str.replace(r"^[=+\-@\t\r]", " $0") if names.dtype == pl.String else names

    for index, frame in enumerate(map(_as_text, _frames(first, chunks, defused))):
        target.write(csv_bytes(frame, include_header=not index, separator=separator))


def write_tsv(first: Dataset, chunks: Iterable[Dataset], target: BinaryIO) -> None:
    """As `write_csv`, with tabs."""
    write_csv(first, chunks, target, "\t")


def write_jsonl(first: Dataset, chunks: Iterable[Dataset], target: BinaryIO) -> None:
    """Lines are put together here because Polars writes a Decimal as a JSON string."""
    for frame in map(_as_text, _frames(first, chunks, as_json)):
        fields = pl.concat_str([f'"{name}":' + pl.col(name).cast(pl.String) for name in frame.columns], separator=",")
        target.write(csv_bytes(frame.select("{" + fields + "}"), quote_style="never"))


def write_parquet(first: Dataset, chunks: Iterable[Dataset], target: BinaryIO) -> None:
    """Utilities are Int64, or Decimal where there are decimal places."""
    write_frames(_frames(first, chunks), target)


def write_xlsx(first: Dataset, chunks: Iterable[Dataset], target: BinaryIO) -> None:
    """Names are text cells. So are the utilities if a float could not hold one, or would pass for noise."""
    frames, lines = [], 0
    for frame in _frames(first, chunks, lambda names: names.cast(pl.String)):
        check_size(lines := lines + len(frame))
        frames.append(frame)
    table = pl.concat(frames)
    text = exact_text(table["utility"])
    if ((text.str.replace_all(r"^[-0.]+|\.|0+$", "").str.len_bytes() >= NOISY_DIGITS) | text.str.contains("e")).any():
        table = table.with_columns(utility=text)
    write_workbook([Sheet("Lines", [table])], target)


def _as_text(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.with_columns(utility=exact_text(frame["utility"]))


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
