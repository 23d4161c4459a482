"""Where a kernel's machine code is kept: in the package if a wheel brought it, or else in the user's cache.

A file is named for all that its code depends on, and starts with the SHA-256 of the rest. So it is never stale, and a
damaged one counts as missing.
"""

import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from lucrum.jit.decorators import ROLES
from lucrum.jit.signatures import Signature, Variant

SHIPPED = Path(__file__).with_name("shipped")
_CHECKSUM_BYTES = 32
_OWN_SOURCES = str(SHIPPED.parent)
_CONSTANTS = (int, float, bytes, tuple, np.generic)


class Target(NamedTuple):
    """What code is compiled for."""

    triple: str  # the architecture and the system, as LLVM names them
    cpu: str
    checked: bool  # every index is checked


def object_name(function: Callable[..., Any], signature: Signature, variant: Variant, target: Target) -> str:
    """The file name of one variant of a kernel, which is also the name of its symbol."""
    facts = [*sorted(_dependencies(function)), *target, signature.parameters, *variant]
    return f"{function.__name__.strip('_')}_{hashlib.sha256(repr(facts).encode()).hexdigest()[:24]}"


@cache
def cache_folder() -> Path:
    from platformdirs import user_cache_path  # a wheel never needs it

    chosen = os.environ.get("NUMBA_CACHE_DIR")
    return (Path(chosen, "lucrum") if chosen else user_cache_path("lucrum")) / "kernels"


def find_object(name: str) -> bytes | None:
    return _read(SHIPPED / name) or _read(cache_folder() / name)


def save_object(folder: Path, name: str, code: bytes) -> None:
    """Another process may write the same file at the same time, with the same effect."""
    partial = folder / f"{name}.{os.urandom(6).hex()}.part"
    try:
        partial.write_bytes(hashlib.sha256(code).digest() + code)
        partial.replace(folder / name)
    finally:
        partial.unlink(missing_ok=True)


def _read(path: Path) -> bytes | None:
    with suppress(OSError):
        stored = path.read_bytes()
        if hashlib.sha256(stored[_CHECKSUM_BYTES:]).digest() == stored[:_CHECKSUM_BYTES]:
            return stored[_CHECKSUM_BYTES:]
    return None


def helpers_of(function: Callable[..., Any]) -> list[Callable[..., Any]]:
    """A kernel and all that it calls."""
    reached = [function]
    for caller in reached:
        called = (value for _, value in _globals_of(caller) if isinstance(value, FunctionType) and value in ROLES)
        reached += [callee for callee in dict.fromkeys(called) if callee not in reached]
    return reached


def _dependencies(function: Callable[..., Any]) -> set[str]:
    """The sources of this package, of the kernel and of its helpers, and the constants and tuples that they use."""
    return {_digest(_OWN_SOURCES)}.union(*map(_facts_of, helpers_of(function)))


@cache
def _facts_of(function: Callable[..., Any]) -> set[str]:
    facts = {_digest(function.__code__.co_filename)}
    for name, value in _globals_of(function):
        if isinstance(value, _CONSTANTS):
            facts.add(f"{function.__name__} {name} {value!r}")
        elif isinstance(value, np.ndarray):
            facts.add(f"{function.__name__} {name} {value.dtype} {value.tolist()}")
        elif hasattr(value, "_fields"):
            facts.add(f"{function.__name__} {name} {value._fields} {value._field_defaults}")
    return facts


@cache
def _globals_of(function: Callable[..., Any]) -> list[tuple[str, Any]]:
    """The global names that a function uses, also as `module.name`, with their values."""
    if ROLES[function] == "instruction":  # these use only this package
        return []
    names, scope = set(_names_in(function.__code__)), function.__globals__
    modules = [scope[name] for name in names if isinstance(scope.get(name), ModuleType)]
    scopes = [scope, *(vars(module) for module in modules if module.__name__.startswith("lucrum."))]
    return [(name, scope[name]) for scope in scopes for name in names & scope.keys()]


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


@cache
def _digest(source: str) -> str:
    path = Path(source)
    files = sorted(path.glob("*.py")) if path.is_dir() else [path]
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
