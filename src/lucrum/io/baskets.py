"""Baskets as people keep them: quoted, numbered, under a header, padded, or in a workbook or frame.

Plain text goes to the kernel of the SPMF reader. The rest is cut into lists of items here, and held whole.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from lucrum.core.dataset import Note, Origin
from lucrum.errors import InputError, Option
from lucrum.io.files.blocks import utf8_blocks
from lucrum.io.files.quoting import split_line
from lucrum.io.files.sources import File, kind_of, name_of, paths_of
from lucrum.io.headers import count_known
from lucrum.io.layouts import TEXT_KINDS, first_lines
from lucrum.io.options import ReadOptions
from lucrum.io.spmf.parser import SEPARATORS, pick_separator
from lucrum.io.spmf.reader import COMMENTS

Cells = list[list[str]]

_HEADER = Note("took the first row for a header")
_NUMBERED = Note("took the first column for the numbers of the baskets")

_BASKET = "(?:t|tid|txn|trans(?:action)?|order|basket|invoice|receipt)"
_ID_HEADING = re.compile(rf"(?i)|{_BASKET}?[ _.]?(?:id|no|nr|number)?|index|unnamed: 0|date")
_ITEM_HEADING = re.compile(
    r"(?i)(?:item|product|article)(?:s|\(s\)|[ _]?list)?|(?:(?:item|product|col(?:umn)?|v|x|unnamed:)[ _.]?)?\d+"
)
_DATE = re.compile(r"\d+[-/.]\d+[-/.]\d+(?:[ T][\d:]+)?")
_ID = re.compile(rf"(?i)(?:{_BASKET}[-_ ]?)?\d+|{_DATE.pattern}")
_FLOAT = re.compile(r"^(\d+)\.0$")  # pandas makes floats of the integers in a padded column
_MARKUP = re.compile(r"sep=.|```\w*")  # for Excel, and around what was pasted from Markdown
_PADDING = frozenset(["", "NA", "NaN", "nan", "None", "NULL"])
_FLAGS = frozenset(["0", "1", "true", "false"])


def is_plain(file: File, options: ReadOptions) -> bool:
    """Whether a file's first lines hold only items and separators."""
    if kind_of(file) not in TEXT_KINDS or options.header or options.item_separator:
        return False
    if options.separator not in (None, *SEPARATORS):
        return False
    lines = first_lines(file, options.encoding)
    if not "".join(lines).strip("0123456789 \t"):  # FIMI's format, in which any number is an item
        return True
    separator = options.separator or pick_separator(lines, with_utilities=False)
    plain = [[cell.strip() for cell in line.split(separator) if cell.strip()] for line in lines]
    rows = _cut(list(enumerate(lines)), separator, name_of(file), strict=False)
    return _tidied(rows, options.header, options, Origin(name_of(file)))[0] == list(filter(None, plain))


def read_baskets(source: Any, options: ReadOptions) -> tuple[Cells, Origin]:
    """The items of each basket in a file or table, and what was done to get them."""
    if isinstance(source, File) and kind_of(source) in TEXT_KINDS:
        text = b"".join(utf8_blocks(source, options.encoding)).decode().removesuffix("\x1a\n")
        lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
        kept = [(number, line) for number, line in lines if line.lstrip()[0] not in "#%@"]
        separator = options.separator or pick_separator([line for _, line in kept], with_utilities=False)
        origin = Origin(name_of(source), paths_of(source)).noting(COMMENTS, len(lines) - len(kept))
        return _tidied(_cut(kept, separator, origin.name), options.header, options, origin)
    from lucrum.io.tables import open_table

    is_sheet = isinstance(source, File) and kind_of(source) == "excel"
    table = open_table(source, replace(options, header=False) if is_sheet else options)
    names = [name for name in table.columns if name not in table.index]
    rows = [list(_texts(row)) for chunk in table.chunks(names) for row in chunk.cells.select(names).iter_rows()]
    origin = Origin(table.source, table.files)
    if is_sheet:
        return _tidied(rows, options.header, options, origin)
    baskets, noted = _tidied([names, *rows], True, options, origin)
    return baskets, replace(noted, notes={note: 1 for note in noted.notes if note != _HEADER})


def _texts(cells: Any) -> Iterator[str]:
    for cell in cells:
        if isinstance(cell, list):
            yield from _texts(cell)
        else:
            yield "" if cell is None or cell != cell else _FLOAT.sub(r"\1", str(cell).strip())


def _cut(lines: list[tuple[int, str]], separator: str, source: str, strict: bool = True) -> Cells:
    rows, lines = [], [(number, line) for number, line in lines if not _MARKUP.fullmatch(line)]
    has_colons = all(_ID.fullmatch(line.partition(":")[0]) and ":" in line for _, line in lines)  # as in "T1: tea, jam"
    for number, line in lines:
        cells = split_line(line.replace(":", separator, has_colons), separator)
        if cells is None and strict:
            raise InputError(f"{source}, line {number}: a quote opens here and is not closed; close it, or double it")
        rows.append([cell.strip() for cell in cells or () if cell or separator != " "])
    return rows


def _tidied(rows: Cells, header: bool | None, options: ReadOptions, origin: Origin) -> tuple[Cells, Origin]:
    """The items alone: without a header, the baskets' own numbers and padding, and with lists taken apart."""
    id_columns, rows = 0, list(filter(any, rows))
    if rows and (header or (header is None and _has_header(rows, origin.name))):
        names, *rows = rows
        origin = origin.noting(_HEADER)
        id_columns = next((at for at, name in enumerate(names) if not _ID_HEADING.fullmatch(name)), 0)
    if id_columns := id_columns or int(_is_numbered(rows)):
        _refuse_lines(rows, origin.name)
        origin = origin.noting(_NUMBERED)
    if len(set(map(len, rows))) == 1:  # otherwise the rows are not padded, and NA is an item
        rows = list(map(_unpadded, rows))
    baskets = [[_FLOAT.sub(r"\1", cell) for cell in row[id_columns:] if cell] for row in rows]
    if options.item_separator or all(len(basket) <= 1 for basket in baskets):
        cells = [cell for basket in baskets for cell in basket]
        mark = options.item_separator or options.separator or pick_separator(cells, with_utilities=False)
        if options.item_separator or mark != " ":
            baskets = [[item for cell in basket for item in _listed(cell, mark) if item] for basket in baskets]
    if any(len(basket) > 2 for basket in baskets[1:]) and all(
        _FLAGS.issuperset(map(str.lower, row)) for row in baskets[1:]
    ):
        raise InputError(f"{origin.name}: the cells say yes or no for each column; use ", Option("layout", "wide"))
    return list(filter(None, baskets)), origin


def _has_header(rows: Cells, source: str) -> bool:
    """Whether the first row has headings, such as "Item 1", and no row below has one."""
    first, below = rows[0], {cell for row in rows[1:] for cell in row[1:] or row} - _PADDING
    if not below:
        return False
    if all(cell.isdigit() or not cell for cell in first):  # as pandas numbers the columns, after that of its index
        is_padded = all(len(row) == len(first) for row in rows) and any(not row[-1] for row in rows)
        numbers = first[1:] if first[:1] == [""] else first
        is_counting = numbers == list(map(str, range(len(numbers))))
        return is_counting and (numbers != first or is_padded or not any(map(str.isdigit, below)))
    if all(_ID_HEADING.fullmatch(cell) or _ITEM_HEADING.fullmatch(cell) for cell in first):
        return not any(cell in first or (_ITEM_HEADING.fullmatch(cell) and not cell.isdigit()) for cell in below)
    if count_known(first) >= 2 and below.isdisjoint(first):
        raise InputError(
            f"{source}: the first row names the columns of a table; leave out ",
            Option("layout"),
            ", or add ",
            Option("header", False),
        )
    return False


def _is_numbered(rows: Cells) -> bool:
    """Whether each row starts with a number or a date, and no other cell has one of that form."""
    if len(rows) < 2 or not all(_ID.fullmatch(row[0]) for row in rows):
        return False
    firsts, others = {row[0] for row in rows}, {_FLOAT.sub(r"\1", cell) for row in rows for cell in row[1:]} - {""}
    forms = [{re.sub(r"\d+", "0", cell) for cell in cells} for cells in (firsts, others)]
    return bool(others) and forms[0].isdisjoint(forms[1])


def _refuse_lines(rows: Cells, source: str) -> None:
    """A number that comes again is an order's, unless it counts the items in its row."""
    numbers = [row[0] for row in rows if row[0] and not _DATE.fullmatch(row[0])]
    if len(set(numbers)) < len(numbers) and any(row[0] != str(len(_unpadded(row)) - 1) for row in rows):
        problem = "the numbers in the first column repeat, as in sales lines; leave out "
        raise InputError(
            f"{source}: {problem}", Option("layout"), ", and if there is no header add ", Option("header", False)
        )


def _unpadded(cells: list[str]) -> list[str]:
    end = len(cells)
    while end and cells[end - 1] in _PADDING:
        end -= 1
    return cells[:end]


def _listed(cell: str, mark: str) -> list[str]:
    """The items in a cell, which may be written as a list in Python or R."""
    if cell[0] + cell[-1] in ("[]", "{}"):
        return [item.strip().strip("'\"") for item in cell[1:-1].split(mark)]
    return [item.strip() for item in cell.split(mark)]
