"""Writing lines as SPMF does: patterns and transactions. Integer ids need no Polars.

itemset      2 4 #UTIL: 30
sequence     1 4 -1 3 -1 #UTIL: 37
rule         1 4 ==> 3 #UTIL: 37 #SUP: 2 #CONF: 0.5
transaction  2 4:30:18 12
"""

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

import numpy as np

from lucrum.core.arrays import Codes, Int64s, ItemsetArrays, Rows, Uint8s, cut_evenly, offsets_of
from lucrum.core.flat_table import FlatTable
from lucrum.core.threads import stream
from lucrum.io.spmf.tags import tagged
from lucrum.jit.decorators import helper, inlined, kernel
from lucrum.jit.intrinsics import lowest_bit, raw, widen
from lucrum.jit.words import WORD, load_word, store_word
from lucrum.machine import all_cores

if TYPE_CHECKING:
    import polars as pl

_CHUNK_BYTES = 2**21  # at its longest; a chunk is then still in the processor's cache when it is written
_NUMBER_BYTES = 22  # a sign, 19 digits, a point and a blank
_SPACE, _NEWLINE, _COLON, _MINUS, _POINT, _ZERO = b" \n:-.0"
_UTIL = b"#UTIL: "
_UTIL_WORD, _UTIL_SIZE = np.uint64(int.from_bytes(_UTIL, "little")), len(_UTIL)


class EncodedIds(NamedTuple):
    """Item `code` is written `text[starts[code]:starts[code + 1]]`, with its blank. A word of padding follows."""

    starts: Int64s
    text: Uint8s


def one_line(names: "pl.Series") -> "pl.Series":
    """The names with a space for each line break, or other character that a terminal would act on."""
    return names.str.replace_all(r"[\p{Cc}\u2028\u2029]", " ")


def spell(ids: "pl.Series | Int64s") -> EncodedIds:
    """How each id is written."""
    if not isinstance(ids, np.ndarray) and not ids.dtype.is_integer():
        words = one_line(ids) + " "
        text = np.frombuffer(bytearray(words.str.join().item().encode() + bytes(WORD)), np.uint8)
        return EncodedIds(offsets_of(words.str.len_bytes().to_numpy()), text)
    spelling = EncodedIds(np.empty(len(ids) + 1, np.int64), np.empty(len(ids) * _NUMBER_BYTES + WORD, np.uint8))
    _spell_numbers(np.array(ids, np.int64), spelling)
    return spelling


def write_patterns(tables: Iterable[FlatTable], target: BinaryIO) -> None:
    """Write a line for each row: its ids and its utility, and any further measures as tags."""
    for table in tables:
        for rows, lines in _pattern_lines(table):
            target.write(tagged(lines, table, rows))


def _pattern_lines(table: FlatTable) -> Iterator[tuple[range, memoryview]]:
    spelling = spell(table.catalog.ids if table.catalog.numbers is None else table.catalog.numbers)
    if "items" in table:
        offsets, codes = table["items"].row_offsets, table["items"].values
    else:
        offsets, codes, mark = _marked(table)
        end = spelling.starts[-1]
        text = np.append(spelling.text[:end], np.frombuffer(mark + bytes(WORD), np.uint8))
        spelling = EncodedIds(np.append(spelling.starts, end + len(mark)), text)
    utilities = table["utility"].values if "utility" in table else np.zeros(len(table), np.int64)
    found = ItemsetArrays(offsets, codes, utilities, utilities)

    def put(rows: range, out: Uint8s) -> int:
        return _put_itemsets(found, rows.start, rows.stop, spelling, table.decimals, out)

    return _lines(put, offsets, int(np.diff(spelling.starts).max(initial=0)), len(_UTIL) + _NUMBER_BYTES)


def _marked(table: FlatTable) -> tuple[Int64s, Codes, bytes]:
    """Sequences or rules as flat lists, in which the code after the catalog's last stands for the mark given."""
    mark = len(table.catalog)
    if "events" in table:
        events = table["events"]
        codes = np.insert(events.values.astype(np.uint32), events.offsets[1][1:], mark)
        return events.row_offsets + events.offsets[0], codes, b"-1 "
    if "antecedent" not in table:
        return np.zeros(len(table) + 1, np.int64), np.empty(0, np.uint32), b""
    given, offered = table["antecedent"], table["consequent"].values
    endings = np.column_stack([np.full(len(table), mark), offered]).ravel()
    codes = np.insert(given.values.astype(np.uint32), given.row_offsets[1:].repeat(2), endings)
    return given.row_offsets + 2 * np.arange(len(table) + 1), codes, b"==> "


def write_rows(rows: Rows, spelling: EncodedIds, target: BinaryIO) -> None:
    """Write a line for each row that is not empty, with its items in ascending order and its gains as the total."""

    def put(run: range, out: Uint8s) -> int:
        offsets = rows.offsets[run.start : run.stop + 1]
        items, utilities = rows.items[offsets[0] : offsets[-1]], rows.utilities[offsets[0] : offsets[-1]]
        order = np.argsort(np.repeat(np.arange(len(run)) << 32, np.diff(offsets)) + items)
        return _put_rows(Rows(offsets - offsets[0], items[order], utilities[order]), spelling, out)

    for _, lines in _lines(put, rows.offsets, 2 * _NUMBER_BYTES, _NUMBER_BYTES):
        target.write(lines)


def _lines(
    put: Callable[[range, Uint8s], int], offsets: Int64s, item_bytes: int, line_bytes: int
) -> Iterator[tuple[range, memoryview]]:
    """Chunks of rows and their text, which `put` fills on all cores. An item and a line take at most so many bytes."""

    def room(rows: range) -> int:
        return int(offsets[rows.stop] - offsets[rows.start]) * item_bytes + len(rows) * line_bytes + WORD

    def fill(rows: range) -> tuple[range, memoryview]:
        out = np.empty(room(rows), np.uint8)
        return rows, out[: put(rows, out)].data

    lines = range(len(offsets) - 1)
    return stream(fill, cut_evenly(offsets, min(room(lines) // _CHUNK_BYTES, len(lines)) + 1), all_cores())


@kernel
def _spell_numbers(ids: Int64s, spelling: EncodedIds) -> None:
    """Fill `spelling`, whose text has room for the longest number at every id."""
    at = spelling.starts[0] = 0
    for code in range(len(ids)):
        at = _put_number(raw(spelling.text), at, ids[code], 0)
        spelling.text[at] = _SPACE
        at = spelling.starts[code + 1] = at + 1


@kernel
def _put_itemsets(
    itemsets: ItemsetArrays, first: int, stop: int, names: EncodedIds, decimals: int, buffer: Uint8s
) -> int:
    """Write itemsets `first` up to `stop`, and give the bytes used. `buffer` has room for their longest form."""
    found, spelling, out, at = raw(itemsets), raw(names), raw(buffer), 0
    for index in range(first, stop):
        at = _put_items(out, at, found.items, found.offsets[index], found.offsets[index + 1], spelling)
        store_word(out, at, _UTIL_WORD)
        at = _put_number(out, at + _UTIL_SIZE, found.utilities[index], decimals)
        out[at] = _NEWLINE
        at += 1
    return at


@kernel
def _put_rows(transactions: Rows, names: EncodedIds, buffer: Uint8s) -> int:
    """Write the rows that are not empty, and give the bytes used. `buffer` has room for their longest form."""
    rows, spelling, out = raw(transactions), raw(names), raw(buffer)
    at = 0
    for row in range(len(transactions.offsets) - 1):
        start, end = rows.offsets[row], rows.offsets[row + 1]
        if start == end:
            continue
        gains = 0
        for place in range(start, end):
            gains += max(rows.utilities[place], 0)
        at = _put_items(out, at, rows.items, start, end, spelling)
        out[at - 1] = _COLON
        at = _put_number(out, at, gains, 0)
        for place in range(start, end):
            out[at] = _COLON if place == start else _SPACE
            at = _put_number(out, at + 1, widen(rows.utilities[place]), 0)
        out[at] = _NEWLINE
        at += 1
    return at


@inlined
def _put_items(out: Uint8s, at: int, items: Codes, start: int, end: int, spelling: EncodedIds) -> int:
    """Copy whole words: what spills past an id is overwritten by what comes next."""
    for place in range(start, end):
        source = spelling.starts[items[place]]
        size = spelling.starts[np.int64(items[place]) + 1] - source
        store_word(out, at, load_word(spelling.text, source))
        done = WORD
        while done < size:
            store_word(out, at + done, load_word(spelling.text, source + done))
            done += WORD
        at += size
    return at


@inlined
def _put_number(out: Uint8s, at: int, value: int, decimals: int) -> int:
    """Write `value` with a point before its last `decimals` digits, and give the byte after it."""
    if decimals or not 0 < value < 10**8:
        return _put_digit_by_digit(out, at, value, decimals)
    # Split eight digits into fours, pairs and ones, all lanes at once. The products divide by 100 and by 10.
    fours = value // 10_000 | value % 10_000 << 32
    hundreds = (fours * 10486 >> 20) & 0x7F0000007F
    pairs = hundreds | (fours - 100 * hundreds) << 16
    tens = (pairs * 103 >> 10) & 0x000F000F000F000F
    digits = tens | (pairs - 10 * tens) << 8
    zeros: int = lowest_bit(digits) >> 3
    store_word(out, at, np.uint64((digits | 0x3030303030303030) >> 8 * zeros))
    return at + WORD - zeros


@helper
def _put_digit_by_digit(out: Uint8s, at: int, value: int, decimals: int) -> int:
    ten = np.uint64(10)
    rest, count, limit = np.uint64(-value if value < 0 else value), 1, ten
    while rest >= limit or count <= decimals:
        count, limit = count + 1, limit * ten
    out[at] = _MINUS
    end = place = at + (value < 0) + count + (decimals > 0)
    for index in range(count):
        place -= 1
        if index == decimals > 0:
            out[place] = _POINT
            place -= 1
        out[place], rest = _ZERO + np.int64(rest % ten), rest // ten
    return end
