"""JSON Lines files: an object a line, with every value as text."""

import json
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain

import polars as pl

from lucrum.errors import InputError
from lucrum.io.files.decoding import utf8_blocks
from lucrum.io.files.sources import File, name_of
from lucrum.io.options import ReadOptions
from lucrum.io.tables.table import BLOCK_BYTES, POLARS_ERRORS, Chunk, Share, Table, first_line_of


def open_json_lines(file: File, options: ReadOptions, share: Share) -> Table:
    """The columns are the keys of the objects in the first block."""
    source = name_of(file)
    blocks = utf8_blocks(file, options.encoding, BLOCK_BYTES)
    first = next(blocks, b"")
    if not first.strip():
        raise InputError(f"{source}: the file is empty")
    try:
        schema = pl.scan_ndjson(first, infer_schema_length=None).collect_schema()
    except POLARS_ERRORS as error:
        raise _bad_line(source, first, 1, error) from None

    def chunks(columns: Sequence[str]) -> Iterator[Chunk]:
        if nested := [column for column in columns if schema[column].is_nested()]:
            raise InputError(f"{source}: {nested[0]!r} holds lists or objects; write one object for each sales line")
        line = 1
        for number, block in enumerate(chain([first], blocks)):
            if share.takes(number):
                try:
                    # As text, because a type guessed from the first lines would cut 2.5 to 2 further down.
                    cells = pl.read_ndjson(block, schema=dict.fromkeys(columns, pl.String))
                except POLARS_ERRORS as error:
                    raise _bad_line(source, block, line, error) from None
                yield Chunk(source, cells, partial(_place, block, line))
            line += block.count(b"\n")

    return Table(source, schema.names(), chunks)


def _numbered(block: bytes, first_line: int) -> list[tuple[int, bytes]]:
    return [(number, line) for number, line in enumerate(block.split(b"\n"), first_line) if line.strip()]


def _place(block: bytes, first_line: int, row: int) -> str:
    return f"line {_numbered(block, first_line)[row][0]}"


def _bad_line(source: str, block: bytes, first_line: int, error: BaseException) -> InputError:
    """Polars does not say where it failed."""
    for number, line in _numbered(block, first_line):
        try:
            is_object = isinstance(json.loads(line, parse_constant=int), dict)  # int refuses NaN, as JSON does
        except (ValueError, RecursionError):
            is_object = False
        if not is_object:
            return InputError(f"{source}, line {number}: not a JSON object; JSON Lines has one on each line")
    return InputError(f"{source}: cannot be read as JSON Lines: {first_line_of(error)}")
