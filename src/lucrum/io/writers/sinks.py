"""Frames as CSV and Parquet, written so that a full disk is an OSError and Ctrl-C is felt."""

import io
from collections.abc import Iterator
from itertools import chain
from typing import Any, BinaryIO, cast

import polars as pl
from polars.io.plugins import register_io_source


class _Relay(io.RawIOBase):
    """Passes writes on and keeps their error, such as a full disk, of which Polars would leave only the words."""

    def __init__(self, target: BinaryIO) -> None:
        self._target = target
        self.failure: OSError | None = None

    def write(self, data: Any) -> int:
        try:
            return self._target.write(data)
        except OSError as error:
            self.failure = error
            raise


def csv_bytes(frame: pl.DataFrame, *, include_header: bool = False, **options: Any) -> bytes:
    buffer = io.BytesIO()
    frame.write_csv(buffer, include_header=include_header, **options)
    return buffer.getvalue()


def write_frames(frames: Iterator[pl.DataFrame], target: BinaryIO) -> None:
    """Write one or more frames of one schema as a Parquet file, as they come, in row groups of the first one's size."""
    first = next(frames)
    source = register_io_source(lambda *_pushed_down: chain([first], frames), schema=first.schema)
    # Polars misses Ctrl-C while it waits on a pipe, so there the file is put together in memory.
    packed = io.BytesIO()
    relay = _Relay(target if target.seekable() else packed)
    try:
        source.sink_parquet(cast(BinaryIO, relay), row_group_size=len(first) + 1)
    except pl.exceptions.PolarsError as error:
        raise relay.failure or error from None
    target.write(packed.getbuffer())
