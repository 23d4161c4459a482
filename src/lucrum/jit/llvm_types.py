"""The types that instructions add to Numba's, and the helpers of their code generators. Only the compiler loads it."""

import operator
from typing import Any

import numba
from llvmlite import ir as ir
from numba import extending
from numba import types as types
from numba.core import cgutils as cgutils

from lucrum.jit.lanes import LANES

int64 = types.int64
WORD, INDEX = ir.IntType(64), ir.IntType(32)
VECTOR = ir.VectorType(WORD, LANES)


class _Lanes(types.Type):  # type: ignore[misc]
    pass


class _CheckedPointer(types.Type):  # type: ignore[misc]
    """A pointer that knows its length. Unlike an array it refuses a negative index, which a bare one would follow."""

    def __init__(self, dtype: Any) -> None:
        super().__init__(f"checked {dtype}*")
        self.dtype = dtype


lanes = _Lanes("Lanes")
extending.register_model(_Lanes)(lambda manager, kind: extending.models.PrimitiveModel(manager, kind, VECTOR))
extending.register_model(_CheckedPointer)(
    lambda manager, kind: extending.models.StructModel(
        manager, kind, [("data", types.CPointer(kind.dtype)), ("nitems", types.int64)]
    )
)


def call(builder: Any, name: str, result: Any, values: Any) -> Any:
    """Emit a call of one of LLVM's intrinsics."""
    shape = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, shape, f"llvm.{name}"), values)


def element_address(context: Any, builder: Any, kind: Any, array: Any, index: Any, span: int = 0) -> Any:
    """Emit the address of `array[index]`. With bounds checks on, `span` elements from there must exist."""
    if isinstance(kind, types.CPointer):
        return builder.gep(array, [index])
    fields = cgutils.create_struct_proxy(kind)(context, builder, array)
    if span and numba.config.BOUNDSCHECK:
        for place in (index, builder.add(index, WORD(span - 1))):
            cgutils.do_boundscheck(context, builder, place, fields.nitems)
    return builder.gep(fields.data, [index])


def pointer_type(kind: Any) -> Any:
    """What `raw` makes of a type."""
    if isinstance(kind, types.BaseNamedTuple):
        return types.BaseTuple.from_types([pointer_type(member) for member in kind], kind.instance_class)
    if isinstance(kind, types.Array) and isinstance(kind.dtype, types.Integer):
        return (_CheckedPointer if numba.config.BOUNDSCHECK else types.CPointer)(kind.dtype)
    return kind


def pointer_value(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    """Emit what `raw` makes of a value."""
    if pointer_type(kind) == kind:
        return value
    if isinstance(kind, types.BaseNamedTuple):
        members = zip(kind, cgutils.unpack_tuple(builder, value), strict=True)
        return context.make_tuple(
            builder, pointer_type(kind), [pointer_value(context, builder, *one) for one in members]
        )
    array = context.make_array(kind)(context, builder, value)
    return cgutils.pack_struct(builder, [array.data, array.nitems]) if numba.config.BOUNDSCHECK else array.data


@extending.intrinsic  # type: ignore[untyped-decorator]
def _checked_element(_typing: Any, pointer: Any, index: Any) -> Any:
    return types.CPointer(pointer.dtype)(pointer, types.int64), lambda context, builder, _, values: element_address(
        context, builder, pointer, values[0], values[1], span=1
    )


@extending.overload(operator.getitem, jit_options={"_nrt": False})
def _get(pointer, index):  # type: ignore[no-untyped-def]  # Numba wants the same parameters inside and out
    if isinstance(pointer, _CheckedPointer) and isinstance(index, types.Integer):
        return lambda pointer, index: _checked_element(pointer, index)[0]
    return None


@extending.overload(operator.setitem, jit_options={"_nrt": False})
def _set(pointer, index, value):  # type: ignore[no-untyped-def]
    if isinstance(pointer, _CheckedPointer) and isinstance(index, types.Integer):
        return lambda pointer, index, value: operator.setitem(_checked_element(pointer, index), 0, value)
    return None
