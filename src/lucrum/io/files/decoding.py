"""The one place where stored bytes become text."""

import codecs
from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from lucrum.errors import Option, QueryError

_ENCODINGS = [
    "utf-8",
    "utf-8-sig",
    "utf-16",
    "utf-32",
    "gb18030",
    *(f"cp{n}" for n in (*range(1250, 1258), 932, 949, 950)),
]
_SLICE_BYTES = 2**16  # a much longer string takes longer to allocate than to decode
_BYTES_BEFORE, _SAMPLE_BYTES = 2**10, 2**16  # of the sample around the first byte that is not ASCII


def as_utf8(chunks: Iterable[bytes], encoding: str | None) -> Iterator[bytes]:
    """Text, in chunks cut anywhere, as UTF-8. Raises `UnicodeError` if it is not in one encoding throughout."""
    remaining = iter(chunks)
    for chunk in remaining:
        if encoding is None and chunk.isascii():  # it is UTF-8 already, and says nothing of the rest
            yield chunk
            continue
        sample = chunk + next(remaining, b"")  # the chunk may end within its first such character
        yield from _recoded(chain([sample], remaining), codecs.lookup(encoding or _encoding_of(sample)))


def _recoded(chunks: Iterable[bytes], codec: codecs.CodecInfo) -> Iterator[bytes]:
    decoder = codec.incrementaldecoder()
    for chunk in chunks:
        if codec.name == "utf-8":  # it needs only a check
            for start in range(0, len(chunk), _SLICE_BYTES):
                decoder.decode(chunk[start : start + _SLICE_BYTES])
        yield chunk if codec.name == "utf-8" else decoder.decode(chunk).encode()
    yield decoder.decode(b"", final=True).encode()


def check_encoding(encoding: str) -> None:
    """Refuse a name that is no text encoding's."""
    try:
        "".encode(encoding)
    except (LookupError, ValueError):
        raise QueryError(Option("encoding"), f" {encoding!r} is unknown; try utf-8, utf-16 or cp1252") from None


def _encoding_of(chunk: bytes) -> str:
    import chardet

    start = max(int(np.argmax(np.frombuffer(chunk, np.int8) < 0)) - _BYTES_BEFORE, 0)
    encoding = chardet.detect(chunk[start : start + _SAMPLE_BYTES], include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise UnicodeError
    return encoding
