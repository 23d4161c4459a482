"""Four 64-bit integers as one value, for the loops over dense rows.

Those loops run a few times each, too few for the loop vectoriser's checks and remainders to pay. LLVM turns these
operations into whichever vector instructions the machine has.
"""

from typing import Any

from lucrum.jit.decorators import instruction
from lucrum.jit.intrinsics import ll

LANES = 4


def _address(context: Any, builder: Any, kind: Any, array: Any, index: Any) -> Any:
    return builder.bitcast(ll.element_address(context, builder, kind, array, index, LANES), ll.VECTOR.as_pointer())


def _repeat(builder: Any, word: Any) -> Any:
    first = builder.insert_element(ll.VECTOR(ll.ir.Undefined), word, ll.INDEX(0))
    return builder.shuffle_vector(first, first, ll.ir.VectorType(ll.INDEX, LANES)([0] * LANES))


def _intrinsic(name: str, result: Any) -> Any:
    return lambda _context, builder, values: ll.call(builder, f"{name}.v{LANES}i64", result, values)


@instruction
def load(array: Any, index: Any) -> Any:
    return ll.lanes(array, ll.int64), lambda context, builder, values: builder.load(
        _address(context, builder, array, *values), align=8
    )


@instruction
def store(array: Any, index: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, array, *values[:2]), align=8)

    return ll.types.void(array, ll.int64, ll.lanes), emit


@instruction
def repeat(word: Any) -> Any:
    return ll.lanes(ll.int64), lambda _context, builder, values: _repeat(builder, values[0])


@instruction
def lanes_of(first: Any, second: Any, third: Any, fourth: Any) -> Any:
    def emit(_context: Any, builder: Any, values: Any) -> Any:
        lanes = ll.VECTOR(ll.ir.Undefined)
        for lane, word in enumerate(values):
            lanes = builder.insert_element(lanes, word, ll.INDEX(lane))
        return lanes

    return ll.lanes(*[ll.int64] * LANES), emit


@instruction
def where(bits: Any, lanes: Any) -> Any:
    """The lanes whose bit is set among the lowest of `bits`, and 0 in the others."""

    def emit(_context: Any, builder: Any, values: Any) -> Any:
        own = ll.VECTOR([1 << lane for lane in range(LANES)])
        chosen = builder.icmp_signed("==", builder.and_(_repeat(builder, values[0]), own), own)
        return builder.select(chosen, values[1], ll.VECTOR(None))

    return ll.lanes(ll.int64, ll.lanes), emit


@instruction
def add(left: Any, right: Any) -> Any:
    return ll.lanes(ll.lanes, ll.lanes), lambda _context, builder, values: builder.add(*values)


@instruction
def larger(left: Any, right: Any) -> Any:
    return ll.lanes(ll.lanes, ll.lanes), _intrinsic("smax", ll.VECTOR)


@instruction
def smaller(left: Any, right: Any) -> Any:
    return ll.lanes(ll.lanes, ll.lanes), _intrinsic("smin", ll.VECTOR)


@instruction
def total(lanes: Any) -> Any:
    return ll.int64(ll.lanes), _intrinsic("vector.reduce.add", ll.WORD)


@instruction
def largest(lanes: Any) -> Any:
    return ll.int64(ll.lanes), _intrinsic("vector.reduce.smax", ll.WORD)


@instruction
def minus_one_if_above(left: Any, right: Any) -> Any:
    """-1 in the lanes where `left` is the greater, and 0 in the others."""
    return ll.lanes(ll.lanes, ll.lanes), lambda _context, builder, values: builder.sext(
        builder.icmp_signed(">", *values), ll.VECTOR
    )
