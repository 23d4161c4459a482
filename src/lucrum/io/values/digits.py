"""The kernel that reads plain decimal text, for SPMF lines and tables alike, by the rules of `core.amounts`."""

import numpy as np

from lucrum.core.amounts import KEPT_DIGITS, NOISY_DIGITS, RESIDUE_DECIMALS, SAFE_DECIMALS, TENTHS, is_residue
from lucrum.core.arrays import MAX_TOTAL, Bools, Int8s, Int32s, Int64s, Uint8s
from lucrum.jit.decorators import helper, inlined, kernel
from lucrum.jit.intrinsics import raw

# What became of a number. A shortened one had more digits than 64 bits hold; a tiny one may be residue.
READ, SHORTENED, TINY, NOT_A_NUMBER, TOO_LARGE = range(5)

_HELD_DIGITS = 18  # any so many fit in 64 bits
_MOST_PLACES = 100  # fits a byte with a file's own scale added; a number so small rounds to 0 in any case
_PLUS, _MINUS, _ZERO, _NINE, _SMALL_E, _LARGE_E = b"+-09eE"


def read_digits(block: Uint8s, ends: Bools, point: int, wanted: Int32s, values: Int64s, places: Int8s) -> Uint8s:
    """At each wanted place, turn the number's start in `values` into its digits, and set its decimal `places`.

    `ends` says which bytes may follow a number, and the block ends with one. Gives what became of each number. One
    that is not read keeps its start.
    """
    states = np.empty(len(wanted), np.uint8)
    _read_digits(block, ends, point, wanted, values, places, states)
    if len(tiny := wanted[states == TINY]):
        sizes = np.abs(values) * TENTHS.take(places)
        sizes[wanted[states >= NOT_A_NUMBER]] = 0
        residue = tiny[is_residue(sizes)[tiny]]
        values[residue] = places[residue] = 0
    return states


@kernel
def _read_digits(
    block: Uint8s, ends: Bools, point: int, wanted: Int32s, values: Int64s, places: Int8s, states: Uint8s
) -> None:
    """A number that is read is `values * 10 ** -places`, with the fewest places and at most `MAX_TOTAL` + 1 units."""
    text = raw(block)
    for index in range(len(wanted)):
        place = wanted[index]
        sign, start = _sign(text, values[place])
        end, digits, count, significant, decimals = _mantissa(text, start, point)
        at, exponent = _exponent(text, end)
        if count < 0 or not ends[text[at]]:
            states[index] = NOT_A_NUMBER
            continue
        power = exponent - max(decimals, 0)
        whole, noisy = count + power, decimals >= 0 and significant >= NOISY_DIGITS
        # Only what a float would print is taken for residue: 0.00000000001 or 1e-11, and not 10e-12.
        state = TINY if whole <= -RESIDUE_DECIMALS and (decimals >= 0 or count == 1) else READ
        if noisy or count > _HELD_DIGITS:
            kept = min(significant, max(KEPT_DIGITS, whole + SAFE_DECIMALS)) if noisy else significant
            digits, held = _rounded(text, start, point, kept, significant)
            power, state = whole - held, SHORTENED if held < kept else state
        while power < 0 and digits % 10 == 0 and digits:
            digits, power = digits // 10, power + 1
        while power > 0 and 0 < digits <= MAX_TOTAL // 10:
            digits, power = 10 * digits, power - 1
        states[index] = TOO_LARGE if power > 0 and digits else state
        if power <= 0 or not digits:
            values[place], places[place] = sign * digits, min(-power, _MOST_PLACES) if digits else 0


@inlined
def _sign(text: Uint8s, at: int) -> tuple[int, int]:
    return -1 if text[at] == _MINUS else 1, at + 1 if text[at] == _MINUS or text[at] == _PLUS else at


@inlined
def _mantissa(text: Uint8s, at: int, point: int) -> tuple[int, int, int, int, int]:
    """Read digits with at most one point among them.

    Gives the byte after them; the first 18 as a number; how many there are past leading zeros (-1 if there is no digit
    at all), and how many without trailing zeros; and how many follow the point (-1 if there is none).
    """
    digits = count = significant = 0
    decimals, any_digit = -1, False
    while _ZERO <= text[at] <= _NINE or (decimals < 0 and text[at] == point):
        decimals += decimals >= 0 or text[at] == point
        if text[at] != point:
            digit, any_digit = text[at] - _ZERO, True
            count += count > 0 or digit > 0
            significant = count if digit else significant
            digits = 10 * digits + digit if count <= _HELD_DIGITS else digits
        at += 1
    return at, digits, count if any_digit else -1, significant, decimals


@helper
def _rounded(text: Uint8s, at: int, point: int, kept: int, significant: int) -> tuple[int, int]:
    """The first `kept` significant digits, or as many as 64 bits hold, rounded half to even; and how many those are."""
    digits = held = 0
    while held < significant:
        if text[at] != point:
            digit = text[at] - _ZERO
            if held == kept or digits > (MAX_TOTAL - digit) // 10:
                return digits + (digit > 5 or (digit == 5 and (held + 1 < significant or digits % 2 == 1))), held
            digits = 10 * digits + digit
            held += digits > 0
        at += 1
    return digits, held


@inlined
def _exponent(text: Uint8s, end: int) -> tuple[int, int]:
    """The byte after the exponent that stands at `end`, and its value; or `end` and 0 if there is none."""
    at, sign, value = end, 1, 0
    if text[end] == _SMALL_E or text[end] == _LARGE_E:
        sign, after = _sign(text, end + 1)
        while _ZERO <= text[after] <= _NINE:
            after, value = after + 1, min(10 * value + (text[after] - _ZERO), 2**40)
            at = after
    return at, sign * value
