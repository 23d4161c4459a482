"""Writing a file so that a failure or an interruption leaves what was there before."""

import errno
import gzip
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, cast

from lucrum.errors import OutputError

Destination = str | os.PathLike[str] | int
"""A path, or an open file descriptor."""

STANDARD_OUTPUT = 1


@contextmanager
def replacing(destination: Destination, keep: Iterable[Path] = ()) -> Iterator[BinaryIO]:
    """A stream to a temporary file that replaces `destination` once complete, gzipped if the name ends in .gz.

    A link is followed and stays a link. Pipes, devices and descriptors cannot be replaced, so they are written to.
    """
    check_destination(destination, keep)
    with _explained(destination), _opened(destination) as stream:
        if str(destination).lower().endswith(".gz"):
            with gzip.GzipFile("", "wb", compresslevel=1, fileobj=stream, mtime=0) as packed:
                yield cast(BinaryIO, packed)
        else:
            yield stream


def check_destination(destination: Destination, keep: Iterable[Path] = ()) -> None:
    """Refuse a path that cannot be written or is one of the files to keep. Nothing is created."""
    if isinstance(destination, int):
        return
    path = _expanded(destination)
    with _explained(destination):
        if path.is_dir() or os.fspath(destination).endswith(("/", os.sep)):
            raise OutputError(f"cannot write {destination}: it names a folder; add a file name")
        if path.is_file() and any(kept.exists() and path.samefile(kept) for kept in keep):
            raise OutputError(f"cannot write {destination}: it is an input; choose another name")
        if _descriptor(path) is not None or _is_device(path):
            return
        target = Path(os.path.realpath(path))
        if target.is_symlink():
            raise OSError(errno.ELOOP, os.strerror(errno.ELOOP))
        if not target.parent.is_dir():
            raise OutputError(f"cannot write {destination}: there is no folder {target.parent}")
        if not all(os.access(place, os.W_OK) for place in (target.parent, target) if place.exists()):
            raise OutputError(f"cannot write {destination}: it or its folder is read-only")


@contextmanager
def _explained(destination: Destination) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        name = "to standard output" if destination == STANDARD_OUTPUT else destination
        raise OutputError(f"cannot write {name}: {error.strerror or error}") from error


@contextmanager
def _opened(destination: Destination) -> Iterator[BinaryIO]:
    path = _expanded(destination)
    descriptor = destination if isinstance(destination, int) else _descriptor(path)
    if descriptor is not None:
        with _closing(os.fdopen(descriptor, "wb", closefd=False)) as stream:
            yield stream
    elif _is_device(path):
        with _closing(path.open("wb")) as stream:
            yield stream
    else:
        yield from _temporary(path.resolve())


def _temporary(target: Path) -> Iterator[BinaryIO]:
    partial = target.with_name(f".lucrum-{os.urandom(6).hex()}.part")
    try:
        with _closing(partial.open("xb")) as stream:
            with suppress(OSError):  # there is no earlier file, or the file system has no modes
                shutil.copymode(target, partial)
            yield stream
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def _closing(stream: BinaryIO) -> Iterator[BinaryIO]:
    """Close a stream. After a failure its buffer is dropped: flushing could block on a pipe, or hide the cause."""
    try:
        yield stream
    except BaseException:
        stream.raw.close()  # type: ignore[attr-defined]
        raise
    stream.close()


def _expanded(destination: Destination) -> Path:
    """Unlike `Path.expanduser`, this takes a name such as ~draft.csv as it is."""
    return Path(os.path.expanduser(str(destination) if isinstance(destination, int) else destination))  # noqa: PTH111


def _is_device(path: Path) -> bool:
    return path.exists() and not path.is_file()


def _descriptor(path: Path) -> int | None:
    """The descriptor that a path such as /dev/stdout stands for. Replacing the file behind it would undo `>>`."""
    if path.is_symlink() and not path.name.isdecimal():
        path = path.parent / path.readlink()
    return int(path.name) if path.name.isdecimal() and path.parent.resolve() == Path("/dev/fd").resolve() else None
