"""JSON Lines files: an object a line, with every value as text."""

import json
from collections.abc import Iterator, Sequence
from functools import partial

import polars as pl

from lucrum.errors import InputError, Option
from lucrum.io import headers
from lucrum.io.files.blocks import utf8_blocks
from lucrum.io.files.sources import File, name_of
from lucrum.io.options import ReadOptions
from lucrum.io.tables.table import BLOCK_BYTES, POLARS_ERRORS, TRUE_NUMBER, Chunk, Share, Table, first_line_of

# The value of a key, if it is a number with decimals or an exponent, or is too long for a float.
# One like 7.0 is left to Polars, as it may be item 7.
_NUMBER = r'([^\\]"\s*:\s*)(-?[0-9]+(?:\.0*[1-9][0-9]*|[.0-9]*[eE][-+0-9]+|[0-9]{15}[.0-9]*))(\s*[,}])'
_DECIDING_TOTALS = (headers.QUANTITY, headers.COST, headers.CURRENCY)


def open_json_lines(file: File, options: ReadOptions, share: Share) -> Table:
    """The columns are the keys of the objects in the first block."""
    source = name_of(file)
    first = next(utf8_blocks(file, options.encoding, BLOCK_BYTES), b"")
    if not first.strip():
        raise InputError(f"{source}: the file is empty")
    try:
        schema = pl.scan_ndjson(first, infer_schema_length=None).collect_schema()
    except POLARS_ERRORS as error:
        raise _bad_line(source, first, 1, error) from None

    absent = [names for names in _DECIDING_TOTALS if options.utility is None and not headers.candidates(schema, names)]

    def chunks(columns: Sequence[str]) -> Iterator[Chunk]:
        # As text, because a type guessed from the first lines would cut 2.5 to 2 further down.
        wanted, line = {name: _as_text(schema[name]) for name in columns}, 1
        for number, block in enumerate(utf8_blocks(file, options.encoding, BLOCK_BYTES)):
            if share.takes(number) and not block.isspace():
                if number and absent:
                    _refuse_late_keys(source, block, line, absent)
                try:
                    cells = pl.read_ndjson(_with_numbers_quoted(block), schema=wanted)
                except POLARS_ERRORS as error:
                    raise _bad_line(source, block, line, error) from None
                yield Chunk(source, cells, partial(_place, block, line))
            line += block.count(b"\n")

    return Table(source, schema.names(), chunks)


def _refuse_late_keys(source: str, block: bytes, first_line: int, roles: Sequence[headers.Names]) -> None:
    """A key that no earlier line had would be passed over, though it may change the totals."""
    spellings = "|".join("[ _.-]?".join(spelling) for names in roles for tier in names for spelling in tier)
    if not pl.Series([block]).cast(pl.String).str.contains(rf'(?i-u)"(?:{spellings})(?: \(|"\s*:)')[0]:
        return
    for number, line in _numbered(block, first_line):
        try:
            keys = json.loads(line).keys()
        except (ValueError, RecursionError, AttributeError):
            return  # reading it will say what is wrong
        if late := [key for names in roles for key in headers.candidates(keys, names)]:
            problem = f"{source}, line {number}: the first lines have no key {late[0]!r}; give it to every line, or "
            raise InputError(problem, "say what a line is worth with ", Option("utility"))


def _as_text(kind: pl.DataType) -> pl.DataType:
    if isinstance(kind, pl.List):
        return pl.List(_as_text(kind.inner))  # type: ignore[arg-type]
    return kind if kind.is_nested() else pl.String()


def _with_numbers_quoted(block: bytes) -> bytes:
    """Polars would pass a number through a float, and could not say afterwards that it was no text."""
    text = pl.Series([block]).cast(pl.String).str.replace_all(_NUMBER, f'${{1}}"${{2}}{TRUE_NUMBER}"${{3}}')
    return bytes(text.cast(pl.Binary)[0])


def _numbered(block: bytes, first_line: int) -> list[tuple[int, bytes]]:
    return [(number, line) for number, line in enumerate(block.split(b"\n"), first_line) if line.strip()]


def _place(block: bytes, first_line: int, row: int) -> str:
    return f"line {_numbered(block, first_line)[row][0]}"


def _bad_line(source: str, block: bytes, first_line: int, error: BaseException) -> InputError:
    """Polars does not say where it failed."""
    for number, line in _numbered(block, first_line):
        try:
            is_object = isinstance(json.loads(line, parse_constant=int), dict)  # int refuses NaN, as JSON does
        except (ValueError, RecursionError):
            is_object = False
        if not is_object:
            return InputError(f"{source}, line {number}: not a JSON object; JSON Lines has one on each line")
    return InputError(f"{source}: cannot be read as JSON Lines: {first_line_of(error)}")
