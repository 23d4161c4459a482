"""Files as UTF-8 text, in blocks of whole lines that each end with a line feed."""

import codecs
from collections import deque
from collections.abc import Iterator
from contextlib import suppress

from lucrum.errors import InputError
from lucrum.io.files.blocks import PADDING, read_blocks
from lucrum.io.files.sources import File, name_of

_WINDOWS_ENCODINGS = [*(f"cp{page}" for page in (*range(1250, 1258), 932, 949, 950)), "gb18030"]
_SLICE = 2**14
_CLEAR_LEAD = 0.2  # in the detector's measure, from 0 to 1, of how much a text looks like some language


def utf8_blocks(file: File, encoding: str | None, size: int) -> Iterator[bytes]:
    """A file's text, at least `size` bytes at a time. The first block that is not ASCII settles the encoding."""
    codec = "utf-8" if encoding else None  # what is given, `read_blocks` has already recoded
    for block in _joined(file, encoding, size):
        if block.isascii():
            yield block
            continue
        try:
            codec, recoded = _as_utf8(block, codec)
        except UnicodeError:
            remedy = 'name its encoding, as in `encoding="cp1252"`'
            raise InputError(f"{name_of(file)}: the text is not in one known encoding; {remedy}") from None
        yield recoded


def text_blocks(file: File, encoding: str | None, size: int) -> Iterator[str]:
    """The same blocks, decoded."""
    return map(bytes.decode, utf8_blocks(file, encoding, size))


def _joined(file: File, encoding: str | None, size: int) -> Iterator[bytes]:
    blocks = (memoryview(block.text)[: -len(PADDING)] for block in read_blocks(file, encoding))
    for first in blocks:
        parts = [first]
        while sum(map(len, parts)) < size and (more := next(blocks, None)):
            parts.append(more)
        text = b"".join(parts).removeprefix(codecs.BOM_UTF8)
        yield text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in text else text


def _as_utf8(block: bytes, codec: str | None) -> tuple[str, bytes]:
    if codec is None:
        with suppress(UnicodeError):
            return _as_utf8(block, "utf-8")
        codec = _guess_encoding(b"\n".join(line for line in block.split(b"\n") if not line.isascii()))
    if codec != "utf-8":
        return codec, block.decode(codec).encode()
    # Only a check, made in slices: one long string would take longer to allocate than to decode.
    deque(codecs.iterdecode((block[at : at + _SLICE] for at in range(0, len(block), _SLICE)), codec), maxlen=0)
    return codec, block


def _guess_encoding(sample: bytes) -> str:
    """A few accents fit many encodings about equally well, and Western European is then the likeliest."""
    from charset_normalizer import from_bytes

    matches = from_bytes(sample, cp_isolation=_WINDOWS_ENCODINGS)
    best = matches.best()
    if best is None or any(
        "cp1252" in match.could_be_from_charset
        and match.chaos <= best.chaos
        and match.coherence + _CLEAR_LEAD >= best.coherence
        for match in matches
    ):
        return "cp1252"
    return best.encoding
