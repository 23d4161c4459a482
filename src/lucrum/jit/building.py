"""Having child processes compile the kernels that are missing, on all cores."""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from queue import SimpleQueue
from typing import IO, Any, cast

from lucrum.jit.decorators import ROLES
from lucrum.jit.store import Target, cache_folder, find_object, save_object
from lucrum.machine import all_cores

Objects = dict[str, bytes]
"""Machine code by `object_name`."""

_PACKAGE = Path(__file__).parents[1]
_MOST_CHILDREN = 8  # each takes 300 MB, and the largest kernel sets the time in any case
_unsaved: Objects = {}  # where the cache cannot be written


class CompileError(RuntimeError):
    """A fault in a kernel's source, or in the installation."""


def build_missing(function: Callable[..., Any], name: str, target: Target) -> bytes:
    """Compile what the package and the cache lack of the kernels imported so far, and give the object of this name.

    That is about what the job needs, in all widths. The kernels of the other verbs would double the first wait.
    """
    with _locked(cache_folder()):
        if not _unsaved.get(name) and not find_object(name):  # another process may have made it meanwhile
            fill_cache({kernel.__module__ for kernel, role in ROLES.copy().items() if role == "kernel"}, target)
    if code := _unsaved.get(name) or find_object(name):
        return code
    raise CompileError(f"the source of {function.__name__} changed after it was imported; start Python again")


def fill_cache(modules: Iterable[str], target: Target) -> None:
    """Compile the missing kernels of these modules."""
    folder = cache_folder()
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    is_kept = folder.is_dir() and os.access(folder, os.W_OK)
    outlook = "later runs reuse the code" if is_kept else "set NUMBA_CACHE_DIR to a writable folder to keep the code"
    for objects in compile_kernels(modules, [target], f"lucrum: compiling for this machine; {outlook}"):
        for name, code in objects.items():
            try:
                save_object(folder, name, code)
            except OSError:
                _unsaved[name] = code


def compile_kernels(
    modules: Iterable[str], targets: Sequence[Target], heading: str, only_missing: bool = True
) -> Iterator[Objects]:
    """The objects of each kernel of these modules, as it is done."""
    request = sorted(modules), targets, only_missing
    with ExitStack() as cleanup:
        count = min(all_cores(), _MOST_CHILDREN)
        pool = cleanup.enter_context(ThreadPoolExecutor(count))
        show = cleanup.enter_context(_progress_line(heading))
        children = [cleanup.enter_context(_child(targets[0].checked)) for _ in range(count)]
        [weights, *_] = pool.map(lambda child: _ask(child, request), children)
        idle: SimpleQueue[subprocess.Popen[bytes]] = SimpleQueue()
        for child in children:
            idle.put(child)

        def compile_one(kernel: str) -> Objects:
            child = idle.get()
            try:
                objects: Objects = _ask(child, kernel)
                return objects
            finally:
                idle.put(child)

        heaviest_first = sorted(weights, key=weights.get, reverse=True)
        running, done = {pool.submit(compile_one, kernel): kernel for kernel in heaviest_first}, 0
        for future in as_completed(running):
            yield future.result()
            done += weights[running[future]]
            show(done / sum(weights.values()))


def kernel_modules() -> Iterator[str]:
    """All modules of the package that have a kernel."""
    for path in _PACKAGE.rglob("*.py"):
        if b"\n@kernel" in path.read_bytes():
            yield ".".join(path.relative_to(_PACKAGE.parent).with_suffix("").parts)


@contextmanager
def _child(checked: bool) -> Iterator[subprocess.Popen[bytes]]:
    """A compiler that imports what this process does. It ends with its input, so it cannot outlive this process."""
    # Numba would optimise each helper for this processor. `compiler` does it once, for the whole kernel and its target.
    settings = os.environ | {"NUMBA_OPT": "0", "NUMBA_BOUNDSCHECK": str(int(checked)), "NUMBA_DISABLE_JIT": "0"}
    settings["PYTHONPATH"] = os.pathsep.join([str(_PACKAGE.parent), *map(str, filter(None, sys.path))])
    command = [sys.executable, "-P", "-m", "lucrum.jit.compiler"]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=settings) as child:
        try:
            yield child
        finally:
            child.kill()
            with suppress(OSError):  # a request may be left in its buffer
                cast(IO[bytes], child.stdin).close()


def _ask(child: subprocess.Popen[bytes], request: object) -> Any:
    requests, answers = cast(IO[bytes], child.stdin), cast(IO[bytes], child.stdout)
    try:
        pickle.dump(request, requests)
        requests.flush()
        answer = pickle.load(answers)
    except (OSError, EOFError, pickle.UnpicklingError):
        raise CompileError(f"the compiler ended with status {child.wait()}") from None
    if isinstance(answer, str):
        raise CompileError(answer)
    return answer


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Make other processes wait, to use what this one compiles. Without a lock the work is only done twice."""
    with ExitStack() as cleanup:
        if sys.platform != "win32":
            import fcntl

            with suppress(OSError):
                folder.mkdir(parents=True, exist_ok=True)
                fcntl.flock(cleanup.enter_context((folder / "lock").open("ab")), fcntl.LOCK_EX)
        yield


@contextmanager
def _progress_line(heading: str) -> Iterator[Callable[[float], None]]:
    """A function to tell the share done. A terminal's line counts up and is then erased; a log gets the heading."""
    on_terminal = sys.stderr is not None and sys.stderr.isatty()

    def write(text: str) -> None:
        if sys.stderr is not None:
            with suppress(OSError):
                print(text, end="", file=sys.stderr, flush=True)

    write(f"{heading}: 0%" if on_terminal else f"{heading}\n")
    try:
        yield lambda share: write(f"\r{heading}: {share:.0%}" * on_terminal)
    finally:
        write("\r\x1b[K" * on_terminal)
