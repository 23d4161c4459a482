"""The decorators that compile kernels, and the cache that keeps them for later processes.

Kernels run without Numba's runtime, so they cannot allocate and count no references: callers pass every array in.
"""

import hashlib
import os
import sys
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

_HERE = Path(__file__).parent
_PROCESS = os.urandom(6).hex()
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True, "no_rewrites": True}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL, and is cached on disk.

    It may call helpers from its own subpackage of lucrum and from this one: only those are part of the cache's key.
    """
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    folder = _cache_folder(function.__module__.split(".")[1])
    if folder is not None:
        # Numba reads this setting once, here. It is put back for the program's other users of Numba.
        theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
        try:
            compiled.enable_caching()
        finally:
            numba.config.CACHE_DIR = theirs
        # Numba numbers a kernel's files without a lock. Two processes compiling it for different types could take the
        # same number, and each would load the other's code from then on.
        compiled._cache._cache_file._data_name_pattern += f".{_PROCESS}"
    return cast(Function, compiled)


def helper(function: Function) -> Function:
    """Compile a function that only kernels call. Python cannot."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """Compile a helper into each of its callers: for the steps of a hot loop."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function))


@cache
def _cache_folder(subpackage: str) -> Path | None:
    """A writable folder for the kernels of one subpackage, or None to run uncached.

    Numba's own key misses edits to a callee in another file, and compile settings, so both go into the name.
    """
    digest = hashlib.sha256(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())
    for source in sorted(
        {_HERE.with_name("core") / "arrays.py", *_HERE.glob("*.py"), *_HERE.with_name(subpackage).rglob("*.py")}
    ):
        digest.update(source.read_bytes())
    home = Path(numba.config.CACHE_DIR or platformdirs.user_cache_dir("lucrum"))
    folder = home / f"{subpackage}-{digest.hexdigest()[:16]}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return None
    return folder


@cache
def _announce_compiling() -> None:
    cached = _cache_folder("search") is not None
    outlook = "later runs reuse the code" if cached else "set NUMBA_CACHE_DIR to a writable folder to do this only once"
    print(f"lucrum: compiling for this machine, which takes up to half a minute; {outlook}", file=sys.stderr)


class _CompileListener(event.Listener):  # type: ignore[misc]
    """Numba compiles one function at a time, and its callees within it."""

    depth = 0

    def on_start(self, started: Any) -> None:
        self.depth += 1
        if started.data["dispatcher"].py_func.__module__.startswith("lucrum."):
            _announce_compiling()

    def on_end(self, _ended: Any) -> None:
        self.depth -= 1


_listener = _CompileListener()
event.register("numba:compile", _listener)


def is_compiling() -> bool:
    return _listener.depth > 0
