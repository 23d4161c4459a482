"""CSV and TSV files, with every cell as text. Polars parses what is regular, and Python the blocks that are not."""

import csv
import io
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice

import numpy as np
import polars as pl

from lucrum.errors import InputError, Option, Part
from lucrum.io.files.blocks import ZERO_BYTE, utf8_blocks
from lucrum.io.files.quoting import split_line
from lucrum.io.files.sources import File, name_of
from lucrum.io.headers import count_known, distinct_names
from lucrum.io.layouts import is_spaced_header
from lucrum.io.options import ReadOptions
from lucrum.io.tables.table import (
    BLOCK_BYTES,
    EXPORTED,
    FEW_ROWS,
    HEAD_ROWS,
    NUMBER,
    POLARS_ERRORS,
    Chunk,
    Share,
    Table,
    column_names,
    find_header,
    refuse_lines_above,
    refuse_other_header,
)

_SEPARATORS = ",;\t|^~\x01\x1f"
_HEAD_BYTES = 1 << 15


def open_delimited(file: File, options: ReadOptions, share: Share) -> Table:
    """Find the separator and the header, below any titles."""
    source = name_of(file)
    head = b"".join(islice(utf8_blocks(file, options.encoding, _HEAD_BYTES), 2)).decode()
    if not head.strip():
        raise InputError(f"{source}: the file is empty")
    if "\0" in head.partition("\n")[0]:
        raise InputError(f"{source}: ", ZERO_BYTE)
    marks = " " if is_spaced_header(head.partition("\n")[0]) else _SEPARATORS
    separators = options.separator or [mark for mark in marks if mark in head] or ","
    heads = {separator: _first_records(head, separator) for separator in separators}
    if options.header is False:
        separator = max(heads, key=lambda mark: _evenness([len(cells) for cells, _ in heads[mark]], mark))
        names, lines_above = column_names(max(len(cells) for cells, _ in heads[separator])), 0
    else:
        found = {mark: find_header([cells for cells, _ in records], options.names) for mark, records in heads.items()}
        # Decimal commas split the rows of a file with semicolons, but not its header.
        separator = max(found, key=lambda mark: found[mark].likelihood)
        rows, row = [cells for cells, _ in heads[separator]], found[separator].row
        refuse_lines_above(rows, row, source)
        is_ruled = row + 1 < len(rows) and set("".join(rows[row + 1])) - set(" :") == {"-"}  # as SQL clients print it
        names, lines_above = distinct_names(rows[row]), heads[separator][row + is_ruled][1]

    def chunks(_: Sequence[str]) -> Iterator[Chunk]:
        return _Parser(source, names, separator).chunks(
            utf8_blocks(file, options.encoding, BLOCK_BYTES), lines_above, share
        )

    return Table(source, names, chunks, points_expected=separator == "," or (separator == "\t" and names in EXPORTED))


def _evenness(widths: list[int], separator: str) -> tuple[int, bool]:
    """How many rows a separator cuts into the same number of cells. Of equals, a comma may be a decimal mark."""
    return max(Counter(width for width in widths if width > 1).values(), default=0), separator != ","


def _first_records(head: str, separator: str) -> list[tuple[list[str], int]]:
    """Each of the first records, with the number of its last line."""
    reader, records = csv.reader(io.StringIO(head), delimiter=separator, skipinitialspace=True), []
    with suppress(csv.Error):
        for cells in islice(reader, HEAD_ROWS):
            records.append((cells, reader.line_num))
    return records or [([], 1)]


class _Parser:
    """Turns a file's blocks into chunks, counting lines as it goes."""

    def __init__(self, source: str, columns: Sequence[str], separator: str) -> None:
        self.source, self.columns, self.separator, self.line = source, columns, separator, 1
        self.schema = dict.fromkeys(columns, pl.String)

    def chunks(self, blocks: Iterator[bytes], lines_above: int, share: Share) -> Iterator[Chunk]:
        rest = b""
        for number, block in enumerate(blocks):
            text, rest = rest + block, b""
            if self.line <= lines_above:
                *above, text = text.split(b"\n", lines_above + 1 - self.line)
                self.line += len(above)
            lines = int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord("\n")))
            if text and (share.takes(number) or b'"' in text):  # only a quote can carry a record into the next block
                cells = self._parse_with_polars(text, lines) if lines > FEW_ROWS else None
                if cells is None:
                    cells, rest = self._parse_with_python(text.decode())
                if share.takes(number):
                    yield refuse_other_header(
                        Chunk(self.source, cells, partial(_place, cells, self.line)), self.columns
                    )
            self.line += lines - rest.count(b"\n")
        if rest:  # the quote that it starts with is never closed
            cells, _ = self._parse_with_python(rest.decode(), is_last=True)
            if share.takes(0):
                yield Chunk(self.source, cells, partial(_place, cells, self.line))

    def _parse_with_polars(self, text: bytes, lines: int) -> pl.DataFrame | None:
        """Parse regular CSV, quickly.

        All columns are read: when asked for only some, Polars passes over surplus cells, and can take the lines
        between two stray quotes for one.
        """
        # Polars takes the width from the first line, and looks there for the signature of a compressed file.
        data = self.separator.join(["cell"] * len(self.columns)).encode() + b"\n" + text
        try:
            cells = pl.read_csv(data, has_header=False, schema=self.schema, separator=self.separator).slice(1)
        except POLARS_ERRORS:
            return None
        if b'"' not in text:
            return cells
        if _has_padded_quote(text, self.separator):
            return None
        is_tsv, mark = self.separator == "\t", rf"\x{ord(self.separator):02x}"
        if cells.height == lines:  # a stray quote may still have joined two cells, which leaves its row short
            short = pl.concat(cells.filter(cells[:, -1].is_null()).get_columns())
            return None if short.str.contains("\t" if is_tsv else f'"{self.separator}', literal=True).any() else cells
        regular = rf'\A(?:(?:"(?:[^"]|"")*"|[^"{mark}\n]*)[{mark}\n])*\z'
        # Two rows that quotes have joined leave a cell with one row's separators in it.
        every = pl.concat(cells.get_columns())
        joined = every.str.count_matches(self.separator, literal=True) >= (1 if is_tsv else len(self.columns) - 1)
        return cells if not joined.any() and pl.Series([text.decode()]).str.contains(regular)[0] else None

    def _parse_with_python(self, text: str, is_last: bool = False) -> tuple[pl.DataFrame, bytes]:
        """Parse text line by line, and give back a last record that may go on in the next block."""
        lines, width = text.split("\n")[:-1], len(self.columns)
        rows, done = [], 0
        while done < len(lines):
            cells, count = self._record(lines, done)
            if count > len(lines) - done and not is_last:
                break
            if cells is None or (count > 1 and self._are_rows(lines[done], lines[done + count - 1])):
                cells, count = self._cut_alone(lines[done], done), 1
            elif self.separator == "\t" and len(cells) < width == lines[done].count("\t") + 1 and count == 1:
                cells = lines[done].split("\t")
            if len(cells) > width and "".join(cells[width:]).strip():
                problem = f"{len(cells)} cells under a header of {width}"
                remedy = f"put quotes around a cell that holds {self.separator!r}, or set "
                baskets = (". If each line is a basket, add ", Option("layout", "baskets")) * (
                    count_known(self.columns) < 2
                )
                raise self._error(done, f"{problem}; {remedy}", Option("separator"), *baskets)
            rows.append([cell or None for cell in cells[:width]] + [None] * (width - len(cells)))
            done += count
        rest = "".join(f"{line}\n" for line in lines[done:]).encode()
        return pl.DataFrame(rows, schema=self.schema, orient="row"), rest

    def _record(self, lines: list[str], start: int) -> tuple[list[str] | None, int]:
        """The cells of the record at a line, and how many lines it took. None if its quotes break the rules of CSV."""
        if '"' not in lines[start]:
            return lines[start].split(self.separator), 1
        following = (lines[at] + "\n" if at < len(lines) else "" for at in range(start, len(lines) + 1))
        reader = csv.reader(following, delimiter=self.separator, skipinitialspace=True, strict=True)
        try:
            return next(reader), reader.line_num
        except csv.Error:
            return None, reader.line_num

    def _are_rows(self, first: str, last: str) -> bool:
        """Whether the two ends of a record are rows that quotes have joined: whole, with a number in one column."""
        rows = [line.split(self.separator) for line in (first, last)]
        is_full = all(len(row) == len(self.columns) for row in rows)
        return is_full and any(all(map(NUMBER.fullmatch, cells)) for cells in zip(*rows, strict=True))

    def _cut_alone(self, line: str, lines_down: int) -> list[str]:
        """The cells of a line with stray quotes, if taking them for text leaves a cell for each column."""
        cells = split_line(line, self.separator)
        if cells is None or len(cells) < len(self.columns):
            raise self._error(lines_down, "a quote opens here and is not closed in its cell; close it, or double it")
        return cells

    def _error(self, lines_down: int, *problem: Part) -> InputError:
        return InputError(f"{self.source}, line {self.line + lines_down}: ", *problem)


def _has_padded_quote(text: bytes, separator: str) -> bool:
    """Whether a cell may start with spaces and a quote, which Polars would take for text."""
    data = np.frombuffer(text, np.uint8)
    before = np.flatnonzero(data == ord('"')) - 1  # -1 is the line end that the text closes with
    while len(before := before[data[before] == ord(" ")] - 1):
        if np.isin(data[before], [ord(separator), ord("\n")]).any():
            return True
    return False


def _place(cells: pl.DataFrame, first_line: int, row: int) -> str:
    breaks = sum(int(column.str.count_matches("\n", literal=True).sum()) for column in cells.head(row))
    return f"line {first_line + row + breaks}"
