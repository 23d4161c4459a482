"""Text from a file, a part of one or standard input, in blocks of whole lines."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from lucrum.errors import InputError, LimitError, QueryError
from lucrum.io.files import sources
from lucrum.jit.words import WINDOW

MAX_LINE_BYTES = 2**28
PADDING = bytes(WINDOW)

_SMALLEST_BLOCK, _LARGEST_BLOCK = 2**17, 2**20
_LINE_END = re.compile(rb"\r\n?|\n")
_WIDE_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    b"\xff\xfe": "utf-16",
    b"\xfe\xff": "utf-16",
}


class Part(NamedTuple):
    """Bytes `start` to `stop` of a plain file, cut at line ends; a `stop` of None is its end."""

    path: Path
    start: int = 0
    stop: int | None = None


Source = Path | Part | bytes
_Stream = io.BufferedReader | gzip.GzipFile


class Block(NamedTuple):
    """Whole lines. Their encoding is UTF-8 unless nothing told which it is; ASCII is itself in any case."""

    text: bytes  # ends with a line end, then PADDING
    consumed: int  # how many of the source's bytes were read by then; 0 for a pipe


def path_of(source: Source) -> Path | None:
    """The file behind a source."""
    return None if isinstance(source, bytes) else source.path if isinstance(source, Part) else source


def name_of(source: Source) -> str:
    """What to call a source in a message."""
    return sources.name_of(source.path if isinstance(source, Part) else source)


def size_of(source: Source) -> int:
    """How many bytes are stored; 0 for a pipe."""
    if isinstance(source, bytes):
        return len(source)
    path, start, stop = source if isinstance(source, Part) else Part(source)
    with _explained(source):
        return (path.stat().st_size if stop is None else stop) - start


def cut_file(path: Path, size: int, encoding: str | None = None) -> list[Part]:
    """Cut a file into parts of about `size` bytes. Gzip, UTF-16 and UTF-32 cannot be cut, and are one part."""
    starts, total = [0], size_of(path)
    with _explained(path), path.open("rb") as stream:
        if _is_gzip(stream) or (_codec(stream, encoding) or "").startswith(("utf-16", "utf-32")):
            return [Part(path)]
        while (at := stream.seek(starts[-1] + size)) < total:
            while (chunk := stream.read(2**16)) and not (end := _LINE_END.search(chunk + stream.peek(1)[:1])):
                at += len(chunk)
            if not chunk or not end or at + end.end() >= total:
                break
            starts.append(at + end.end())
    return [Part(path, start, stop) for start, stop in zip(starts, [*starts[1:], None], strict=True)]


def lines_before(source: Source, encoding: str | None) -> int:
    """How many lines of its file come before a source. That takes reading them, so it is for errors only."""
    if not isinstance(source, Part) or not source.start:
        return 0
    blocks = read_blocks(Part(source.path, 0, source.start), encoding)
    return sum(text.count(b"\n") + text.count(b"\r") - text.count(b"\r\n") for text, _ in blocks)


def read_blocks(source: Source, encoding: str | None) -> Generator[Block, None, None]:
    """The source's text, unpacked and never whole."""
    size = min(max(size_of(source) // 4 + 1, _SMALLEST_BLOCK), _LARGEST_BLOCK)
    with _explained(source), ExitStack() as stack:
        stored = stack.enter_context(_open(source))
        stream: _Stream = stack.enter_context(gzip.GzipFile(fileobj=stored)) if _is_gzip(stored) else stored
        first = stored.tell() if stored.seekable() else None
        read = _limited(stream, source.stop - source.start) if isinstance(source, Part) and source.stop else stream.read
        codec = _codec(stream, encoding)
        for text in _whole_lines(_as_utf8(read, codec) if codec else read, size, name_of(source)):
            yield Block(text, 0 if first is None else stored.tell() - first)


def _open(source: Source) -> io.BufferedReader:
    if isinstance(source, bytes):
        return io.BufferedReader(io.BytesIO(source))
    path, start, _ = source if isinstance(source, Part) else Part(source)
    stream = path.open("rb")
    if start:
        stream.seek(start)
    return stream


def _is_gzip(stream: io.BufferedReader) -> bool:
    return stream.peek(2).startswith(b"\x1f\x8b")


def _codec(stream: _Stream, encoding: str | None) -> str | None:
    """The encoding that was given, or else the one that a UTF-16 or UTF-32 byte-order mark shows."""
    if encoding is None:
        head = stream.peek(4)
        return next((codec for mark, codec in _WIDE_MARKS.items() if head.startswith(mark)), None)
    try:
        "".encode(encoding)
        return codecs.lookup(encoding).name
    except LookupError:
        raise QueryError(f"`encoding` {encoding!r} is unknown; try utf-8, utf-16 or cp1252") from None


def _limited(stream: _Stream, size: int) -> Callable[[int], bytes]:
    stop = stream.tell() + size
    return lambda wanted: stream.read(min(wanted, stop - stream.tell()))


def _as_utf8(read: Callable[[int], bytes], codec: str) -> Callable[[int], bytes]:
    decoder = codecs.getincrementaldecoder(codec)()

    def read_recoded(wanted: int) -> bytes:
        while (chunk := read(wanted)) and not (text := decoder.decode(chunk)):
            pass  # less than one character so far
        return (text if chunk else decoder.decode(b"", final=True)).encode()

    return read_recoded


def _whole_lines(read: Callable[[int], bytes], size: int, name: str) -> Iterator[bytes]:
    begun: list[bytes | memoryview] = []
    while chunk := read(size):
        cut = chunk.rfind(b"\n") + 1 or chunk.rfind(b"\r", 0, -1) + 1  # a last CR may be half of a CRLF
        if cut:
            yield b"".join([*begun, memoryview(chunk)[:cut], PADDING])
            begun.clear()
        begun.append(chunk[cut:])
        if sum(map(len, begun)) > MAX_LINE_BYTES:
            raise LimitError(f"{name} has a line of over {MAX_LINE_BYTES >> 20} MB; put one transaction on each line")
    if any(begun):
        yield b"".join([*begun, b"\n", PADDING])


@contextmanager
def _explained(source: Source) -> Iterator[None]:
    with sources.reporting(name := name_of(source)):
        try:
            yield
        except (EOFError, zlib.error, gzip.BadGzipFile):
            raise InputError(f"{name}: the gzip file is damaged or cut short; fetch it again") from None
        except UnicodeError as error:
            problem = f"the text is not {getattr(error, 'encoding', 'in that encoding')} throughout"
            raise InputError(f'{name}: {problem}; name its encoding, as in `encoding="cp1252"`') from None
