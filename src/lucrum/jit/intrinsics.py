"""Single machine instructions that Numba has no name for."""

from importlib import import_module
from typing import Any

from lucrum.jit.decorators import instruction


class _LazyLlvmTypes:
    """Instructions are defined wherever kernels are imported, but only the compiler may load Numba."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # asked by tools that inspect modules
            raise AttributeError(name)
        return getattr(import_module("lucrum.jit.llvm_types"), name)


ll: Any = _LazyLlvmTypes()


@instruction
def widen(value: Any) -> Any:
    """A narrow or unsigned integer as int64. Numba would make a float of a variable that holds both kinds."""
    return ll.int64(ll.int64), lambda _context, _builder, values: values[0]


@instruction
def count_bits(word: Any) -> Any:
    """How many of 64 bits are set."""
    return ll.int64(ll.int64), lambda _context, builder, values: builder.ctpop(values[0])


@instruction
def lowest_bit(word: Any) -> Any:
    """The place of the lowest set bit; 64 if there is none."""
    return ll.int64(ll.int64), lambda _context, builder, values: builder.cttz(values[0], ll.cgutils.false_bit)


@instruction
def bit_length(word: Any) -> Any:
    """One more than the place of the highest set bit; 0 if there is none."""
    return ll.int64(ll.int64), lambda _context, builder, values: builder.sub(
        ll.WORD(64), builder.ctlz(values[0], ll.cgutils.false_bit)
    )


@instruction
def prefetch(array: Any, index: Any) -> Any:
    """Start loading `array[index]` into the processor's cache. An index out of range is harmless."""

    def emit(context: Any, builder: Any, values: Any) -> None:
        address = builder.bitcast(ll.element_address(context, builder, array, *values), ll.cgutils.voidptr_t)
        to_read, keep_close, as_data = ll.INDEX(0), ll.INDEX(3), ll.INDEX(1)
        ll.call(builder, "prefetch.p0", ll.ir.VoidType(), [address, to_read, keep_close, as_data])

    return ll.types.void(array, ll.int64), emit


@instruction
def raw(arrays: Any) -> Any:
    """An integer array as a bare pointer, or a named tuple with all such arrays turned so. Only indexing is left.

    That spares the test for a negative index at each access, and passes one word to a helper in place of seven.
    With bounds checks on, the pointer keeps its length, and refuses an index that is past it or negative.
    """
    return ll.pointer_type(arrays)(arrays), lambda context, builder, values: ll.pointer_value(
        context, builder, arrays, values[0]
    )
