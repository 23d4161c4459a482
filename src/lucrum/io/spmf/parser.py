"""Turning one block of SPMF or basket lines into arrays, or into the reason why one line cannot be read."""

import re
import threading
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from lucrum.core import amounts
from lucrum.core.arrays import Ints
from lucrum.errors import InputError, LimitError, LucrumError, Message, Option
from lucrum.io.files.blocks import PADDING, ZERO_BYTE, Block
from lucrum.io.spmf import scan
from lucrum.io.spmf.metadata import find_metadata
from lucrum.io.spmf.scan import Lexicon, Scanned
from lucrum.io.values import digits

SEPARATORS = " \t,;|"

_NO_ROWS = rb"(?:[#%@][^\r\n]*+|[\s\x1a]|\xef\xbb\xbf)*+"
_NEXT_ROW = re.compile(_NO_ROWS + rb"([^\r\n]*+)")
_SAMPLE_LINES = 100
_SHOWN = 40  # characters of a line, in a message
# A first lexicon has room for an id in every 128 stored bytes, within bounds. One that is full costs a second scan.
_BYTES_AN_ID, _LEAST_IDS, _MOST_FIRST_IDS = 128, 2**10, 2**16
_LETTERS_AN_ID, _GROWTH = 16, 4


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
    rounded: bool  # a value had more digits than 64 bits hold
    repeats: int
    comments: int
    metadata: list[str]  # the comments that mean something


def first_row(text: bytes) -> int | None:
    """Where the first line that is neither blank nor a comment starts."""
    return next(_row_starts(text), None)


def _row_starts(text: bytes) -> Iterator[int]:
    return (row.start(1) for row in _NEXT_ROW.finditer(text, 0, len(text) - len(PADDING)) if row[1])


def pick_separator(lines: list[str], with_utilities: bool) -> str:
    """What stands between ids, judging by some rows. A tab is just a blank unless ids may have spaces in them."""
    items = [(line.partition(":")[0] if with_utilities else line).strip() for line in lines[:_SAMPLE_LINES]]
    if any("\t" in line for line in items):
        return "\t" if "".join(items).strip("0123456789 \t\0") else " "
    # Marks between quotes count only if there are no others: then each whole basket is in quotes.
    for sample in () if with_utilities else ([re.sub('"[^"]*"', "", line) for line in items], items):
        counts = {mark: sum(mark in line for line in sample) for mark in ";,|"}
        if any(counts.values()):
            return max(counts, key=counts.__getitem__)
    return " "


class LineParser:
    """Parses the blocks of one file, on any number of threads. Each thread has a lexicon of its own.

    Another format of lines overrides `scan`, `explain` and `row_start`.
    """

    def __init__(self, style: Style, sample: bytes, size: int) -> None:
        self.with_utilities, self._point = style.with_utilities, ord(style.point)
        rows = [line for line in sample.decode(errors="ignore").splitlines() if line.lstrip()[:1] not in "#%@"]
        self.separator = style.separator or pick_separator(rows, style.with_utilities)
        self.kinds = scan.byte_kinds(self.separator, style.with_utilities)
        self._first_capacity = min(max(1 << (size // _BYTES_AN_ID).bit_length(), _LEAST_IDS), _MOST_FIRST_IDS)
        self._own = threading.local()

    def parse(self, block: Block) -> Chunk:
        """The block's rows."""
        text = np.frombuffer(block.text, np.uint8)
        out = Scanned(*np.empty((4, len(text) // 2), np.int32))
        outcome, at, lines, rows, deferred, repeats, comments, comments_end = self._scan_with_room(text, out)
        if outcome != scan.DONE:
            raise LineError(block.text, at, self.explain(outcome, block.text, at))
        ends = out.ends[:rows]
        count = int(ends[-1]) if rows else 0
        values, places, rounded = out.utilities[:count], None, False
        if not self.with_utilities:
            values.fill(1)
        if deferred:
            values, places, rounded = self._read_numbers(block.text, values, out.deferred[:deferred])
        sums = amounts.gains_and_losses(values if places is None else whole_parts(values, places))
        arrays = ends, out.codes[:count], self._own.lexicon, values, places
        metadata = find_metadata(block.text[:comments_end])
        return Chunk(block, lines, *arrays, amounts.largest(values), *sums, rounded, repeats, comments, metadata)

    def scan(self, text: Ints, lexicon: Lexicon, out: Scanned) -> tuple[int, ...]:
        """Call the kernel on a padded block."""
        return scan.scan(text, len(text) - len(PADDING), self.kinds, self.with_utilities, lexicon, out)

    def row_start(self, chunk: Chunk, place: int) -> int:
        """Where the line that holds `chunk.values[place]` starts in the block."""
        row = int(np.searchsorted(chunk.ends, place, side="right"))
        return next(islice(_row_starts(chunk.block.text), row, None), 0)

    def explain(self, outcome: int, block: bytes, at: int) -> str:
        """What is wrong at the byte where a scan ended, and the remedy."""
        start = max(block.rfind(b"\n", 0, at), block.rfind(b"\r", 0, at)) + 1
        fields = block[start:at].decode(errors="replace").split(":")
        if outcome == scan.BAD_BYTE:
            return f"byte {block[at]:#04x} is not text; remove it" if block[at] else ZERO_BYTE
        if outcome == scan.BAD_TOTAL:
            return f"the total {fields[1].strip()[:_SHOWN]!r} is not a number; write items:total:utilities"
        if outcome == scan.BAD_COUNT:
            between = f"[{re.escape(self.separator)}\t]"
            items = sum(bool(item.strip()) for item in re.split(between, fields[0]))
            utilities = len(re.sub(between, " ", fields[2]).split())
            return f"the counts of items ({items}) and utilities ({utilities}) differ; give each item one utility"
        if not self.with_utilities:
            return Message("a basket has a colon; if these are SPMF lines, add ", Option("layout", "spmf"))
        shown = ":".join(fields).strip()[:_SHOWN]
        return f"expected items:total:utilities, not {shown!r}; mend the line, or start it with # if it is a comment"

    def _scan_with_room(self, text: Ints, out: Scanned) -> tuple[int, ...]:
        """A full lexicon is left to the chunks that use it, and the block is scanned again with a larger one."""
        if not hasattr(self._own, "lexicon"):
            self._own.lexicon = scan.new_lexicon(self._first_capacity, _LETTERS_AN_ID * self._first_capacity)
        while (counts := self.scan(text, lexicon := self._own.lexicon, out))[0] == scan.LEXICON_FULL:
            capacity = len(lexicon.slots) // scan.SLOTS_AN_ID
            capacity *= _GROWTH if _GROWTH * lexicon.counts[0] > capacity else 1  # else only its letters ran out
            self._own.lexicon = scan.new_lexicon(capacity, _GROWTH * len(lexicon.spelling))
        return counts

    def _read_numbers(self, block: bytes, starts: Ints, deferred: Ints) -> tuple[Ints, Ints | None, bool]:
        values, places = starts.astype(np.int64), np.zeros(len(starts), np.int8)
        text = np.frombuffer(block, np.uint8)
        states = digits.read_digits(text, self.kinds != scan.LETTER, self._point, deferred, values, places)
        first = int(np.argmax(states >= digits.NOT_A_NUMBER))
        if states[first] < digits.NOT_A_NUMBER:
            return values, places if places.any() else None, digits.SHORTENED in states
        at = int(values[deferred[first]])
        if states[first] == digits.TOO_LARGE:
            raise LineError(block, at, amounts.TOO_LARGE, LimitError)
        word = re.split(rb"[\0- :\]]", block[at : at + _SHOWN])[0].decode(errors="replace")
        remedy = "write it like 12, -3.5 or 1e6"
        if re.fullmatch(r"[-+]?\d*,\d+", word):
            remedy = Message("if the comma marks decimals, add ", Option("decimal", ","))
        raise LineError(block, at, Message(f"the utility {word!r} is not a number; ", remedy))


def whole_parts(values: Ints, places: Ints) -> Ints:
    """The values without their decimals, near enough to tell when a total is past 64 bits."""
    return np.where(places > 0, (values * (places > 0) * amounts.TENTHS.take(places)).astype(np.int64), values)
