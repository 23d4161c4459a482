"""Text many bytes at a time. The first byte of a word is its lowest, as on every machine that Numba supports."""

from typing import Any

from lucrum.jit.decorators import instruction
from lucrum.jit.intrinsics import ll

WORD = 8
WINDOW = 64


def _address(context: Any, builder: Any, kind: Any, values: Any, loaded: Any, span: int) -> Any:
    return builder.bitcast(ll.element_address(context, builder, kind, *values[:2], span), loaded.as_pointer())


@instruction
def load_word(text: Any, at: Any) -> Any:
    """`text[at:at + 8]` as one unsigned number."""
    return ll.types.uint64(text, ll.int64), lambda context, builder, values: builder.load(
        _address(context, builder, text, values, ll.WORD, WORD), align=1
    )


@instruction
def store_word(text: Any, at: Any, word: Any) -> Any:
    """Set `text[at:at + 8]` from one number."""

    def emit(context: Any, builder: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, text, values, ll.WORD, WORD), align=1)

    return ll.types.void(text, ll.int64, ll.types.uint64), emit


@instruction
def find_nondigits(text: Any, at: Any) -> Any:
    """A bit for each of `text[at:at + 64]`, set unless that byte is a digit."""

    def emit(context: Any, builder: Any, values: Any) -> Any:
        lanes = ll.ir.VectorType(ll.ir.IntType(8), WINDOW)
        window = builder.load(_address(context, builder, text, values, lanes, WINDOW), align=1)
        digits = builder.sub(window, lanes([ord("0")] * WINDOW))
        return builder.bitcast(builder.icmp_unsigned(">", digits, lanes([9] * WINDOW)), ll.ir.IntType(WINDOW))

    return ll.types.uint64(text, ll.int64), emit
