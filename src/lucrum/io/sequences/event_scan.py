"""The kernel that cuts lines such as `1[5] 2[4] -1 3[10] -1 -2 SUtility:19` into rows, one for each event.

An empty row follows the last event of each line. As in `spmf.scan`, a utility that is no short integer is deferred.
"""

import numpy as np

from lucrum.core.arrays import Ints, Uint8s
from lucrum.io.spmf import scan
from lucrum.io.spmf.scan import COLON, DONE, FORBIDDEN, GAP, LETTER, LINE_END, SPACE, Lexicon, Scanned
from lucrum.jit.decorators import inlined, kernel
from lucrum.jit.intrinsics import raw
from lucrum.jit.words import load_word

# How a scan ends, besides the ways of `spmf.scan`.
BAD_ITEM, NO_END, AFTER_END = range(scan.BAD_COUNT + 1, scan.BAD_COUNT + 4)

_OPEN, _CLOSE, _MINUS, _ZERO, _ONE, _TWO, _NINE, _RETURN, _NEWLINE, _HASH, _PERCENT, _AT = b"[]-0129\r\n#%@"
_BYTE_ORDER_MARK = 0xBFBBEF
_MOST_DIGITS = 9  # any number of so many fits 32 bits


def sequence_byte_kinds() -> Uint8s:
    """The kind of each byte. Here it is the brackets that stand between fields, and a colon is a letter."""
    kinds = scan.byte_kinds(" ")
    kinds[[ord(":"), _OPEN, _CLOSE]] = LETTER, COLON, COLON
    return kinds


@kernel
def scan_events(
    block: Uint8s, size: int, kind_table: Uint8s, table: Lexicon, arrays: Scanned
) -> tuple[int, int, int, int, int, int, int, int]:
    """Like `spmf.scan.scan`. On a failure, the byte that it gives is the start of the word at fault."""
    text, kinds, lexicon, out = raw(block), raw(kind_table), raw(table), raw(arrays)
    limits = len(table.slots) - 1, len(table.keys) - 1, len(table.spelling)
    at = lines = rows = deferred = repeats = comments = comments_end = 0
    outcome = DONE
    while at < size and outcome == DONE:
        at = _skip_blanks(text, at, kinds)
        if np.int64(load_word(text, at)) & 0xFFFFFF == _BYTE_ORDER_MARK:
            at += 3
            continue
        comment = (text[at] == _HASH) | (text[at] == _PERCENT) | (text[at] == _AT)
        if not comment and kinds[text[at]] != LINE_END:
            outcome, at, rows, deferred, twice = _scan_line(text, at, kinds, lexicon, limits, out, rows, deferred)
            repeats += twice
        while outcome == DONE and kinds[text[at]] != LINE_END:  # a comment, or the total, which is not needed
            if text[at] == _OPEN and not comment:
                outcome = AFTER_END
            at += 1
        if outcome == DONE:
            at += 2 if text[at] == _RETURN and text[at + 1] == _NEWLINE else 1
            lines, comments, comments_end = lines + 1, comments + int(comment), at if comment else comments_end
    return outcome, at, lines, rows, deferred, repeats, comments, comments_end


@inlined
def _scan_line(
    text: Ints,
    at: int,
    kinds: Ints,
    lexicon: Lexicon,
    limits: tuple[int, int, int],
    out: Scanned,
    rows: int,
    deferred: int,
) -> tuple[int, int, int, int, int]:
    """Read up to the `-2`. Gives the outcome, the next byte, the rows and deferred utilities, and the repeats."""
    place = first = int(out.ends[rows - 1]) if rows else 0
    event, repeats = lexicon.counts[1] + 1, 0
    while True:
        at = end = _skip_blanks(text, at, kinds)
        while kinds[text[end]] == LETTER:
            end += 1
        lexicon.counts[1] = event
        if text[end] == _OPEN and end > at:
            code = scan.code_of(text, at, end - at, lexicon, limits)
            if code < 0:
                return scan.LEXICON_FULL, at, rows, deferred, repeats
            repeats += lexicon.last_rows[code] == event
            lexicon.last_rows[code], out.codes[place] = event, code
            end, deferred = _scan_utility(text, end + 1, kinds, out, place, deferred)
            if text[end] != _CLOSE:
                return BAD_ITEM, at, rows, deferred, repeats
            at, place = end + 1, place + 1
        elif end == at + 2 and text[at] == _MINUS and _ONE <= text[at + 1] <= _TWO:
            if place > first:
                out.ends[rows] = first = place
                rows, event = rows + 1, event + 1
            if text[at + 1] == _TWO:
                out.ends[rows] = place
                return DONE, end, rows + 1, deferred, repeats
            at = end
        elif kinds[text[end]] == FORBIDDEN:
            return scan.BAD_BYTE, end, rows, deferred, repeats
        else:
            return NO_END if kinds[text[at]] == LINE_END else BAD_ITEM, at, rows, deferred, repeats


@inlined
def _scan_utility(text: Ints, start: int, kinds: Ints, out: Scanned, place: int, deferred: int) -> tuple[int, int]:
    """Read one utility. Gives the byte after it, and how many are deferred by now."""
    first = at = start + int(text[start] == _MINUS)
    value = 0
    while _ZERO <= text[at] <= _NINE and at < first + _MOST_DIGITS:
        at, value = at + 1, 10 * value + (text[at] - _ZERO)
    if at > first and kinds[text[at]] != LETTER:
        out.utilities[place] = -value if first > start else value
        return at, deferred
    out.utilities[place], out.deferred[deferred] = start, place
    while kinds[text[at]] == LETTER:
        at += 1
    return at, deferred + 1


@inlined
def _skip_blanks(text: Ints, at: int, kinds: Ints) -> int:
    while SPACE <= kinds[text[at]] <= GAP:
        at += 1
    return at
