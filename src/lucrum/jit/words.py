"""Text many bytes at a time. The first byte of a word is its lowest, as on every machine that Numba supports."""

from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba.core import types

from lucrum.jit.intrinsics import element_address, instruction

WORD = 8
WINDOW = 64
NOUGHT = cast(int, np.int64(0))
"""A 0 that Numba types as int64. Given a literal 0, it would compile each helper a second time."""


def _word_address(context: Any, builder: Any, kind: Any, text: Any, at: Any) -> Any:
    address = element_address(context, builder, kind, text, at, at.type(WORD))
    return builder.bitcast(address, ir.IntType(64).as_pointer())


@instruction
def load_word(_typing: Any, text: Any, at: Any) -> Any:
    """`text[at:at + 8]` as one unsigned number."""

    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return builder.load(_word_address(context, builder, text, *values), align=1)

    return types.uint64(text, types.int64), emit


@instruction
def store_word(_typing: Any, text: Any, at: Any, word: Any) -> Any:
    """Set `text[at:at + 8]` from one number."""

    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> None:
        builder.store(values[2], _word_address(context, builder, text, *values[:2]), align=1)

    return types.void(text, types.int64, types.uint64), emit


@instruction
def find_nondigits(_typing: Any, text: Any, at: Any) -> Any:
    """A bit for each of `text[at:at + 64]`, set unless that byte is a digit."""

    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        lanes = ir.VectorType(ir.IntType(8), WINDOW)
        address = element_address(context, builder, text, values[0], values[1], values[1].type(WINDOW))
        window = builder.load(builder.bitcast(address, lanes.as_pointer()), align=1)
        digits = builder.sub(window, lanes([ord("0")] * WINDOW))
        return builder.bitcast(builder.icmp_unsigned(">", digits, lanes([9] * WINDOW)), ir.IntType(WINDOW))

    return types.uint64(text, types.int64), emit
