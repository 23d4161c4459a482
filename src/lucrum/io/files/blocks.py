"""Text from a file, a part of one or standard input, as UTF-8 in blocks of whole lines."""

import io
import re
from codecs import BOM_UTF8
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from lucrum.errors import InputError, LimitError, Message, Option
from lucrum.io.files.decoding import as_utf8
from lucrum.io.files.sources import SIGNATURE_BYTES, File, compression_of, name_of, reporting
from lucrum.jit.words import WINDOW

MAX_LINE_BYTES = 2**28
PADDING = bytes(WINDOW)
"""Follows each block, so that a kernel can load a whole window at its last byte."""

ZERO_BYTE = Message("a zero byte is not text; if this is UTF-16, add ", Option("encoding", "utf-16-le"))

_SMALLEST_BLOCK, _LARGEST_BLOCK = 2**18, 2**20  # enough to be worth a thread; few enough to stay in its cache
_LEAST_BLOCKS = 4  # so that even a small file is parsed while it is being unpacked
_PEEK_BYTES = 2**16
_LINE_END = rb"\r\n?|\n"


class Part(NamedTuple):
    """Bytes `start` to `stop` of a plain file, cut at line ends; a `stop` of None is its end."""

    path: Path
    start: int = 0
    stop: int | None = None


Source = Path | Part | bytes


class Block(NamedTuple):
    """Whole lines."""

    text: bytes  # ends with a line end, then PADDING
    consumed: int  # how many of the source's stored bytes were read by then


def file_of(source: Source) -> File:
    """The file that a source is, or is a part of."""
    return source.path if isinstance(source, Part) else source


def size_of(source: Source) -> int:
    """How many bytes are stored."""
    if isinstance(source, bytes):
        return len(source)
    path, start, stop = source if isinstance(source, Part) else Part(source)
    with reporting(name_of(path)):
        return (path.stat().st_size if stop is None else stop) - start


def cut_file(path: Path, size: int) -> list[Part]:
    """Cut a file into parts of about `size` bytes. A compressed file, UTF-16 and UTF-32 are one part."""
    starts, total = [0], size_of(path)
    with reporting(name_of(path)), path.open("rb") as stream:
        if compression_of(head := stream.read(_PEEK_BYTES)) or b"\0" in head:
            return [Part(path)]
        while (at := stream.seek(starts[-1] + size)) < total:
            while (chunk := stream.read(_PEEK_BYTES)) and not (end := re.search(_LINE_END, chunk + stream.peek(1)[:1])):
                at += len(chunk)
            if not chunk or not end or at + end.end() >= total:
                break
            starts.append(at + end.end())
    return [Part(path, start, stop) for start, stop in zip(starts, [*starts[1:], None], strict=True)]


def lines_before(source: Source, encoding: str | None) -> int:
    """How many lines of its file come before a source. That takes reading them, so it is for errors only."""
    if not isinstance(source, Part) or not source.start:
        return 0
    return sum(text.count(b"\n") for text in utf8_blocks(Part(source.path, 0, source.start), encoding))


def read_blocks(
    source: Source, encoding: str | None, size: int | None = None, padding: bytes = PADDING
) -> Generator[Block, None, None]:
    """The source's text, unpacked and never whole, about `size` bytes at a time."""
    file = file_of(source)
    start, stop = source[1:] if isinstance(source, Part) else (0, None)
    step = size or min(max(size_of(source) // _LEAST_BLOCKS + 1, _SMALLEST_BLOCK), _LARGEST_BLOCK)
    with _explained(name_of(file)), ExitStack() as stack:
        stored = stack.enter_context(io.BytesIO(file) if isinstance(file, bytes) else file.open("rb"))
        module = compression_of(stored.read(SIGNATURE_BYTES))
        stored.seek(start)
        stream = stack.enter_context(import_module(module).open(stored)) if module else stored
        chunks = iter(lambda: stream.read(step if stop is None else min(step, stop - stored.tell())), b"")
        for text in _whole_lines(as_utf8(chunks, getattr(file, "encoding", None) or encoding), padding, name_of(file)):
            yield Block(text, stored.tell() - start)


def utf8_blocks(source: Source, encoding: str | None, size: int | None = None) -> Iterator[bytes]:
    """The text of `read_blocks` without padding or byte-order marks, and with a line feed at the end of each line."""
    for text, _ in read_blocks(source, encoding, size, b""):
        yield (text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in text else text).removeprefix(BOM_UTF8)


def _whole_lines(chunks: Iterable[bytes], padding: bytes, name: str) -> Iterator[bytes]:
    begun: list[bytes | memoryview] = []
    for chunk in chunks:
        cut = chunk.rfind(b"\n") + 1 or chunk.rfind(b"\r", 0, -1) + 1  # a last CR may be half of a CRLF
        if cut:
            yield b"".join([*begun, memoryview(chunk)[:cut], padding])
            begun.clear()
        begun.append(chunk[cut:])
        if sum(map(len, begun)) > MAX_LINE_BYTES:
            raise LimitError(f"{name} has a line of over {MAX_LINE_BYTES >> 20} MB; put one transaction on each line")
    if any(begun):
        yield b"".join([*begun, b"\n", padding])


@contextmanager
def _explained(name: str) -> Iterator[None]:
    with reporting(name):
        try:
            yield
        except UnicodeError as error:
            problem = f"the text is not {getattr(error, 'encoding', 'in one known encoding')} throughout"
            raise InputError(f"{name}: {problem}; name its encoding, as in ", Option("encoding", "cp1252")) from None
        except Exception as error:
            # gzip and bz2 raise an OSError without a number. The other classes are told by name, to spare the imports.
            is_damage = isinstance(error, EOFError) or type(error).__name__ in ("IsalError", "LZMAError")
            if is_damage or (isinstance(error, OSError) and error.errno is None):
                raise InputError(f"{name}: the compressed file is damaged or cut short; fetch it again") from None
            raise
