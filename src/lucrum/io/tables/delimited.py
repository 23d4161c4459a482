"""CSV and TSV files, with every cell as text."""

import csv
import io
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from lucrum.errors import InputError
from lucrum.io.files.decoding import utf8_blocks
from lucrum.io.files.sources import File, name_of
from lucrum.io.headers import distinct_names
from lucrum.io.options import ReadOptions
from lucrum.io.tables.table import BLOCK_BYTES, HEAD_ROWS, POLARS_ERRORS, Chunk, Share, Table, find_header

if TYPE_CHECKING:
    from _csv import Reader

_SEPARATORS = ",;\t|"
_HEAD_BYTES = 1 << 15
# Ends the text that the forgiving parser gets: a record that swallows it has a quote still open.
_END = "\0\n"


def open_delimited(file: File, options: ReadOptions, share: Share) -> Table:
    """Find the separator and the header, below any titles."""
    source = name_of(file)
    blocks = utf8_blocks(file, options.encoding, BLOCK_BYTES)
    text = next(blocks, b"")
    head = text[: text.find(b"\n", _HEAD_BYTES) + 1 or None].decode()
    if not head.strip():
        raise InputError(f"{source}: the file is empty")
    if "\0" in head.partition("\n")[0]:
        raise InputError(f'{source}: this is not plain text; if it is UTF-16, add `encoding="utf-16-le"`')
    separators = options.separator or [mark for mark in _SEPARATORS if mark in head] or ","
    heads = {separator: _first_records(head, separator) for separator in separators}
    found = {mark: find_header([cells for cells, _ in records], options.names) for mark, records in heads.items()}
    # Decimal commas split the rows of a file with semicolons, but not its header.
    separator = max(found, key=lambda mark: found[mark].likelihood)
    cells, lines_above = heads[separator][found[separator].row]
    body = b"".join(text.split(b"\n", lines_above)[lines_above:])
    parser = _Parser(source, distinct_names(cells), separator, lines_above + 1)
    return Table(source, parser.columns, lambda _: parser.chunks(chain([body], blocks), share), separator == ",")


def _records(text: str, separator: str) -> "Reader":
    """Split text as spreadsheets do: a quote counts only at the start of a cell."""
    return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)


def _first_records(head: str, separator: str) -> list[tuple[list[str], int]]:
    """Each of the first records, with the number of its last line."""
    reader, records = _records(head, separator), []
    with suppress(csv.Error):
        for cells in islice(reader, HEAD_ROWS):
            records.append((cells, reader.line_num))
    return records or [([], 1)]


class _Parser:
    """Turns the blocks below a header into chunks, counting lines as it goes."""

    def __init__(self, source: str, columns: Sequence[str], separator: str, line: int) -> None:
        self.source, self.columns, self.separator, self.line = source, columns, separator, line
        self.schema = dict.fromkeys(columns, pl.String)
        self.ruler = separator.join(["x"] * len(columns)).encode() + b"\n"  # Polars takes the width from the first line

    def chunks(self, blocks: Iterator[bytes], share: Share) -> Iterator[Chunk]:
        rest = b""
        for number, block in enumerate(blocks):
            text = rest + block
            lines = int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord("\n")))
            rest = b""
            if share.takes(number) or b'"' in text:  # only a quote can carry a record over into the next block
                cells = self._parse_strictly(text, lines)
                if cells is None:
                    cells, rest = self._parse_forgivingly(text.decode())
                if share.takes(number):
                    yield Chunk(self.source, cells, partial(_place, cells, self.line))
            self.line += lines - rest.count(b"\n")
        if rest:
            raise self._open_quote(0)

    def _parse_strictly(self, text: bytes, lines: int) -> pl.DataFrame | None:
        """Parse regular CSV, quickly.

        All columns are read: when asked for only some, Polars passes over surplus cells, and can take the lines
        between two stray quotes for one.
        """
        data = self.ruler + text
        try:
            cells = pl.read_csv(data, has_header=False, schema=self.schema, separator=self.separator).slice(1)
        except POLARS_ERRORS:
            return None
        if cells.height != lines and not self._is_regular(text):
            return None
        # Polars takes a quote after a space for text.
        padded = pl.concat(cells.get_columns())
        return None if padded.filter(padded.str.starts_with(" ")).str.contains('^ +"').any() else cells

    def _is_regular(self, text: bytes) -> bool:
        """Whether quotes stand only around cells, or doubled. Polars lets others pass, and may then join lines."""
        end = rf"\x{ord(self.separator):02x}\n"
        return bool(pl.Series([text.decode()]).str.contains(rf'\A(?:(?:"(?:[^"]|"")*"|[^"{end}]*)[{end}])*\z')[0])

    def _parse_forgivingly(self, text: str) -> tuple[pl.DataFrame, bytes]:
        """Parse text with stray quotes or surplus separators, and give back a last record that is not complete."""
        lines, width = text.split("\n"), len(self.columns)
        reader, rows, done = _records(text + _END, self.separator), [], 0
        try:
            for cells in reader:
                if reader.line_num == len(lines):
                    break
                if reader.line_num > done + 1:
                    # A stray quote would swallow lines up to the next one, so only regular quoting may span lines.
                    record = [f"{line}\n" for line in lines[done : reader.line_num]]
                    next(csv.reader(record, delimiter=self.separator, skipinitialspace=True, strict=True))
                if len(cells) > width and "".join(cells[width:]).strip():
                    remedy = f"put quotes around a cell that holds {self.separator!r}, or set `separator`"
                    raise self._error(done, f"{len(cells)} cells under a header of {width}; {remedy}")
                rows.append(cells[:width] + [""] * (width - len(cells)))
                done = reader.line_num
        except csv.Error:
            raise self._open_quote(done) from None
        return pl.DataFrame(rows, schema=self.schema, orient="row"), "\n".join(lines[done:]).encode()

    def _open_quote(self, lines_down: int) -> InputError:
        return self._error(lines_down, "a quote opens here and is not closed; close it, or double it")

    def _error(self, lines_down: int, problem: str) -> InputError:
        return InputError(f"{self.source}, line {self.line + lines_down}: {problem}")


def _place(cells: pl.DataFrame, first_line: int, row: int) -> str:
    breaks = sum(int(column.str.count_matches("\n", literal=True).sum()) for column in cells.head(row))
    return f"line {first_line + row + breaks}"
