"""Which files a path, glob or folder stands for, and what kind of file each is."""

import glob
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lucrum.errors import InputError

File = Path | bytes
"""A file on disk, or what came on standard input."""

_SIGNATURES = {b"PAR1": "parquet", b"PK\x03\x04": "excel", b"\xd0\xcf\x11\xe0": "excel"}
_ENDINGS = {
    "parquet": (".parquet", ".pq"),
    "excel": (".xlsx", ".xlsm", ".xls"),
    "jsonl": (".jsonl", ".ndjson", ".json"),
    "csv": (".csv", ".tsv"),
    "text": (".txt", ".dat", ".spmf"),
}
# Hidden files, markers such as Spark's _SUCCESS, and the lock file of an open workbook.
_NOT_DATA = (".", "_", "~$")


def find_files(source: str | os.PathLike[str]) -> list[File]:
    """The files that `source` names, in order of name. "-" is standard input."""
    if source == "-":
        return [sys.stdin.buffer.read()]
    name = os.fspath(source)
    with reporting(name):
        path = Path(os.path.expanduser(name))  # noqa: PTH111 - Path's own method fails on a name such as ~$sales.xlsx
        if name and path.exists() and not path.is_dir():
            # A pipe can be read only once.
            return [path] if path.is_file() else [path.read_bytes()]
        if name and path.is_dir():
            return _found(_data_files(path), f"{name}: the folder has no data files")
        matches = [Path(match) for match in glob.glob(str(path), recursive=True)] if name else []  # noqa: PTH207
        files = {file for match in matches for file in (_data_files(match) if match.is_dir() else [match])}
        return _found([file for file in files if not file.name.startswith("~$")], f"{name}: no such file")


def name_of(file: File) -> str:
    """What messages call a file."""
    return "standard input" if isinstance(file, bytes) else str(file)


def first_bytes(file: File) -> bytes:
    """Enough of a file to know its signature."""
    if isinstance(file, bytes):
        return file[:4]
    with reporting(name_of(file)), file.open("rb") as stream:
        return stream.read(4)


def kind_of(file: File) -> str:
    """One of parquet, excel, jsonl, csv and text. The signature counts first: many an ".xls" export is text."""
    named = _named_kind(file) if isinstance(file, Path) else None
    return _SIGNATURES.get(first_bytes(file)) or ("csv" if named == "excel" else named) or "text"


@contextmanager
def reporting(name: str) -> Iterator[None]:
    """Turn the system's complaints about a file into one line."""
    try:
        yield
    except (OSError, ValueError) as error:
        raise InputError(f"{name}: cannot be read: {getattr(error, 'strerror', None) or error}") from None


def _named_kind(path: Path) -> str | None:
    name = path.name.lower().removesuffix(".gz")
    return next((kind for kind, endings in _ENDINGS.items() if name.endswith(endings)), None)


def _data_files(folder: Path) -> list[Path]:
    return [
        path
        for path in folder.rglob("*")
        if _named_kind(path)
        and path.is_file()
        and path.stem.lower() != "readme"
        and not any(part.startswith(_NOT_DATA) for part in path.relative_to(folder).parts)
    ]


def _found(files: list[Path], complaint: str) -> list[File]:
    if not files:
        raise InputError(complaint)
    return [*sorted(files)]
