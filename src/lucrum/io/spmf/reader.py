"""Reading SPMF's `items:total:utilities` lines and FIMI's baskets."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from itertools import chain, islice
from typing import Literal

import polars as pl

from lucrum.core.dataset import Dataset, Origin
from lucrum.core.threads import all_cores, stream
from lucrum.errors import InputError, QueryError
from lucrum.io.files.blocks import PADDING, Block, Part, Source, lines_before, name_of, path_of, read_blocks, size_of
from lucrum.io.files.decoding import text_blocks
from lucrum.io.joining import labelled, unite_ids
from lucrum.io.spmf.collector import RowCollector
from lucrum.io.spmf.metadata import Metadata, find_notes
from lucrum.io.spmf.parser import Chunk, LineError, LineParser, Style, first_row
from lucrum.io.spmf.scan import Lexicon

_SAMPLE_BYTES = 2**12
_MAX_THREADS = 8  # one thread reads and collects, and can keep no more than these busy


def read_spmf(
    sources: Sequence[Source],
    *,
    layout: Literal["spmf", "baskets"],
    encoding: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    threads: int | None = None,
) -> Dataset:
    """Read files, parts of files (from `blocks.cut_file`) or the bytes of standard input as one data set.

    Only a part may hold no transaction.
    """
    if separator is not None and separator not in tuple(" \t,;|"):
        raise QueryError(f"the `separator` between items can be a space, a tab, ',', ';' or '|', not {separator!r}")
    if decimal not in (None, ".", ",") or (decimal is not None and decimal == separator):
        raise QueryError(f"`decimal` must be '.' or ',' and differ from the `separator`, not {decimal!r}")
    sizes = [size_of(source) for source in sources]
    reader = _Reader(Style(layout == "spmf", separator, decimal or "."), encoding, threads or all_cores(), sizes)
    for source, size in zip(sources, sizes, strict=True):
        reader.read(source, size)

    files = tuple(dict.fromkeys(filter(None, map(path_of, sources))))
    name = f"{len(files)} files" if len(files) > 1 else files[0].name if files else "standard input"
    if not len(reader.rows) and not any(isinstance(source, Part) for source in sources):
        raise InputError(f"there are no transactions in {name}, only blank lines or comments")
    ids, codes = unite_ids(reader.ids)
    return reader.rows.finish(labelled(ids, reader.names), codes, Origin(name, files))


class _Reader:
    """What is gathered from one source after another."""

    def __init__(self, style: Style, encoding: str | None, threads: int, sizes: list[int]) -> None:
        self._style, self._encoding, self._threads = style, encoding, min(threads, _MAX_THREADS)
        self._bytes_read, self._bytes_in_all = 0, sum(sizes) if all(sizes) else 0
        self.rows = RowCollector(self._threads)
        self.ids: list[pl.Series] = []  # by lexicon
        self.names: list[pl.DataFrame] = []

    def read(self, source: Source, size: int) -> None:
        """Add a source's rows, ids and names."""
        with closing(read_blocks(source, self._encoding)) as blocks:
            if isinstance(source, Part) and source.start:  # it still needs what the top of its file says
                _, above, sample = _top(read_blocks(Part(source.path), self._encoding))
                notes, taken = Metadata(name_of(source), above), list[Block]()
                notes.add(find_notes(above))
            else:
                taken, above, sample = _top(blocks)
                notes = Metadata(name_of(source), above)
            parser = LineParser(self._style, sample, size)
            lexicons = self._collect(stream(parser.parse, chain(taken, blocks), self._threads), source, notes)
        self._bytes_read += size
        self._spell(lexicons, notes, name_of(source), parser.separator)

    def _collect(self, chunks: Iterable[Chunk], source: Source, notes: Metadata) -> list[Lexicon]:
        """Add the chunks' rows, and give their lexicons."""
        lexicons: dict[int, tuple[int, Lexicon]] = {}
        lines = 0
        try:
            for chunk in chunks:
                notes.add(chunk.notes)
                number, _ = lexicons.setdefault(id(chunk.lexicon), (len(self.ids) + len(lexicons), chunk.lexicon))
                progress = self._bytes_in_all and (self._bytes_read + chunk.block.consumed) / self._bytes_in_all
                self.rows.add(chunk, number, notes.key.decimals, progress)
                lines += chunk.lines
        except LineError as error:
            line = lines_before(source, self._encoding) + lines + error.line
            raise error.kind(f"{name_of(source)}, line {line}: {error.problem}") from None
        return [lexicon for _, lexicon in lexicons.values()]

    def _spell(self, lexicons: list[Lexicon], notes: Metadata, file: str, separator: str) -> None:
        """Turn one source's ids and names into text. They are decoded together, so all get the same encoding."""
        numbers = [lexicon.numbers[: lexicon.counts[0]] for lexicon in lexicons]
        spelled = {
            index: bytes(lexicon.spelling[: lexicon.starts[len(values)]])
            for index, (lexicon, values) in enumerate(zip(lexicons, numbers, strict=True))
            if values.min(initial=0) < 0
        }
        texts = iter(_decoded(b"".join(spelled.values()) + b"\n".join([*notes.names, b""]), file))
        for index, values in enumerate(numbers):
            written = pl.Series(list(islice(texts, len(values))) if index in spelled else values)
            if index in spelled:
                _refuse_hidden_spaces(written, separator, file)
            self.ids.append(notes.restore(written))
        if notes.names:
            self.names.append(notes.labels(list(texts)))


def _decoded(lines: bytes, file: str) -> list[str]:
    """The lines as text. A guessed encoding that joins lines, or makes different ones the same, is wrong."""
    if lines.isascii():
        return lines.decode().split("\n")[:-1]
    with suppress(InputError):
        texts = "".join(text_blocks(lines, None, len(lines) + 1)).split("\n")
        if len(texts) == lines.count(b"\n") + 1 and len({*texts}) == len({*lines.split(b"\n")}):
            return texts[:-1]
    raise InputError(f'{file}: the text is not UTF-8; name its encoding, as in `encoding="cp1252"`')


def _refuse_hidden_spaces(ids: pl.Series, separator: str, file: str) -> None:
    """The scan knows only ASCII's blanks. Another, such as a no-break space, may or may not be meant to end an id."""
    for item in ids.filter(ids.str.contains(r"\s" if separator == " " else r"^\s|\s$")).head(1):
        raise InputError(f"{file}: the item {item[:40]!r} has a space of a special kind; replace it with a plain one")


def _top(blocks: Iterator[Block]) -> tuple[list[Block], bytes, bytes]:
    """Take blocks up to the first with a row. Gives them, the text above that row, and some text from there on."""
    taken, above = [], []
    for block in blocks:
        start = first_row(block.text)
        taken.append(block)
        above.append(block.text[:start].removesuffix(PADDING))
        if start is not None:
            return taken, b"".join(above), block.text[start : start + _SAMPLE_BYTES]
    return taken, b"".join(above), b""
