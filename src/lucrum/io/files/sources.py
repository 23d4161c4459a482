"""Which files a path, glob or folder stands for, and what kind of file each is."""

import glob
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from lucrum.core.text import listed
from lucrum.errors import InputError

File = Path | bytes
"""A file on disk, or the `Contents` of a stream."""

SIGNATURE_BYTES = 16
_COMPRESSIONS = re.compile(rb"(?P<gzip>\x1f\x8b)|(?P<bz2>BZh\d(?:1AY&SY|\x17rE8P))|(?P<lzma>\xfd7zXZ)")
_QUICKER = {"gzip": "isal.igzip"}  # three times as quick as the standard library
_KINDS = re.compile(
    rb"(?P<parquet>PAR1)|(?P<excel>PK\x03\x04|\xd0\xcf\x11\xe0)|(?P<database>SQLite format 3\0|(?s:.{8}DUCK..)\0\0)"
)
_UNREAD = re.compile(
    rb"(?P<Zstandard>\x28\xb5\x2f\xfd)|(?P<LZ4>\x04\x22\x4d\x18)|(?P<archive>7z\xbc\xaf|Rar!\x1a)"
    rb"|(?P<Arrow>ARROW1\0)|(?P<Avro>Obj\x01)|(?P<PDF>%PDF-)"
)
_COMPRESSED_ENDING = re.compile(r"\.(?:gz|gzip|bz2|xz)$")
_ENDINGS = {
    "parquet": (".parquet", ".pq"),
    "excel": (".xlsx", ".xlsm", ".xls"),
    "jsonl": (".jsonl", ".ndjson", ".json"),
    "csv": (".csv", ".tsv", ".tab"),
    "text": (".txt", ".dat", ".spmf"),
}
# Hidden files, markers such as Spark's _SUCCESS, and the lock file of an open workbook.
_HIDDEN = (".", "_", "~$")
_DOCUMENT = (  # compiled on first use, which a single file never needs
    r"(?i)readme(?:\..*)?|(?:licen[cs]e|copying|notice|changelog)(?:\.txt)?|makefile|manifest"
    r"|thumbs\.db|(?:md5|sha\d+)sums"
    r"|.*\.(?:md|rst|pdf|docx?|pptx?|html?|png|jpe?g|gif|svg|py|ipynb|r|sql|sh|log|ini|cfg|toml|ya?ml|crc|md5|sha\d+)"
)
_DELTA_LOG, _HUDI_LOG = "_delta_log", ".hoodie"
_MOST_NAMED = 5


class Contents(bytes):
    """All that a stream held, as it can be read only once."""

    name: str
    encoding: str | None  # set if the stream gave text


def is_file_source(source: Any) -> bool:
    """Whether this is a path, a list of paths, or an open file."""
    if isinstance(source, list | tuple):
        return bool(source) and all(isinstance(one, str | os.PathLike) for one in source) and os.path.exists(source[0])  # noqa: PTH110 - it never raises
    is_open = hasattr(source, "read") and not hasattr(source, "columns")  # pandas would offer a column called read
    return is_open or isinstance(source, str | os.PathLike)


def find_files(source: Any) -> list[File]:
    """The files that a path names, in order of name; or what an open file holds. "-" is standard input."""
    if isinstance(source, list | tuple):
        return _each_once([Path(name_of(file)) for one in source for file in find_files(one)], "no files are given")
    if not isinstance(source, str | os.PathLike):
        return [_contents_of(source)]
    if source == "-":
        return [_contents_of(sys.stdin.buffer, "standard input")]
    name = os.fspath(source)
    with reporting(name):
        path = Path(os.path.expanduser(name))  # noqa: PTH111 - Path's own method fails on a name such as ~$sales.xlsx
        if name and path.is_file():
            return [path]
        if name and path.is_dir():
            return _each_once(_matched([path]), f"{name}: the folder has no data files")
        if name and path.exists():  # a pipe
            with path.open("rb") as stream:
                return [_contents_of(stream)]
        matches = glob.glob(str(path), recursive=True) if name else []  # noqa: PTH207
        return _each_once(_matched(sorted(map(Path, matches))), f"{name}: no such file")


def _contents_of(stream: Any, name: str | None = None) -> Contents:
    """Read an open file, of text or bytes, from where it stands to its end."""
    own = getattr(stream, "name", None)
    name = name or (os.fspath(own) if isinstance(own, str | Path) and own else "the open file")
    with reporting(name):
        data = stream.read()
        contents = Contents(data.encode() if isinstance(data, str) else data)
    contents.name, contents.encoding = name, "utf-8" if isinstance(data, str) else None
    return contents


def name_of(file: File) -> str:
    """What messages call a file."""
    return getattr(file, "name", "standard input") if isinstance(file, bytes) else str(file)


def paths_of(*files: File) -> tuple[Path, ...]:
    """Where these files are on disk, if they are."""
    paths = (file if isinstance(file, Path) else Path(name_of(file)) for file in files)
    return tuple(dict.fromkeys(path for path in paths if os.path.isfile(path)))  # noqa: PTH113 - it never raises


def compression_of(head: bytes) -> str | None:
    """The module that unpacks a file with these first bytes, if it is compressed."""
    return (match := _COMPRESSIONS.match(head)) and _QUICKER.get(str(match.lastgroup), match.lastgroup)


def kind_of(file: File) -> str:
    """One of parquet, excel, database, jsonl, csv and text. The signature counts first: many an ".xls" is text."""
    if isinstance(file, bytes):
        head = file[:SIGNATURE_BYTES]
    else:
        with reporting(name_of(file)), file.open("rb", buffering=0) as stream:
            head = stream.read(SIGNATURE_BYTES)
    if unread := _UNREAD.match(head):
        remedy = "unpack it, or save it as CSV or Parquet"
        raise InputError(f"{name_of(file)}: lucrum does not read this kind of file ({unread.lastgroup}); {remedy}")
    if signed := _KINDS.match(head):
        return str(signed.lastgroup)
    named = named_kind(name_of(file))
    return ("csv" if named == "excel" else named) or "text"


def ending_of(name: str) -> str:
    """The ending of a file's name in lower case, before that of any compression."""
    return os.path.splitext(_COMPRESSED_ENDING.sub("", name.lower()))[1]  # noqa: PTH122 - several times as quick


def named_kind(name: str) -> str | None:
    """The kind that a file's ending claims."""
    ending = ending_of(name)
    return next((kind for kind, endings in _ENDINGS.items() if ending in endings), None)


@contextmanager
def reporting(name: str) -> Iterator[None]:
    """Turn the system's complaints about a file into one line."""
    try:
        yield
    except (OSError, ValueError) as error:
        raise InputError(f"{name}: cannot be read: {getattr(error, 'strerror', None) or error}") from None


def _matched(paths: list[Path]) -> list[Path]:
    """These files, and the data files in these folders."""
    for folder in {folder for parent in {path.parent for path in paths} for folder in (parent, *parent.parents)}:
        if (folder / _DELTA_LOG).is_dir():
            raise InputError(f"{folder} is a Delta table, whose files hold old versions too; give its folder alone")
    inside = [file for path in paths if path.is_dir() for file in _walk(path, set())]
    if others := [str(file) for file in inside if ending_of(file.name) and not named_kind(file.name)]:
        some = listed(others[:_MOST_NAMED] + [f"{len(others) - _MOST_NAMED:,} more"] * (len(others) > _MOST_NAMED))
        remedy = "unpack or move what is there, or choose the files with a pattern such as '*.csv'"
        raise InputError(f"the folder also holds {some}, which may be data of a kind that is not read; {remedy}")
    return inside + [path for path in paths if not path.is_dir() and not path.name.startswith(("~$", "_SUCCESS"))]


def _walk(folder: Path, seen: set[Path]) -> Iterator[Path]:
    """The files at any depth, links followed, that are neither hidden nor documents."""
    if folder.resolve() in seen:
        return
    seen.add(folder.resolve())
    if (folder / _HUDI_LOG).is_dir():
        raise InputError(f"{folder} is a Hudi table, whose files hold old versions too; export it to Parquet first")
    if (folder / _DELTA_LOG).is_dir():
        yield from _delta_files(folder)
        return
    for path in sorted(folder.iterdir()):
        if path.name.startswith(_HIDDEN):
            continue
        if path.is_dir():
            yield from _walk(path, seen)
        elif not re.fullmatch(_DOCUMENT, path.name) and (path.is_file() or not path.exists()):
            yield path  # a broken link too, which is an error when it is read


def _delta_files(folder: Path) -> list[Path]:
    """The files of a Delta table's current version: those that its log has added and not removed."""
    import json
    from urllib.parse import unquote

    commits = sorted((folder / _DELTA_LOG).glob("[0-9]" * 20 + ".json"))
    is_plain = bool(commits) and int(commits[-1].stem) == len(commits) - 1  # else it starts at a checkpoint
    current: set[str] = set()
    try:
        for commit in commits:
            actions = [json.loads(line) for line in commit.read_bytes().splitlines() if line.strip()]
            # Later versions of the protocol rename columns, and delete rows without rewriting their files.
            is_plain &= all(action["protocol"]["minReaderVersion"] == 1 for action in actions if "protocol" in action)
            current -= {unquote(action["remove"]["path"]) for action in actions if "remove" in action}
            current |= {unquote(action["add"]["path"]) for action in actions if "add" in action}
    except (KeyError, TypeError, ValueError):
        is_plain = False
    if not is_plain:
        remedy = "read it with polars.scan_delta, and give lucrum that frame or save it as Parquet"
        raise InputError(f"{folder}: this Delta table needs more than a plain log to be read; {remedy}")
    return [folder / name for name in current]


def _each_once(files: list[Path], complaint: str) -> list[File]:
    """A file that links lead to again is still one file."""
    if not files:
        raise InputError(complaint)
    names = set(map(str, files))
    for name in sorted(names):
        if (unpacked := _COMPRESSED_ENDING.sub("", name)) != name and unpacked in names:
            remedy = "move one away, or choose the files with a pattern"
            raise InputError(f"{name} may be a copy of {unpacked}, which would be counted twice; {remedy}")
    by_target: dict[str, File] = {}
    for file in sorted(files):
        by_target.setdefault(os.path.realpath(file), file)
    return list(by_target.values())
