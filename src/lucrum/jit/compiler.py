"""The child process that compiles kernels. It answers pickled requests until its input ends.

The first request names the modules and the targets, and is answered with the kernels to compile and their weights.
Each later one names a kernel, and is answered with its objects. A failure is answered with its traceback.
"""

import pickle
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import Any

import llvmlite.binding as llvm
import numba
from numba import extending

from lucrum.jit.calling import target_machine
from lucrum.jit.decorators import ROLES
from lucrum.jit.llvm_types import WORD, cgutils, ir, types
from lucrum.jit.signatures import Array, Group, Kind, Signature, Variant
from lucrum.jit.store import Target, find_object, helpers_of, object_name

# Without Numba's runtime nothing is allocated and no reference is counted, so the code needs nothing from Numba.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cpython_wrapper": True, "no_rewrites": True}
_SCALARS = {int: types.int64, float: types.float64, bool: types.boolean}


def serve() -> None:
    requests, answers, sys.stdout = sys.stdin.buffer, sys.stdout.buffer, sys.stderr

    def answer(work: Callable[[], object]) -> None:
        try:
            outcome = work()
        except Exception:
            outcome = traceback.format_exc()
        pickle.dump(outcome, answers)
        answers.flush()

    modules, targets, only_missing = pickle.load(requests)
    kernels: dict[str, Callable[..., Any]] = {}

    def prepare() -> dict[str, int]:
        for module in modules:
            import_module(module)
        for function, role in ROLES.items():
            if role == "instruction":
                _register_instruction(function)
            elif role != "kernel":
                extending.register_jitable(forceinline=role == "inlined", no_cfunc_wrapper=True, **_OPTIONS)(function)
            elif not only_missing or _is_missing(function, targets[0]):
                kernels[Signature(function).name] = function
        return {name: _weight(function) for name, function in kernels.items()}

    answer(prepare)
    with suppress(EOFError):
        while True:
            answer(partial(_compile, kernels[pickle.load(requests)], targets))


def _is_missing(function: Callable[..., Any], target: Target) -> bool:
    signature = Signature(function)
    return not all(find_object(object_name(function, signature, variant, target)) for variant in signature.variants())


def _weight(function: Callable[..., Any]) -> int:
    """Roughly in proportion to the time that a kernel takes to compile."""
    code = sum(len(one.__code__.co_code) for one in helpers_of(function))
    return code * len(list(Signature(function).variants()))


def _register_instruction(define: Callable[..., Any]) -> None:
    def generate(context: Any, builder: Any, given: Any, values: Any) -> Any:
        signature, emit = define(*given.args)
        casts = zip(values, given.args, signature.args, strict=True)
        result = emit(context, builder, [context.cast(builder, *cast) for cast in casts])
        return context.get_dummy_value() if result is None else result

    def result_type(*arguments: Any) -> Any:
        return define(*arguments)[0].return_type

    result_type.__wrapped__ = define  # type: ignore[attr-defined]  # Numba asks for the names of the parameters
    extending.type_callable(define)(lambda _context: result_type)
    extending.lower_builtin(define, types.VarArg(types.Any))(generate)


def _compile(function: Callable[..., Any], targets: list[Target]) -> dict[str, bytes]:
    signature, objects = Signature(function), {}
    compiled = numba.njit(forceinline=True, no_cfunc_wrapper=True, **_OPTIONS)(function)
    for variant in signature.variants():
        entry = _entry(compiled, signature, variant)
        for target in targets:
            name = object_name(function, signature, variant, target)
            objects[name] = _machine_code(entry, name, target)
    return objects


def _entry(compiled: Any, signature: Signature, variant: Variant) -> Any:
    """A function that calls the kernel with the arguments in a block of words, and gives each result as a word."""
    parameters = _numba_type(signature.parameters, dict(zip(signature.choices, variant, strict=True)))
    results = [types.float64 if result is float else types.int64 for result in signature.results]
    returned = types.Tuple(results) if signature.returns_tuple else results[0] if results else types.none

    @extending.intrinsic  # type: ignore[untyped-decorator]
    def unpack(_typing: Any, words: Any) -> Any:
        def emit(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
            arrays, places = len(signature.arrays), range(1 + len(signature.arrays) + len(signature.leaves))
            offset, *block = (builder.load(builder.gep(values[0], [WORD(place)])) for place in places)
            pointers = [builder.add(address, offset) for address in block[:arrays]]
            spans = zip(pointers, block[arrays : 2 * arrays], strict=True)
            return _unpacked(context, builder, parameters, spans, iter(block[2 * arrays :]))

        return parameters(words), emit

    return numba.cfunc(returned(types.CPointer(types.int64)), **_OPTIONS)(lambda words: compiled(*unpack(words)))


def _numba_type(kind: Kind, chosen: dict[Array, Any]) -> Any:
    if isinstance(kind, Array):
        return types.Array(numba.from_dtype(chosen.get(kind, kind.dtypes[0])), 1, "C")
    if isinstance(kind, Group):
        return types.BaseTuple.from_types([_numba_type(member, chosen) for member in kind.members.values()], kind.type)
    return _SCALARS[kind]


def _unpacked(context: Any, builder: Any, kind: Any, spans: Iterator[Any], numbers: Iterator[Any]) -> Any:
    """Emit a value from the next numbers, and from the next arrays' data pointers and lengths."""
    if isinstance(kind, types.BaseTuple):
        return context.make_tuple(builder, kind, [_unpacked(context, builder, one, spans, numbers) for one in kind])
    if kind == types.float64:
        return builder.bitcast(next(numbers), ir.DoubleType())
    if not isinstance(kind, types.Array):
        return context.cast(builder, next(numbers), types.int64, kind)
    array, (pointer, length) = context.make_array(kind)(context, builder), next(spans)
    array.data = builder.load(builder.inttoptr(pointer, array.data.type.as_pointer()))
    array.nitems, array.itemsize = length, length.type(context.get_abi_sizeof(context.get_data_type(kind.dtype)))
    array.shape, array.strides = (cgutils.pack_array(builder, [value]) for value in (array.nitems, array.itemsize))
    return array._getvalue()


def _machine_code(entry: Any, name: str, target: Target) -> bytes:
    """An object file with one symbol: the entry, without the wrapper through which Numba would report to Python."""
    module, machine = llvm.parse_assembly(entry.inspect_llvm()), target_machine(target)
    module.triple = target.triple
    kept = module.get_function(entry.native_name.removeprefix("cfunc."))
    for value in (*module.functions, *module.global_variables):
        if not value.is_declaration:
            value.linkage = "internal"
    kept.name, kept.linkage = name, "external"
    tuning = llvm.create_pipeline_tuning_options(speed_level=3)
    tuning.loop_vectorization = True
    passes = llvm.create_pass_builder(machine, tuning)
    passes.getModulePassManager().run(module, passes)
    # Loading would abort the process on a symbol that only Numba has.
    if outside := [one.name for one in module.functions if one.name.startswith(("numba", "_numba", "NRT", "Py"))]:
        raise TypeError(f"{name} needs {outside[0]} from Numba's runtime")
    code: bytes = machine.emit_object(module)
    return code


if __name__ == "__main__":
    serve()
