"""Reading SPMF's `items:total:utilities` lines and FIMI's baskets. With integer ids, that needs no Polars."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import chain
from unicodedata import is_normalized

from lucrum.core.amounts import TOO_LARGE
from lucrum.core.arrays import Int64s
from lucrum.core.catalog import Catalog
from lucrum.core.dataset import Dataset, Note, Origin
from lucrum.core.threads import stream
from lucrum.errors import InputError, LimitError, Option, QueryError
from lucrum.io.files.blocks import PADDING, Block, Part, Source, file_of, lines_before, read_blocks, size_of
from lucrum.io.files.sources import name_of, paths_of
from lucrum.io.joining import unite_ids, unite_numbers
from lucrum.io.spmf.collector import RowCollector
from lucrum.io.spmf.metadata import Metadata, choose_labels, find_metadata
from lucrum.io.spmf.parser import SEPARATORS, Chunk, LineError, LineParser, Style, first_row
from lucrum.io.spmf.scan import Lexicon
from lucrum.machine import all_cores

COMMENTS = Note("skipped ", "line", " starting with #, % or @ as comments")
PADDING_WORDS = ("NA", "N/A", "<NA>", "NaN", "nan", "None", "NULL", "null")
"""What fills the rest of a short basket's row."""

_NOT_PLAIN = rf'(?m)^(?:["\[]|(?:#N/A|#[A-Z/0]+[!?]|\d+\.0|{"|".join(PADDING_WORDS)})$)'
_SAMPLE_BYTES = 2**12
_MAX_THREADS = 8  # one thread reads and collects, and can keep no more than these busy


class NotPlainError(InputError):
    """Baskets in which different bytes may be the same item. The kernel compares bytes, so `io.baskets` reads them."""


def read_spmf(
    sources: Sequence[Source],
    parser: type[LineParser] = LineParser,
    /,
    *,
    layout: str,
    encoding: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    threads: int | None = None,
) -> Dataset:
    """Read files, or parts of files (from `blocks.cut_file`), as one data set. Only a part may hold no transaction."""
    if separator is not None and separator not in tuple(SEPARATORS):
        problem = f" between items can be a space, a tab, ',', ';' or '|', not {separator!r}"
        raise QueryError("the ", Option("separator"), problem)
    if decimal is not None and decimal == separator:
        raise QueryError(Option("decimal"), " and ", Option("separator"), " must differ")
    sizes = [size_of(source) for source in sources]
    style = Style(layout != "baskets", separator, decimal or ".")
    reader = _Reader(parser, style, encoding, min(threads or all_cores(), _MAX_THREADS), sum(sizes))
    for source, size in zip(sources, sizes, strict=True):
        reader.read(source, size)

    files = paths_of(*map(file_of, sources))
    name = f"{len(files)} files" if len(files) > 1 else files[0].name if files else name_of(file_of(sources[0]))
    if not len(reader.rows) and not any(isinstance(source, Part) for source in sources):
        raise InputError(f"there are no transactions in {name}, only blank lines or comments")
    numbers = [ids for ids in reader.ids if not isinstance(ids, list)]
    ids, codes = unite_numbers(numbers) if len(numbers) == len(reader.ids) else unite_ids(reader.ids)
    catalog = Catalog(ids, choose_labels(ids, reader.labels) if reader.labels else None)
    # A basket's first item may start with such a sign. In SPMF's lines, comments are usual.
    origin = Origin(name, files).noting(COMMENTS, 0 if style.with_utilities else reader.comments)
    return reader.rows.finish(catalog, codes, origin)


class _Reader:
    """What is gathered from one source after another."""

    def __init__(self, parser: type[LineParser], style: Style, encoding: str | None, threads: int, size: int) -> None:
        self._parser, self._style, self._encoding, self._threads = parser, style, encoding, threads
        self._bytes_read, self._bytes_in_all = 0, size
        self.rows = RowCollector(threads)
        self.ids: list[Int64s | list[str]] = []  # by lexicon
        self.labels: list[tuple[str, str]] = []
        self.comments = 0

    def read(self, source: Source, size: int) -> None:
        """Add a source's rows, ids and labels."""
        name = name_of(file_of(source))
        with closing(read_blocks(source, self._encoding)) as blocks:
            if isinstance(source, Part) and source.start:  # it still needs what the top of its file says
                _, above, sample = _top(read_blocks(source.path, self._encoding))
                metadata, taken = Metadata(name, above), list[Block]()
                metadata.add(find_metadata(above))
            else:
                taken, above, sample = _top(blocks)
                metadata = Metadata(name, above)
            parser = self._parser(self._style, sample, size)
            chunks = stream(parser.parse, chain(taken, blocks), self._threads)
            lexicons = self._collect(chunks, source, parser, metadata)
        self._bytes_read += size
        self.ids += [self._ids_of(lexicon, metadata, name, parser.separator) for lexicon in lexicons]
        self.labels += metadata.labels()

    def _collect(
        self, chunks: Iterable[Chunk], source: Source, parser: LineParser, metadata: Metadata
    ) -> list[Lexicon]:
        """Add the chunks' rows, and give their lexicons."""
        lexicons: dict[int, tuple[int, Lexicon]] = {}
        lines = 0
        try:
            for chunk in chunks:
                if (place := self.rows.first_overflow(chunk)) is not None:
                    raise LineError(chunk.block.text, parser.row_start(chunk, place), TOO_LARGE, LimitError)
                metadata.add(chunk.metadata)
                number, _ = lexicons.setdefault(id(chunk.lexicon), (len(self.ids) + len(lexicons), chunk.lexicon))
                progress = (self._bytes_read + chunk.block.consumed) / max(self._bytes_in_all, 1)
                self.rows.add(chunk, number, metadata.decimals, progress)
                self.comments += chunk.comments - len(chunk.metadata)
                lines += chunk.lines
        except LineError as error:
            line = lines_before(source, self._encoding) + lines + error.line
            raise error.kind(f"{name_of(file_of(source))}, line {line}: ", error.problem) from None
        return [lexicon for _, lexicon in lexicons.values()]

    def _ids_of(self, lexicon: Lexicon, metadata: Metadata, name: str, separator: str) -> Int64s | list[str]:
        numbers = lexicon.numbers[: lexicon.counts[0]]
        if numbers.min(initial=0) >= 0 and not metadata.ids:
            return numbers
        text = bytes(lexicon.spelling[: lexicon.starts[len(numbers)]]).decode()
        if not self._style.with_utilities and (re.search(_NOT_PLAIN, text) or not is_normalized("NFC", text)):
            raise NotPlainError(f"{name}: items stand in quotes, are padded, or have their accents apart")
        is_guessed = separator == " " and not (self._style.with_utilities or self._style.separator)
        if is_guessed and (mark := re.search("[,;|]", text)):
            problem = f"{name}: the first lines have only spaces between items, and later ones {mark[0]!r}; add "
            raise InputError(problem, Option("separator", mark[0]), " or ", Option("separator", " "))
        # The kernel knows only ASCII's blanks. Another, such as a no-break space, may or may not be meant to end an id.
        if blank := re.search(r"[^\S\n]" if separator == " " else r"(?m)^[^\S\n]|[^\S\n]$", text):
            item = text.split("\n")[text.count("\n", 0, blank.start())][:40]
            raise InputError(f"{name}: the item {item!r} has a space of a special kind; replace it with a plain one")
        written = text.split("\n")[:-1]
        return metadata.restore(written) if metadata.ids else written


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
