"""The kernel for utilities that are not short integers: decimals, exponents and long numbers."""

from lucrum.core.arrays import MAX_TOTAL, Int8s, Int32s, Int64s, Uint8s
from lucrum.io.spmf.scan import LETTER
from lucrum.jit.decorators import inlined, kernel
from lucrum.jit.intrinsics import raw
from lucrum.jit.words import NOUGHT

READ, NOT_A_NUMBER, TOO_LARGE = range(3)

_NOISY_DIGITS, _KEPT_DIGITS = 15, 12
_HELD_DIGITS = 18
_MOST_PLACES = 100  # fits a byte with a file's own scale added; a number so small rounds to 0 in any case
_PLUS, _MINUS, _ZERO, _NINE, _SMALL_E, _LARGE_E = b"+-09eE"


@kernel
def read_numbers(
    block: Uint8s, kind_table: Uint8s, point: int, deferred: Int32s, values: Int64s, places: Int8s
) -> tuple[int, int]:
    """At each deferred place, turn the number's start in `values` into its digits, and set its decimal `places`.

    Gives how it ended and, on a failure, where that number starts.
    """
    text, kinds = raw(block), raw(kind_table)
    for index in range(len(deferred)):
        place = deferred[index]
        start = values[place]
        sign, at = _sign(text, start)
        at, digits, tail, power, count, significant, whole = _digits(text, at, point)
        if count >= 0 and (text[at] == _SMALL_E or text[at] == _LARGE_E):
            at, exponent, readable = _exponent(text, at + 1)
            power, whole, count = power + exponent, False, count if readable else -1
        if count < 0 or kinds[text[at]] == LETTER:
            return NOT_A_NUMBER, start
        if significant >= _NOISY_DIGITS and not whole:
            dropped = min(count, _HELD_DIGITS) - _KEPT_DIGITS
            for _ in range(dropped - 1):
                digits //= 10
            digits, tail, power = (digits + 5) // 10, 0, power + dropped  # never a tie: a later digit is not 0
        while power < 0 and digits % 10 == 0 and digits:
            digits, power = digits // 10, power + 1
        while power > 0 and digits:
            if digits > (MAX_TOTAL - tail) // 10:
                return TOO_LARGE, start
            digits, tail, power = 10 * digits + tail, 0, power - 1
        values[place], places[place] = sign * digits, min(-power, _MOST_PLACES) if digits else 0
    return READ, 0


@inlined
def _sign(text: Uint8s, at: int) -> tuple[int, int]:
    return -1 if text[at] == _MINUS else 1, at + 1 if text[at] == _MINUS or text[at] == _PLUS else at


@inlined
def _digits(text: Uint8s, at: int, point: int) -> tuple[int, int, int, int, int, int, bool]:
    """Read digits with at most one point among them.

    Gives the byte after them; the first 18 as a number; the 19th; the power of ten of the 18; how many there are past
    leading zeros (-1 if there is no digit at all), and how many without trailing zeros; and whether there is no point.
    """
    digits = tail = power = count = significant = NOUGHT
    whole, any_digit = True, False
    while _ZERO <= text[at] <= _NINE or (whole and text[at] == point):
        if text[at] == point:
            whole = False
        else:
            digit, any_digit = text[at] - _ZERO, True
            count += count > 0 or digit > 0
            significant = count if digit else significant
            power += (count > _HELD_DIGITS) - (not whole)
            if count <= _HELD_DIGITS:
                digits = 10 * digits + digit
            elif count == _HELD_DIGITS + 1:
                tail = digit
        at += 1
    return at, digits, tail, power, count if any_digit else -1, significant, whole


@inlined
def _exponent(text: Uint8s, at: int) -> tuple[int, int, bool]:
    sign, start = _sign(text, at)
    at, value = start, 0
    while _ZERO <= text[at] <= _NINE:
        at, value = at + 1, min(10 * value + (text[at] - _ZERO), 2**40)
    return at, sign * value, at > start
