"""Files with a record for each itemset: CSV, JSON Lines and Parquet."""

from typing import BinaryIO

import polars as pl

from lucrum.core.arrays import ItemsetArrays
from lucrum.core.result import Result
from lucrum.io.writers.columns import in_chunks, itemset_frame, part_of, text_frames
from lucrum.io.writers.names import as_json
from lucrum.io.writers.sinks import csv_bytes, write_frames


def write_csv(result: Result, stream: BinaryIO) -> None:
    """Lists are JSON arrays. A spreadsheet takes no cell that starts with a bracket for a formula or a number."""
    frame = text_frames(result.dataset, as_json, ", ", "[{}]")
    stream.write(frame(part_of(result.found, 0, 0)).write_csv().encode())
    for text in in_chunks(result.found, lambda chunk: csv_bytes(frame(chunk), float_scientific=False)):
        stream.write(text)


def write_jsonl(result: Result, stream: BinaryIO) -> None:
    """Lines are put together here because Polars writes a Decimal as a JSON string."""
    frame = text_frames(result.dataset, as_json, ",", "[{}]")

    def lines(chunk: ItemsetArrays) -> bytes:
        cells = frame(chunk).cast(pl.String).fill_null("null")
        fields = [part for name in cells.columns for part in (pl.lit(f',"{name}":'), pl.col(name))]
        return csv_bytes(
            cells.select(pl.concat_str(pl.lit('{"items":'), *fields[1:], pl.lit("}"))), quote_style="never"
        )

    for text in in_chunks(result.found, lines):
        stream.write(text)


def write_parquet(result: Result, stream: BinaryIO) -> None:
    """The columns of `Itemsets.to_polars`, with their types."""
    write_frames(in_chunks(result.found, lambda chunk: itemset_frame(chunk, result.dataset)), stream)
