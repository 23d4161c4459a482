"""Loading a kernel's machine code into this process, and calling it."""

import ctypes
import os
import threading
from collections.abc import Callable
from functools import cache
from typing import Any

import llvmlite.binding as llvm

from lucrum.jit.signatures import Signature, Variant
from lucrum.jit.store import Target, find_object, object_name

# The level x86-64-v3 of the System V ABI, in LLVM's words. LLVM reports AVX only if the system supports it too.
_AVX2_LEVEL = "cx16 sahf popcnt sse3 sse4.1 sse4.2 ssse3 avx avx2 bmi bmi2 f16c fma lzcnt movbe xsave"
# Numba's convention: the status, from where to put the results, where to put an exception, and the arguments.
_ENTRY = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_char_p)
_RETURNED, _RETURNED_NONE = 0, -2

_lock = threading.Lock()


class Kernel:
    """Calls the variant of a kernel that fits the arguments, and loads it first if need be."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function, self._signature = function, Signature(function)
        self._entries: dict[Variant, Callable[..., int]] = {}
        self._results = ctypes.c_int64 * (len(self._signature.results) + 1)

    def __call__(self, arguments: tuple[Any, ...]) -> Any:
        signature, results = self._signature, self._results()
        variant, words = signature.pack(arguments)
        entry = self._entries.get(variant) or self._load(variant)
        # A kernel has results or an exception, never both, so they share their room.
        if entry(results, results, words) not in (_RETURNED, _RETURNED_NONE):
            raise IndexError(f"{signature.name} went outside an array")
        values = signature.result_words.unpack_from(results)
        return values if signature.returns_tuple else values[0] if values else None

    def _load(self, variant: Variant) -> Callable[..., int]:
        with _lock:
            if variant not in self._entries:
                name = object_name(self._function, self._signature, variant, host_target())
                if (code := find_object(name)) is None:
                    from lucrum.jit.building import build_missing

                    code = build_missing(self._function, name, host_target())
                engine = _engine()
                engine.add_object_file(llvm.ObjectFileRef.from_data(code))
                engine.finalize_object()
                self._entries[variant] = _ENTRY(engine.get_function_address(name))
        return self._entries[variant]


def shipped_targets() -> list[Target]:
    """The targets of a wheel for this platform, the baseline first."""
    architecture, _vendor, system = llvm.get_process_triple().split("-", 2)
    triple = f"{architecture}-unknown-{system.rstrip('0123456789.')}"  # without the release of macOS
    cpus = ["x86-64", "x86-64-v3"] if architecture == "x86_64" else ["generic"]
    return [Target(triple, cpu, checked=False) for cpu in cpus]


@cache
def host_target() -> Target:
    """The best target that this processor can run. Numba's variables ask for the baseline, and for bounds checks."""
    baseline, *better = shipped_targets()
    has_avx2 = better and all(map(llvm.get_host_cpu_features().get, _AVX2_LEVEL.split()))
    chosen = better[0] if has_avx2 and os.environ.get("NUMBA_CPU_NAME") != "generic" else baseline
    return chosen._replace(checked=os.environ.get("NUMBA_BOUNDSCHECK") == "1")


def target_machine(target: Target) -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return llvm.Target.from_triple(target.triple).create_target_machine(cpu=target.cpu, opt=3, jit=True)


@cache
def _engine() -> Any:
    """It links the objects, and holds their code for as long as the process lives."""
    return llvm.create_mcjit_compiler(llvm.parse_assembly(""), target_machine(host_target()))
