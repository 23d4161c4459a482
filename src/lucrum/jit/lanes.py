"""Four 64-bit integers as one value, for the loops over dense rows.

Those loops run a few times each, too few for the loop vectoriser's checks and remainders to pay. LLVM turns these
operations into whichever vector instructions the machine has.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import models, register_model

from lucrum.jit.intrinsics import element_address, instruction

LANES = 4
_WORD, _INDEX = ir.IntType(64), ir.IntType(32)
_VECTOR = ir.VectorType(_WORD, LANES)


class _LanesType(types.Type):  # type: ignore[misc]
    pass


_lanes = _LanesType("Lanes")


class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


register_model(_LanesType)(_LanesModel)


def _address(context: Any, builder: Any, kind: Any, array: Any, index: Any) -> Any:
    return builder.bitcast(element_address(context, builder, kind, array, index, _WORD(LANES)), _VECTOR.as_pointer())


def _repeat(builder: Any, word: Any) -> Any:
    first = builder.insert_element(_VECTOR(ir.Undefined), word, _INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, LANES)([0] * LANES))


def _call(builder: Any, name: str, result: Any, values: Any) -> Any:
    shape = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, shape, f"llvm.{name}.v{LANES}i64"), values)


@instruction
def load(_typing: Any, array: Any, index: Any) -> Any:
    return _lanes(array, types.int64), lambda context, builder, _signature, values: builder.load(
        _address(context, builder, array, *values), align=8
    )


@instruction
def store(_typing: Any, array: Any, index: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, array, *values[:2]), align=8)

    return types.void(array, types.int64, _lanes), emit


@instruction
def repeat(_typing: Any, word: Any) -> Any:
    return _lanes(types.int64), lambda _context, builder, _signature, values: _repeat(builder, values[0])


@instruction
def where(_typing: Any, bits: Any, lanes: Any) -> Any:
    """The lanes whose bit is set among the lowest of `bits`, and 0 in the others."""

    def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        own = _VECTOR([1 << lane for lane in range(LANES)])
        chosen = builder.icmp_signed("==", builder.and_(_repeat(builder, values[0]), own), own)
        return builder.select(chosen, values[1], _VECTOR(None))

    return _lanes(types.int64, _lanes), emit


def _between_lanes(emit: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    def define(_typing: Any, left: Any, right: Any) -> Any:
        return _lanes(_lanes, _lanes), lambda _context, builder, _signature, values: emit(builder, values)

    return instruction(define)


def _across_lanes(name: str) -> Callable[..., Any]:
    def define(_typing: Any, lanes: Any) -> Any:
        return types.int64(_lanes), lambda _context, builder, _signature, values: _call(builder, name, _WORD, values)

    return instruction(define)


add = _between_lanes(lambda builder, values: builder.add(*values))
larger = _between_lanes(lambda builder, values: _call(builder, "smax", _VECTOR, values))
total = _across_lanes("vector.reduce.add")
largest = _across_lanes("vector.reduce.smax")
