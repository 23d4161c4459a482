"""Small kernels for the tests of compiling and calling."""

from typing import NamedTuple

from lucrum.core.arrays import Codes, Floats, Int64s
from lucrum.jit.decorators import inlined, kernel
from lucrum.jit.intrinsics import raw
from lucrum.jit.lanes import load, total

FACTOR = 2


class Pair(NamedTuple):
    left: Codes
    right: Codes
    scale: float


@inlined
def _scaled(value):
    return FACTOR * value


@kernel
def element(values: Int64s, index: int) -> int:
    return _scaled(raw(values)[index])


@kernel
def clear(values: Int64s, index: int) -> None:
    raw(values)[index] = 0


@kernel
def sum_four(values: Int64s, index: int) -> int:
    return total(load(raw(values), index))


@kernel
def dot(pair: Pair, negate: bool, products: Floats) -> tuple[float, int, bool]:
    result = 0.0
    for place in range(len(products)):
        products[place] = pair.scale * pair.left[place] * pair.right[place]
        result += products[place]
    return -result if negate else result, len(products), negate
