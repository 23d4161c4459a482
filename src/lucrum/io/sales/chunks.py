"""The steps that long and wide tables share."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple, TypeVar

import polars as pl

from lucrum.core.dataset import Origin
from lucrum.core.threads import all_cores, stream
from lucrum.io.sales.lines import Batch, Lines
from lucrum.io.sales.prices import Prices
from lucrum.io.tables.table import Chunk
from lucrum.io.values.cells import check_ids
from lucrum.io.values.expressions import Evaluator

Part = TypeVar("Part")

# Each thread holds a few chunks, and one thread feeds them all.
_MOST_THREADS = 8


class Outcome(NamedTuple):
    """What became of the rows of one chunk."""

    batch: Batch | None
    skipped: int
    filtered: int


def read_chunks(
    chunks: Iterator[Part],
    read: Callable[[Part, Evaluator], Outcome],
    evaluator: Evaluator,
    origin: Origin,
    prices: Prices | None,
) -> Lines:
    """Read all chunks. Each later one starts from what the first taught, so the threads' timing changes nothing."""
    outcomes = [read(chunk, evaluator) for chunk in islice(chunks, 1)]
    outcomes += stream(lambda chunk: read(chunk, evaluator.copy()), chunks, min(all_cores(), _MOST_THREADS))
    origin = replace(
        origin,
        files=origin.files + (prices.files if prices else ()),
        columns={**origin.columns, **(prices.summary if prices else {})},
        skipped_lines=sum(outcome.skipped for outcome in outcomes),
        filtered_lines=sum(outcome.filtered for outcome in outcomes),
    )
    batches = [outcome.batch for outcome in outcomes if outcome.batch is not None]
    return Lines(batches, origin, prices.labels() if prices else None)


def filled(chunk: Chunk, columns: Sequence[str]) -> pl.Series:
    """Which rows have something in one of these columns."""
    found = pl.repeat(False, chunk.cells.height, eager=True)
    for column in columns:
        cells = chunk.cells[column]
        if cells.dtype == pl.String:
            found |= (cells.str.strip_chars() != "").fill_null(False)
        else:
            found |= (cells.fill_nan(None) if cells.dtype.is_float() else cells).is_not_null()
    return found


def require_cells(chunk: Chunk, column: str, values: pl.Series, what: str) -> None:
    """Refuse a row for which a column gave no value."""
    if values.has_nulls():
        row = values.is_null().arg_true()[0]
        problem = f"{chunk.quote(row, column)} is no {what}"
        if not filled(chunk, [column])[row]:
            problem = f"no {what} in column {column.strip()!r}"
        raise chunk.error(row, f"{problem}; fill it in, or leave the line out with `where`")


def key_frame(chunk: Chunk, keys: dict[str, pl.Series]) -> pl.DataFrame:
    """Transaction keys, by their columns, as `Batch` holds them."""
    return pl.DataFrame({str(at): check_ids(chunk, column, keys[column]) for at, column in enumerate(keys)})
