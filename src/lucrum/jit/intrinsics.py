"""Single machine instructions that Numba has no name for."""

from collections.abc import Callable
from typing import Any, cast

import numba
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic


def instruction(define: Callable[..., Any]) -> Callable[..., Any]:
    """Numba's `intrinsic`: `define` gets the argument types, and gives a signature and a code generator."""
    return cast(Callable[..., Any], intrinsic(define))


def element_address(context: Any, builder: Any, kind: Any, array: Any, index: Any, span: Any = None) -> Any:
    """Emit the address of `array[index]`. With bounds checks on, `span` elements from there must exist."""
    if isinstance(kind, types.CPointer):
        return builder.gep(array, [index])
    fields = context.make_array(kind)(context, builder, array)
    if span is not None and numba.config.BOUNDSCHECK:
        end = builder.add(fields.nitems, index.type(1))
        cgutils.do_boundscheck(context, builder, index, end)
        cgutils.do_boundscheck(context, builder, builder.add(index, span), end)
    return builder.gep(fields.data, [index])


@instruction
def count_bits(_typing: Any, word: Any) -> Any:
    """How many of 64 bits are set."""
    return types.int64(types.int64), lambda _context, builder, _signature, values: builder.ctpop(values[0])


@instruction
def lowest_bit(_typing: Any, word: Any) -> Any:
    """The place of the lowest set bit; 64 if there is none."""
    return types.int64(types.int64), lambda _context, builder, _signature, values: builder.cttz(
        values[0], cgutils.false_bit
    )


@instruction
def bit_length(_typing: Any, word: Any) -> Any:
    """One more than the place of the highest set bit; 0 if there is none."""
    return types.int64(types.int64), lambda _context, builder, _signature, values: builder.sub(
        values[0].type(64), builder.ctlz(values[0], cgutils.false_bit)
    )


@instruction
def prefetch(_typing: Any, array: Any, index: Any) -> Any:
    """Start loading `array[index]` into the processor's cache. An index out of range is harmless."""

    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> None:
        address = builder.bitcast(element_address(context, builder, array, *values), cgutils.voidptr_t)
        word = ir.IntType(32)
        shape = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
        function = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        builder.call(function, [address, word(0), word(3), word(1)])  # for reading, keep close, data

    return types.void(array, types.int64), emit


def _raw_type(kind: Any) -> Any:
    if isinstance(kind, types.BaseNamedTuple):
        return types.BaseTuple.from_types([_raw_type(member) for member in kind], kind.instance_class)
    plain = isinstance(kind, types.Array) and kind.ndim == 1 and kind.layout == "C"
    if plain and isinstance(kind.dtype, types.Integer) and not numba.config.BOUNDSCHECK:
        return types.CPointer(kind.dtype)
    return kind


def _raw_value(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if isinstance(kind, types.BaseNamedTuple):
        members = zip(kind, cgutils.unpack_tuple(builder, value), strict=True)
        return context.make_tuple(builder, _raw_type(kind), [_raw_value(context, builder, *pair) for pair in members])
    return value if _raw_type(kind) == kind else context.make_array(kind)(context, builder, value).data


@instruction
def raw(_typing: Any, arrays: Any) -> Any:
    """An integer array as a bare pointer, or a named tuple with all such arrays turned so. Only indexing is left.

    That spares the test for a negative index at each access, and passes one word to a helper in place of seven.
    With bounds checks on, arrays stay as they are.
    """
    return _raw_type(arrays)(arrays), lambda context, builder, _signature, values: _raw_value(
        context, builder, arrays, values[0]
    )


@instruction
def widen(_typing: Any, value: Any) -> Any:
    """A narrow or unsigned integer as int64. Numba would make a float of a variable that holds both kinds."""
    return types.int64(types.int64), lambda _context, _builder, _signature, values: values[0]
