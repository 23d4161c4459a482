"""The kernel that cuts SPMF and basket lines into items and utilities.

Every id, number or not, is looked up by its bytes, so `007` is not `7` and one path serves all. Utilities of up to
eight digits are read here; the others are left to `values.digits`. Two rows lie in a scan's arrays so:

    tea 7:8:5 3        Scanned.ends         2      3
    7:2.5:2.5          Scanned.codes        0  1 | 1        Lexicon.spelling    t e a \\n 7 \\n
                       Scanned.utilities    5  3 | 18       Lexicon.starts      0        4    6
                       Scanned.deferred     2               Lexicon.numbers     -1       7

The third utility is deferred, so its place holds the byte at which it starts.
"""

from typing import NamedTuple

import numpy as np

from lucrum.core.arrays import GOLDEN, Int32s, Int64s, Ints, Uint8s
from lucrum.jit.decorators import inlined, kernel
from lucrum.jit.intrinsics import lowest_bit, raw
from lucrum.jit.words import WORD, find_nondigits, load_word

# Kinds of byte. SPACE is a blank that may stand inside an id, where something else is the GAP between ids.
LETTER, SPACE, GAP, COLON, LINE_END, FORBIDDEN = range(6)
# How a scan ends.
DONE, LEXICON_FULL, BAD_BYTE, BAD_FIELDS, BAD_TOTAL, BAD_COUNT = range(6)

_MINUS, _ZERO, _NINE, _RETURN, _NEWLINE, _HASH, _PERCENT, _AT = b"-09\r\n#%@"
_ZEROS = np.uint64(0x3030303030303030)
_NONE = np.uint64(0)
_BYTE_ORDER_MARK = 0xBFBBEF
_MOST_DIGITS = 18  # any number of so many fits 64 bits

SLOTS_AN_ID = 4  # a hash table this empty seldom needs a second probe


class Lexicon(NamedTuple):
    """A hash table from the bytes of an id to a code. Codes count up as ids are first met."""

    counts: Int64s  # how many ids, and how many rows have been scanned
    slots: Int32s  # a code plus one, or 0; a power of two long, and never more than a quarter full
    keys: Int64s  # by code: an id of up to 8 bytes itself, or the hash of a longer one, which starts with a 0 byte
    last_rows: Int64s  # by code: the last row that held it
    numbers: Int64s  # by code: its value, if it is up to 18 digits with no leading zero; else -1
    starts: Int64s  # by code: where it is in `spelling`
    spelling: Uint8s  # the ids, each followed by a line end


class Scanned(NamedTuple):
    """Where a scan puts its rows. Each array is int32, and has room for half as many values as the text has bytes."""

    ends: Int32s  # by row
    codes: Int32s
    utilities: Int32s  # at a deferred place, where the number starts in the text
    deferred: Int32s  # places in `utilities`


def new_lexicon(capacity: int, letters: int) -> Lexicon:
    """An empty lexicon for `capacity` ids, a power of two, with `letters` bytes between them."""
    keys, last_rows, numbers, starts = np.empty((4, capacity + 1), np.int64)
    starts[0] = 0
    slots, spelling = np.zeros(SLOTS_AN_ID * capacity, np.int32), np.empty(letters, np.uint8)
    return Lexicon(np.zeros(2, np.int64), slots, keys, last_rows, numbers, starts, spelling)


def byte_kinds(separator: str, with_utilities: bool = True) -> Uint8s:
    """The kind of each byte, in text where `separator` stands between ids."""
    kinds = np.full(256, LETTER, np.uint8)
    kinds[:32] = FORBIDDEN
    kinds[list(b"\t\v\f\x1a")] = GAP  # the last ends a file from DOS
    kinds[[ord(" "), ord(":"), _RETURN, _NEWLINE]] = SPACE, COLON, LINE_END, LINE_END
    kinds[ord(separator)] = GAP
    if not with_utilities and separator != " ":
        kinds[ord(":")] = LETTER  # as in the title of a film
    return kinds


@kernel
def scan(
    block: Uint8s, size: int, kind_table: Uint8s, with_utilities: bool, table: Lexicon, arrays: Scanned
) -> tuple[int, int, int, int, int, int, int, int]:
    """Read `block[:size]`, which ends with a line end and is followed by a window of padding.

    Gives how it ended and at which byte, then the numbers of lines, rows, deferred utilities, repeats and
    comments, and the byte after the last comment. Every row that `arrays` holds has as many utilities as codes.
    """
    text, kinds, lexicon, out = raw(block), raw(kind_table), raw(table), raw(arrays)
    limits = len(table.slots) - 1, len(table.keys) - 1, len(table.spelling)
    at = lines = rows = filled = deferred = repeats = comments = comments_end = 0
    outcome = DONE
    while at < size:
        first = text[at]
        if SPACE <= kinds[first] <= GAP:
            at += 1
            continue
        if np.int64(load_word(text, at)) & 0xFFFFFF == _BYTE_ORDER_MARK:  # also where files were joined
            at += 3
            continue
        comment = (first == _HASH) | (first == _PERCENT) | (first == _AT)
        if not comment and kinds[first] != LINE_END:
            at, end, twice = _scan_items(text, at, kinds, lexicon, limits, out.codes, filled)
            repeats += twice
            if end < 0:
                outcome = LEXICON_FULL
            elif kinds[text[at]] != (COLON if with_utilities else LINE_END):
                outcome = BAD_FIELDS
            elif with_utilities:
                at, outcome = _skip_total(text, at + 1, kinds)
                if outcome == DONE:
                    at, place, deferred = _scan_utilities(text, at + 1, kinds, out, filled, deferred)
                    outcome = DONE if place == end else BAD_COUNT
            if kinds[text[at]] == FORBIDDEN:
                outcome = BAD_BYTE
            if outcome != DONE:
                break
            out.ends[rows] = filled = end
            rows += 1
        while kinds[text[at]] != LINE_END:  # a comment, or fields after the utilities
            at += 1
        at += 2 if text[at] == _RETURN and text[at + 1] == _NEWLINE else 1
        lines, comments, comments_end = lines + 1, comments + int(comment), at if comment else comments_end
    return outcome, at, lines, rows, deferred, repeats, comments, comments_end


@inlined
def _scan_items(
    text: Ints, at: int, kinds: Ints, lexicon: Lexicon, limits: tuple[int, int, int], codes: Ints, place: int
) -> tuple[int, int, int]:
    """Code one row's ids. Gives the byte after them, the next place (-1 if the lexicon is full) and the repeats."""
    row = lexicon.counts[1] = lexicon.counts[1] + 1
    base, stops, repeats = at, _NONE, 0
    while True:
        base, stops, size = _next_digits(text, at, base, stops)
        after = kinds[text[at + size]]
        if size == 0 or after < GAP:
            if kinds[text[at]] > GAP:
                return at, place, repeats
            if kinds[text[at]] != LETTER:
                at += 1
                continue
            size, after, stops = _id_size(text, at, kinds), GAP, _NONE
            step = size
        else:
            step = size + 1
        code = code_of(text, at, size, lexicon, limits)
        if code < 0:
            return at, code, repeats
        repeats += lexicon.last_rows[code] == row
        lexicon.last_rows[code] = row
        codes[place] = code
        place += 1
        if after != GAP:
            return at + size, place, repeats
        at += step


@inlined
def _id_size(text: Ints, start: int, kinds: Ints) -> int:
    """How long the id at `start` is, without the spaces after it."""
    end = at = start
    while kinds[text[at]] < GAP:
        at += 1
        if kinds[text[at - 1]] == LETTER:
            end = at
    return end - start


@inlined
def code_of(text: Ints, at: int, size: int, lexicon: Lexicon, limits: tuple[int, int, int]) -> int:
    """The code of the id at `at`; -1 if it is new and there is no room."""
    last_slot, capacity, letters = limits
    word = load_word(text, at)
    if size <= WORD:
        spare = np.uint64(64 - 8 * size)
        key = word << spare >> spare
    else:
        key = word
        for start in range(at + 1, at + size - WORD + 1):
            key = (key ^ key >> np.uint64(29)) * GOLDEN ^ load_word(text, start)
        key = (key ^ key >> np.uint64(29)) * GOLDEN >> np.uint64(8) << np.uint64(8)
    mixed = key * GOLDEN
    slot = np.int64((mixed >> np.uint64(32)) * np.uint64(last_slot + 1) >> np.uint64(32))
    while lexicon.slots[slot] != 0:
        code = int(lexicon.slots[slot] - 1)
        if lexicon.keys[code] == np.int64(key) and (size <= WORD or _spells(lexicon, code, text, at, size)):
            return code
        slot = (slot + 1) & last_slot
    code = int(lexicon.counts[0])
    if code == capacity or lexicon.starts[code] + size >= letters:
        return -1
    lexicon.counts[0] = lexicon.slots[slot] = code + 1
    lexicon.keys[code], lexicon.last_rows[code] = np.int64(key), 0
    _spell(lexicon, code, text, at, size)
    return code


@inlined
def _spells(lexicon: Lexicon, code: int, text: Ints, at: int, size: int) -> bool:
    start, same = lexicon.starts[code], 0
    while same < size and lexicon.spelling[start + same] == text[at + same]:
        same += 1
    return bool(same == size and lexicon.spelling[start + size] == _NEWLINE)


@inlined
def _spell(lexicon: Lexicon, code: int, text: Ints, at: int, size: int) -> None:
    start = lexicon.starts[code]
    number = -1 if size > _MOST_DIGITS or (size > 1 and text[at] == _ZERO) else 0
    for index in range(size):
        byte = lexicon.spelling[start + index] = text[at + index]
        number = 10 * number + (byte - _ZERO) if number >= 0 and _ZERO <= byte <= _NINE else -1
    lexicon.spelling[start + size] = _NEWLINE
    lexicon.starts[code + 1], lexicon.numbers[code] = start + size + 1, number


@inlined
def _skip_total(text: Ints, at: int, kinds: Ints) -> tuple[int, int]:
    """Go to the colon after the total. Its value is not used, but one without a digit shows a broken line."""
    outcome = BAD_TOTAL
    while kinds[text[at]] < COLON:
        if _ZERO <= text[at] <= _NINE:
            outcome = DONE
        at += 1
    return at, outcome if kinds[text[at]] == COLON else BAD_FIELDS


@inlined
def _scan_utilities(text: Ints, at: int, kinds: Ints, out: Scanned, place: int, deferred: int) -> tuple[int, int, int]:
    """Read one row's utilities. Gives the byte after them, the next place and how many are deferred by now."""
    base, stops, sign = at, _NONE, 1
    while True:
        base, stops, size = _next_digits(text, at, base, stops)
        after = kinds[text[at + size]]
        if size == 0 and after != LETTER:
            if after > GAP:
                return at, place, deferred
            at += 1
        elif size == 0 and text[at] == _MINUS and _ZERO <= text[at + 1] <= _NINE:
            at, sign = at + 1, -1
        elif size > WORD or after == LETTER:
            out.utilities[place], out.deferred[deferred] = at - (sign < 0), place
            place, deferred, at, stops, sign = place + 1, deferred + 1, at + size, _NONE, 1
            while kinds[text[at]] == LETTER:
                at += 1
        else:
            out.utilities[place] = sign * _value(load_word(text, at), size)
            place, sign = place + 1, 1
            if after > GAP:
                return at + size, place, deferred
            at += size + 1


@inlined
def _next_digits(text: Ints, at: int, base: int, stops: np.uint64) -> tuple[int, np.uint64, int]:
    """How many digits stand at `at`, after the new `base` and `stops`.

    `stops` has a bit for each byte from `base` on that is no digit and has not been passed. Taking them from a mask
    lets the processor start on a number before it has loaded the one before.
    """
    if stops == _NONE:
        base, stops = at, find_nondigits(text, at)
    return base, stops & (stops - np.uint64(1)), base + lowest_bit(np.int64(stops)) - at


@inlined
def _value(word: np.uint64, size: int) -> int:
    """The number in the first `size` bytes: neighbouring digits are joined in pairs, then fours, then all eight."""
    digits = (word ^ _ZEROS) << np.uint64(64 - 8 * size)
    pairs = (digits * np.uint64(10 << 8 | 1) >> np.uint64(8)) & np.uint64(0x00FF00FF00FF00FF)
    fours = (pairs * np.uint64(100 << 16 | 1) >> np.uint64(16)) & np.uint64(0x0000FFFF0000FFFF)
    return int(np.int64(fours * np.uint64(10000 << 32 | 1) >> np.uint64(32)))
