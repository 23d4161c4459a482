"""Writing frames to one Parquet file as they come."""

import io
from collections.abc import Iterator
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


def write_frames(frames: Iterator[pl.DataFrame], schema: pl.Schema, target: BinaryIO) -> None:
    """Write frames that all have this schema. A failure to write is an OSError."""
    relay = _Relay(target)
    try:
        register_io_source(lambda *_pushed_down: frames, schema=schema).sink_parquet(cast(BinaryIO, relay))
    except pl.exceptions.PolarsError as error:
        raise relay.failure or error from None
