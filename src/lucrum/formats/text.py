"""Files as text, a block of lines at a time."""

import gzip
import io
import zlib
from collections.abc import Iterator

from lucrum.errors import InputError, QueryError
from lucrum.formats.sources import File, first_bytes, name_of, reporting

_WINDOWS_ENCODINGS = ["utf_16", "utf_32", *(f"cp{page}" for page in (*range(1250, 1258), 932, 949, 950)), "gb18030"]


def text_blocks(file: File, encoding: str | None, size: int) -> Iterator[str]:
    """Whole lines, about `size` characters at a time, unpacked and decoded, each line end as a line feed."""
    given = 0
    with reporting(name_of(file)):
        try:
            try:
                for block in _decoded(file, encoding or "utf-8", size, 0):
                    # Only ASCII reads the same in the encoding that a later block may turn out to have.
                    given = given + len(block) if given >= 0 and block.isascii() else -1
                    yield block
            except UnicodeDecodeError as error:
                guess = None if encoding or given < 0 else _guess_encoding(error.object)
                if guess is None:
                    raise
                yield from _decoded(file, guess, size, given)
        except UnicodeError:
            problem = f"the text is not {encoding or 'UTF-8'} throughout"
            raise InputError(f'{name_of(file)}: {problem}; name its encoding, as in `encoding="cp1252"`') from None
        except (EOFError, zlib.error, gzip.BadGzipFile):
            raise InputError(f"{name_of(file)}: the gzip file is damaged or cut short; fetch it again") from None
        except LookupError:
            raise QueryError(f"`encoding` must name a text encoding, such as cp1252, not {encoding!r}") from None


def _decoded(file: File, encoding: str, size: int, start: int) -> Iterator[str]:
    with io.BytesIO(file) if isinstance(file, bytes) else file.open("rb") as raw:
        packed = first_bytes(file).startswith(b"\x1f\x8b")
        with io.TextIOWrapper(gzip.GzipFile(fileobj=raw) if packed else raw, encoding) as text:
            for skipped in range(0, start, size):
                text.read(min(size, start - skipped))
            while block := text.read(size):
                yield (block + text.readline()).removeprefix("\ufeff")


def _guess_encoding(sample: bytes) -> str | None:
    """The likeliest encoding. A few accents fit many equally well, and Western European is then the commonest."""
    from charset_normalizer import from_bytes

    matches = from_bytes(sample, cp_isolation=_WINDOWS_ENCODINGS)
    best = matches.best()
    if best is None:
        return None
    western = any("cp1252" in match.could_be_from_charset and match.chaos <= best.chaos for match in matches)
    return "cp1252" if western and not best.coherence else best.encoding
