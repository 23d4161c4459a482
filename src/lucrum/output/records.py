"""Files with a record for each itemset: CSV, JSON Lines and Parquet."""

import io
from collections.abc import Iterator
from typing import Any, BinaryIO

import polars as pl
from polars.io.plugins import register_io_source

from lucrum.arrays import Found
from lucrum.dataset import Dataset
from lucrum.output.columns import in_pieces, itemset_frame, part_of, runs_of, text_frames
from lucrum.output.names import as_json
from lucrum.result import Result


def write_csv(result: Result, stream: BinaryIO) -> None:
    """Lists are JSON arrays. A spreadsheet takes no cell that starts with a bracket for a formula or a number."""
    frame = text_frames(result.dataset, as_json, ", ", "[{}]")
    stream.write(frame(part_of(result.found, 0, 0)).write_csv().encode())
    for text in in_pieces(result.found, lambda piece: _csv(frame(piece), float_scientific=False)):
        stream.write(text)


def write_jsonl(result: Result, stream: BinaryIO) -> None:
    """Lines are put together here because Polars writes a Decimal as a JSON string."""
    frame = text_frames(result.dataset, as_json, ",", "[{}]")

    def lines(piece: Found) -> bytes:
        cells = frame(piece).cast(pl.String).fill_null("null")
        fields = [part for name in cells.columns for part in (pl.lit(f',"{name}":'), pl.col(name))]
        return _csv(cells.select(pl.concat_str(pl.lit('{"items":'), *fields[1:], pl.lit("}"))), quote_style="never")

    for text in in_pieces(result.found, lines):
        stream.write(text)


def write_parquet(result: Result, stream: BinaryIO) -> None:
    """The columns of `Itemsets.to_polars`, with their types.

    The pieces are compressed into memory, where they take less than the result does. Given the stream itself, Polars
    would turn a full disk into an error of its own, and miss Ctrl-C on a blocked pipe.
    """
    packed = io.BytesIO()
    group = len(result.found.supports) // len(runs_of(result.found.offsets)) + 1  # fewer rows where they are long
    _frames(result.found, result.dataset).sink_parquet(packed, row_group_size=group)
    stream.write(packed.getbuffer())


def _frames(found: Found, dataset: Dataset) -> pl.LazyFrame:
    def pieces(*_pushed_down: Any) -> Iterator[pl.DataFrame]:
        yield from in_pieces(found, lambda piece: itemset_frame(piece, dataset))

    return register_io_source(pieces, schema=itemset_frame(part_of(found, 0, 0), dataset).schema)


def _csv(frame: pl.DataFrame, **options: Any) -> bytes:
    buffer = io.BytesIO()
    frame.write_csv(buffer, include_header=False, **options)
    return buffer.getvalue()
