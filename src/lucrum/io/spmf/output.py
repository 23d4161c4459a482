"""Writing lines as SPMF does: itemsets (`2 4 #UTIL: 30`) and transactions (`2 4:30:18 12`)."""

from collections.abc import Callable
from typing import BinaryIO, NamedTuple

import numpy as np
import polars as pl

from lucrum.core.arrays import Codes, Int64s, ItemsetArrays, Rows, Uint8s, cut_evenly, offsets_of
from lucrum.core.result import Result
from lucrum.core.threads import all_cores, stream
from lucrum.jit.decorators import helper, inlined, kernel
from lucrum.jit.intrinsics import lowest_bit, raw
from lucrum.jit.words import NOUGHT, WORD, load_word, store_word

_CHUNK_BYTES = 2**21  # at its longest; a chunk is then still in the processor's cache when it is written
_NUMBER_BYTES = 22  # a sign, 19 digits, a point and a blank
_SPACE, _NEWLINE, _COLON, _MINUS, _POINT, _ZERO = b" \n:-.0"
_UTIL = b"#UTIL: "
_UTIL_WORD, _UTIL_SIZE = np.uint64(int.from_bytes(_UTIL, "little")), len(_UTIL)


class EncodedIds(NamedTuple):
    """Item `code` is written `text[starts[code]:starts[code + 1]]`, with its blank. A word of padding follows."""

    starts: Int64s
    text: Uint8s


def one_line(names: pl.Series) -> pl.Series:
    """The names with a space for each line break, or other character that a terminal would act on."""
    return names.str.replace_all(r"[\p{Cc}\u2028\u2029]", " ")


def spell(ids: pl.Series) -> EncodedIds:
    """How each id is written."""
    if ids.dtype == pl.String:
        words = one_line(ids) + " "
        text = np.frombuffer(bytearray(words.str.join().item().encode() + bytes(WORD)), np.uint8)
        return EncodedIds(offsets_of(words.str.len_bytes().to_numpy()), text)
    spelling = EncodedIds(np.empty(len(ids) + 1, np.int64), np.empty(len(ids) * _NUMBER_BYTES + WORD, np.uint8))
    _spell_numbers(ids.to_numpy(writable=True), spelling)
    return spelling


def write_itemsets(result: Result, target: BinaryIO) -> None:
    """Write a line for each itemset."""
    found, spelling, decimals = result.found, spell(result.dataset.catalog.ids), result.dataset.decimals
    longest = int(np.diff(spelling.starts).max(initial=0))

    def put(run: range, out: Uint8s) -> int:
        return _put_itemsets(found, run.start, run.stop, spelling, decimals, out)

    _write_lines(put, found.offsets, longest, len(_UTIL) + _NUMBER_BYTES, target)


def write_rows(rows: Rows, spelling: EncodedIds, target: BinaryIO) -> None:
    """Write a line for each row that is not empty, with its items in ascending order and its gains as the total."""

    def put(run: range, out: Uint8s) -> int:
        offsets = rows.offsets[run.start : run.stop + 1]
        items, utilities = rows.items[offsets[0] : offsets[-1]], rows.utilities[offsets[0] : offsets[-1]]
        order = np.argsort(np.repeat(np.arange(len(run)) << 32, np.diff(offsets)) + items)
        return _put_rows(Rows(offsets - offsets[0], items[order], utilities[order]), spelling, out)

    _write_lines(put, rows.offsets, 2 * _NUMBER_BYTES, _NUMBER_BYTES, target)


def _write_lines(
    put: Callable[[range, Uint8s], int], offsets: Int64s, item_bytes: int, line_bytes: int, target: BinaryIO
) -> None:
    """Have `put` fill chunks on all cores while this thread writes. An item and a line take at most so many bytes."""

    def room(run: range) -> int:
        return int(offsets[run.stop] - offsets[run.start]) * item_bytes + len(run) * line_bytes + WORD

    def fill(run: range) -> memoryview:
        out = np.empty(room(run), np.uint8)
        return out[: put(run, out)].data

    lines = range(len(offsets) - 1)
    for chunk in stream(fill, cut_evenly(offsets, min(room(lines) // _CHUNK_BYTES, len(lines)) + 1), all_cores()):
        target.write(chunk)


@kernel
def _spell_numbers(ids: Int64s, spelling: EncodedIds) -> None:
    """Fill `spelling`, whose text has room for the longest number at every id."""
    at = spelling.starts[0] = NOUGHT
    for code in range(len(ids)):
        at = _put_number(raw(spelling.text), at, ids[code], NOUGHT)
        spelling.text[at] = _SPACE
        at = spelling.starts[code + 1] = at + 1


@kernel
def _put_itemsets(
    itemsets: ItemsetArrays, first: int, stop: int, names: EncodedIds, decimals: int, buffer: Uint8s
) -> int:
    """Write itemsets `first` up to `stop`, and give the bytes used. `buffer` has room for their longest form."""
    found, spelling, out, at = raw(itemsets), raw(names), raw(buffer), NOUGHT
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
    at = NOUGHT
    for row in range(len(transactions.offsets) - 1):
        start, end = rows.offsets[row], rows.offsets[row + 1]
        if start == end:
            continue
        gains = 0
        for place in range(start, end):
            gains += max(rows.utilities[place], 0)
        at = _put_items(out, at, rows.items, start, end, spelling)
        out[at - 1] = _COLON
        at = _put_number(out, at, gains, NOUGHT)
        for place in range(start, end):
            out[at] = _COLON if place == start else _SPACE
            at = _put_number(out, at + 1, rows.utilities[place] + NOUGHT, NOUGHT)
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
