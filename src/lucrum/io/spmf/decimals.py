"""The utilities that are not short integers: decimals, exponents and long numbers."""

from lucrum.core.arrays import Int8s, Int32s, Int64s, Uint8s
from lucrum.io.spmf.scan import LETTER
from lucrum.io.values import digits

READ, TOO_LARGE = digits.READ, digits.TOO_LARGE


def read_numbers(
    block: Uint8s, kinds: Uint8s, point: int, deferred: Int32s, values: Int64s, places: Int8s
) -> tuple[int, int]:
    """As `read_digits`. Gives how it ended and, on a failure, where that number starts."""
    states = digits.read_digits(block, kinds != LETTER, point, deferred, values, places)
    first = (states >= digits.NOT_A_NUMBER).argmax()
    return (READ, 0) if states[first] < digits.NOT_A_NUMBER else (int(states[first]), int(values[deferred[first]]))
