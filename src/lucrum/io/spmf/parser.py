"""Turning one block of SPMF or basket lines into arrays, or into the reason why one line cannot be read."""

import re
import threading
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from lucrum.core import amounts as units
from lucrum.core.arrays import Ints
from lucrum.errors import InputError, LimitError, LucrumError
from lucrum.io.files.blocks import PADDING, Block
from lucrum.io.spmf import decimals as spmf_numbers
from lucrum.io.spmf import scan as spmf_scan
from lucrum.io.spmf.metadata import find_notes
from lucrum.io.spmf.scan import Lexicon, Scanned

_NO_ROWS = rb"(?:[#%@][^\r\n]*+|[\s\x1a]|\xef\xbb\xbf)*+"
_NEXT_ROW = re.compile(_NO_ROWS + rb"([^\r\n]*+)")


class Style(NamedTuple):
    """How lines are written."""

    with_utilities: bool
    separator: str | None  # None if it is to be told from the text
    point: str


class LineError(Exception):
    """A line cannot be read. Only the caller knows the file, and how many lines come before the block."""

    def __init__(self, text: bytes, at: int, problem: str, kind: type[LucrumError] = InputError) -> None:
        self.line, self.problem, self.kind = len(text[: at + 1].splitlines()), problem, kind


class Chunk(NamedTuple):
    """The rows of one block. An item may still be twice in a row."""

    block: Block
    lines: int
    ends: Ints  # by row
    codes: Ints
    lexicon: Lexicon  # what the codes stand for
    values: Ints
    places: Ints | None  # how many of each value's digits are decimals; None if none has any
    largest: int  # of the values, signs ignored
    gains: int  # with decimals, of the whole parts only
    losses: int
    repeats: int
    notes: list[bytes]  # the comments that mean something


def first_row(text: bytes) -> int | None:
    """Where the first line that is neither blank nor a comment starts."""
    return next(_row_starts(text), None)


def _row_starts(text: bytes) -> Iterator[int]:
    return (row.start(1) for row in _NEXT_ROW.finditer(text, 0, len(text) - len(PADDING)) if row[1])


def _pick_separator(text: bytes, with_utilities: bool) -> str:
    """What stands between ids, judging by the first rows. A tab is just a blank unless ids may have spaces in them."""
    lines = text.splitlines()[:100]
    items = b" ".join(line.partition(b":")[0].strip() for line in lines if line.lstrip()[:1] not in b"#%@")
    if b"\t" in items:
        return "\t" if items.translate(None, b"0123456789 \t\0") else " "
    return next((mark for mark in ";," if not with_utilities and mark.encode() in items), " ")


def row_start(chunk: Chunk, place: int) -> int:
    """Where the line that holds `chunk.values[place]` starts in the block."""
    row = int(np.searchsorted(chunk.ends, place, side="right"))
    return next(islice(_row_starts(chunk.block.text), row, None), 0)


class LineParser:
    """Parses the blocks of one file, on any number of threads. Each thread has a lexicon of its own."""

    def __init__(self, style: Style, sample: bytes, size: int) -> None:
        self._with_utilities, self._point = style.with_utilities, ord(style.point)
        self.separator = style.separator or _pick_separator(sample, style.with_utilities)
        self._kinds = spmf_scan.byte_kinds(self.separator)
        self._first_capacity = 1 << min(max((size >> 7).bit_length(), 10), 16)
        self._own = threading.local()

    def parse(self, block: Block) -> Chunk:
        """The block's rows."""
        text = np.frombuffer(block.text, np.uint8)
        out = Scanned(*np.empty((4, len(text) // 2), np.int32))
        outcome, at, lines, rows, deferred, repeats, comments_end = self._scan(text, out)
        if outcome != spmf_scan.DONE:
            raise LineError(block.text, at, self._explain(outcome, block.text, at))
        ends = out.ends[:rows]
        count = int(ends[-1]) if rows else 0
        values, places = out.utilities[:count], None
        if not self._with_utilities:
            values.fill(1)
        if deferred:
            values, places = self._read_numbers(block.text, values, out.deferred[:deferred])
        largest = units.largest(values)
        gains, losses = units.gains_and_losses(values if places is None else whole_parts(values, places))
        notes = find_notes(block.text[:comments_end])
        codes, lexicon = out.codes[:count], self._own.lexicon
        return Chunk(block, lines, ends, codes, lexicon, values, places, largest, gains, losses, repeats, notes)

    def _scan(self, text: Ints, out: Scanned) -> tuple[int, ...]:
        """A full lexicon is left to the chunks that use it, and the block is scanned again with a larger one."""
        if not hasattr(self._own, "lexicon"):
            self._own.lexicon = spmf_scan.new_lexicon(self._first_capacity, 16 * self._first_capacity)
        while True:
            lexicon = self._own.lexicon
            counts = spmf_scan.scan(text, len(text) - len(PADDING), self._kinds, self._with_utilities, lexicon, out)
            if counts[0] != spmf_scan.LEXICON_FULL:
                return counts
            capacity = len(lexicon.slots) // 4
            crowded = 4 * lexicon.counts[0] > capacity
            self._own.lexicon = spmf_scan.new_lexicon(4 * capacity if crowded else capacity, 4 * len(lexicon.spelling))

    def _read_numbers(self, block: bytes, starts: Ints, deferred: Ints) -> tuple[Ints, Ints | None]:
        values, places = starts.astype(np.int64), np.zeros(len(starts), np.int8)
        text = np.frombuffer(block, np.uint8)
        outcome, at = spmf_numbers.read_numbers(text, self._kinds, self._point, deferred, values, places)
        if outcome == spmf_numbers.READ:
            return values, places if places.any() else None
        word = re.split(rb"[\0- :]", block[at : at + 40])[0].decode(errors="replace")
        if outcome == spmf_numbers.TOO_LARGE:
            raise LineError(block, at, units.TOO_LARGE, LimitError)
        remedy = "write it like 12, -3.5 or 1e6"
        if re.fullmatch(r"[-+]?\d*,\d+", word):
            remedy = 'if the comma marks decimals, add `decimal=","`'
        raise LineError(block, at, f"the utility {word!r} is not a number; {remedy}")

    def _explain(self, outcome: int, block: bytes, at: int) -> str:
        start = max(block.rfind(b"\n", 0, at), block.rfind(b"\r", 0, at)) + 1
        fields = block[start:at].decode(errors="replace").split(":")
        if outcome == spmf_scan.BAD_BYTE and block[at] == ord('"'):
            return "baskets cannot have quoted items; put tabs between the items and drop the quotes"
        if outcome == spmf_scan.BAD_BYTE and block[at]:
            return f"byte {block[at]:#04x} is not text; remove it"
        if outcome == spmf_scan.BAD_BYTE:
            return 'a zero byte is not text; if this is UTF-16, add `encoding="utf-16-le"`'
        if outcome == spmf_scan.BAD_TOTAL:
            return f"the total {fields[1].strip()[:40]!r} is not a number; write items:total:utilities"
        if outcome == spmf_scan.BAD_COUNT:
            between = f"[{re.escape(self.separator)}\t]"
            items = sum(bool(item.strip()) for item in re.split(between, fields[0]))
            utilities = len(re.sub(between, " ", fields[2]).split())
            return f"the counts of items ({items}) and utilities ({utilities}) differ; give each item one utility"
        if not self._with_utilities:
            return 'a basket has a colon; if these are SPMF lines, add `layout="spmf"`'
        shown = ":".join(fields).strip()[:40]
        return f"expected items:total:utilities, not {shown!r}; mend the line, or start it with # if it is a comment"


def whole_parts(values: Ints, places: Ints) -> Ints:
    """The values without their decimals, near enough to tell when a total is past 64 bits."""
    return np.where(places > 0, (values * (places > 0) * units.TENTHS.take(places)).astype(np.int64), values)
