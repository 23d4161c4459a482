"""The decorators of compiled code. Kernels cannot allocate, so callers pass every array in."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Literal, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])

ROLES: dict[Callable[..., Any], Literal["kernel", "helper", "inlined", "instruction"]] = {}
"""Each decorated function of the modules that are imported."""


def kernel(function: Function) -> Function:
    """A function that Python calls. Its annotations declare its argument types, and it releases the GIL."""
    ROLES[function] = "kernel"
    loaded: Callable[[tuple[Any, ...]], Any] | None = None

    @wraps(function)
    def call(*arguments: Any) -> Any:
        nonlocal loaded
        if loaded is None:
            from lucrum.jit.calling import Kernel  # llvmlite is slow to import

            loaded = Kernel(function)
        return loaded(arguments)

    return cast(Function, call)


def helper(function: Function) -> Function:
    """A function that only compiled code calls."""
    ROLES[function] = "helper"
    return function


def inlined(function: Function) -> Function:
    """A helper that is compiled into each of its callers: for the steps of a hot loop."""
    ROLES[function] = "inlined"
    return function


def instruction(define: Callable[..., Any]) -> Callable[..., Any]:
    """A helper written in LLVM: `define` gets the argument types, and gives a signature and a code generator."""
    ROLES[define] = "instruction"
    return define
