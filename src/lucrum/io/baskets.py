"""Baskets as people keep them: quoted, numbered, under a header, padded, or in a workbook or frame.

Plain text goes to the kernel of the SPMF reader. The rest is cut into lists of items here, and held whole.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import filterfalse, pairwise
from typing import Any

from lucrum.core.dataset import Note, Origin
from lucrum.errors import InputError, Option
from lucrum.io.files.blocks import utf8_blocks
from lucrum.io.files.quoting import split_line
from lucrum.io.files.sources import File, kind_of, name_of, paths_of
from lucrum.io.headers import count_known, listed
from lucrum.io.layouts import TEXT_KINDS
from lucrum.io.options import ReadOptions
from lucrum.io.spmf.parser import SEPARATORS, pick_separator
from lucrum.io.spmf.reader import COMMENTS, PADDING_WORDS

Cells = list[list[str]]

_TITLE = Note("took ", "row", " at the top for a title")
_HEADER = Note("took the first row for a header")
_NUMBERED = Note("took the first column for the numbers of the baskets")

_SAMPLE_BYTES = 2**12
_MOST_TITLES = 5
_FEWEST_COUNTED, _SURELY_COUNTED = 3, 8  # rows that count up: beside names, and beside numbers
_BASKET = "(?:t|tid|txn?|trx|trans(?:action)?|ord(?:er)?|basket|inv(?:oice)?|receipt|bill|cart)"
_ID_HEADING = re.compile(rf"(?i)|{_BASKET}?[ _.]?(?:id|no|nr|number)?|index|unnamed: 0|date")
_LIST_HEADING = re.compile(r"(?i)(?:item|product|article)(?:s|\(s\)|[ _]?list)")
_ITEM_HEADING = re.compile(
    rf"{_LIST_HEADING.pattern}|item|product|article|(?:(?:item|product|col(?:umn)?|v|x|unnamed:)[ _.]?)?\d+"
)
_ITEM_WORD = re.compile("(?i)item|produ|arti[ck]|sku|ware")
_DATE = re.compile(r"\d+[-/.]\d+[-/.]\d+(?:[ T][\d:]+)?")
_ID = re.compile(rf"(?i:{_BASKET}[-_ ]?)?\d+|{_DATE.pattern}")
_LABELLED = re.compile(rf"^({_ID.pattern})(?::|[.)] )")  # as in "T1: tea" and "1. tea"
_FLOAT = re.compile(r"^(\d+)\.0$")  # pandas makes floats of the integers in a padded column
_MARKUP = re.compile(r"sep=.|```\w*")  # for Excel, and around what was pasted from Markdown
_LIST = re.compile(r"\[[^][]*\]|\{[^{}]*\}")
_ERROR = re.compile(r"#N/A|#[A-Z/0]+[!?]")
_PADDING = frozenset(["", *PADDING_WORDS])
_FLAGS = frozenset(["0", "1", "true", "false"])


def is_plain(file: File, options: ReadOptions) -> bool:
    """Whether a file's first lines hold only items and separators."""
    if kind_of(file) not in TEXT_KINDS or options.header or options.item_separator:
        return False
    if options.separator not in (None, *SEPARATORS):
        return False
    heads = (_lines(block[: block.find(b"\n", _SAMPLE_BYTES) + 1 or None])[0] for block in _blocks(file, options))
    lines = next((head for head in heads if any(line for _, line in head)), [])
    texts = [line for _, line in lines]
    if not "".join(texts).strip("0123456789 \t"):  # FIMI's format, in which any number is an item
        return True
    separator = options.separator or pick_separator(texts, with_utilities=False)
    plain = [[cell.strip() for cell in line.split(separator) if cell.strip()] for line in texts]
    rows = _cut(lines, separator, name_of(file), strict=False)
    return _tidied(rows, options.header, options, Origin(name_of(file)))[0] == list(filter(None, plain))


def read_baskets(source: Any, options: ReadOptions) -> tuple[Cells, Origin]:
    """The items of each basket in a file, a table or lists, and what was done to get them."""
    if isinstance(source, File) and kind_of(source) in TEXT_KINDS:
        lines, comments = _lines(b"".join(_blocks(source, options)))
        separator = options.separator or pick_separator([line for _, line in lines], with_utilities=False)
        origin = Origin(name_of(source), paths_of(source)).noting(COMMENTS, comments)
        return _tidied(_cut(lines, separator, origin.name), options.header, options, origin)
    from polars.selectors import by_name

    from lucrum.io.tables import open_table
    from lucrum.io.tables.frames import is_frame
    from lucrum.io.tables.table import Table

    if not isinstance(source, File | Table) and not is_frame(source):
        return _tidied([_cells(basket) for basket in source], False, options, Origin("data"))
    is_sheet = isinstance(source, File) and kind_of(source) == "excel"
    table = open_table(source, replace(options, header=False) if is_sheet else options)
    names = [name for name in table.columns if name not in table.index]
    frames = [chunk.cells for chunk in table.chunks(names)]
    lists = [name for name in names if any(cells[name].dtype.is_nested() for cells in frames)]
    rows = [list(_texts(row)) for cells in frames for row in cells.select(by_name(lists or names)).iter_rows()]
    origin = Origin(table.source, table.files)
    if is_sheet:
        return _tidied(rows, options.header, options, origin)
    baskets, noted = _tidied([["items"] if lists else names, *rows], True, options, origin)
    return baskets, replace(noted, notes={note: 1 for note in noted.notes if note != _HEADER})


def _blocks(file: File, options: ReadOptions) -> Iterator[bytes]:
    return utf8_blocks(file, options.encoding, 16 * _SAMPLE_BYTES)


def _lines(text: bytes) -> tuple[list[tuple[int, str]], int]:
    """The lines that are no comments, with their numbers, and how many are."""
    lines = text.decode().removesuffix("\x1a\n").split("\n")
    kept = [(number, line) for number, line in enumerate(lines, 1) if not line.lstrip().startswith(("#", "%", "@"))]
    return [(number, line if line.strip() else "") for number, line in kept], len(lines) - len(kept)


def _cells(basket: Any) -> list[str]:
    if isinstance(basket, Mapping) or not isinstance(basket, Iterable):
        raise InputError(
            f"a basket must be a list of items, not a {type(basket).__name__}; leave out ", Option("layout")
        )
    return list(_texts([basket] if isinstance(basket, str) else basket))


def _texts(cells: Iterable[Any]) -> Iterator[str]:
    for cell in cells:
        if isinstance(cell, list):
            yield from _texts(cell)
        else:
            yield (
                ""
                if cell is None or (isinstance(cell, float) and cell != cell)
                else _FLOAT.sub(r"\1", str(cell).strip())
            )


def _cut(lines: list[tuple[int, str]], separator: str, source: str, strict: bool = True) -> Cells:
    rows, lines = [], [(number, line) for number, line in lines if not _MARKUP.fullmatch(line)]
    are_labelled = all(_LABELLED.match(line) for _, line in lines if line)
    for number, line in lines:
        if _LIST.fullmatch(line.strip()):
            rows.append([line.strip()])
            continue
        cells = split_line(_LABELLED.sub(rf"\g<1>{separator}", line) if are_labelled else line, separator)
        if cells is None and strict:
            raise InputError(f"{source}, line {number}: a quote opens here and is not closed; close it, or double it")
        rows.append([cell.strip() for cell in cells or () if cell or separator != " "])
    return rows


def _tidied(rows: Cells, header: bool | None, options: ReadOptions, origin: Origin) -> tuple[Cells, Origin]:
    """The items alone: without a header, the baskets' own numbers and padding, and with lists taken apart."""
    titles = _count_titles(rows, origin.name) if header is None else 0
    rows, origin = list(filter(any, rows))[titles:], origin.noting(_TITLE, titles)
    names: list[str] = []
    if rows and (header or (header is None and _has_header(rows, origin.name))):
        names, *rows = rows
        origin = origin.noting(_HEADER)
    is_numbered = _is_numbered(rows)
    others = _other_columns(names) or [0] * is_numbered
    if has_numbers := 0 in others and (is_numbered or _ID_HEADING.fullmatch(names[0])):
        _refuse_lines(rows, origin.name)
        origin = origin.noting(_NUMBERED)
    if named := [names[at] for at in others[bool(has_numbers) :]]:
        origin = origin.noting(Note(f"took no items from {listed(named)}"))
    if len(set(map(len, rows))) == 1:  # otherwise the rows are not padded, and NA is an item
        rows = [_unpadded([cell * (at not in others) for at, cell in enumerate(row)]) for row in rows]
    baskets = [[_FLOAT.sub(r"\1", cell) for at, cell in enumerate(row) if cell and at not in others] for row in rows]
    if errors := sorted(filter(_ERROR.fullmatch, {cell for basket in baskets for cell in basket})):
        raise InputError(f"{origin.name}: a cell holds the error {errors[0]} in place of an item; correct or clear it")
    if options.item_separator or all(len(basket) <= 1 for basket in baskets):
        baskets = _taken_apart(baskets, options)
    below = baskets[1:]
    if any(len(row) > 2 for row in below) and all(_FLAGS.issuperset(map(str.lower, row)) for row in below):
        raise InputError(f"{origin.name}: the cells say yes or no for each column; use ", Option("layout", "wide"))
    return list(filter(None, baskets)), origin


def _taken_apart(baskets: Cells, options: ReadOptions) -> Cells:
    """The baskets with each cell that lists several items replaced by them. A space alone shows no list."""
    cells = [cell for basket in baskets for cell in basket]
    mark = options.item_separator or options.separator or pick_separator(cells, with_utilities=False)
    if mark == " " and not options.item_separator:
        if not any(map(_LIST.fullmatch, cells)):
            return baskets
        mark = ","
    import polars as pl

    from lucrum.io.sales.lists import split_text

    lists = iter(split_text(pl.Series(cells, dtype=pl.String), mark).to_list())
    return [[item.strip() for _ in basket for item in next(lists)] for basket in baskets]


def _count_titles(rows: Cells, source: str) -> int:
    """How many rows stand above the baskets: single cells above a header, or rows above the only empty one."""
    filled = list(filter(any, rows))
    places = [at for at, row in enumerate(rows) if any(row)]
    gaps = [count for count, (at, next_at) in enumerate(pairwise(places), 1) if next_at > at + 1]
    if len(gaps) == 1 and gaps[0] <= _MOST_TITLES and gaps[0] * 2 < len(filled):
        above, below = (
            {cell for row in part for cell in row if cell} for part in (filled[: gaps[0]], filled[gaps[0] :])
        )
        if above.isdisjoint(below) and all(sum(map(bool, row)) < _FEWEST_COUNTED for row in filled[: gaps[0]]):
            return gaps[0]
    for count, row in enumerate(filled[:_MOST_TITLES]):
        if sum(map(bool, row)) > 1:
            return count if count and _has_header(filled[count:], source) else 0
    return 0


def _numbered_headings(names: list[str]) -> list[int]:
    """The columns that count up from 0 or 1 after one word, as "Artikel 1" and "Artikel 2" do."""
    stems = [name.rstrip("0123456789") for name in names]
    for stem in dict.fromkeys(stems):
        places = [at for at, own in enumerate(stems) if own == stem != names[at]]
        numbers = [int(names[at][len(stem) :][:9]) for at in places]
        if len(stem) > 2 and len(places) > 1 and numbers[0] < 2 and _counts_up(numbers):
            return places
    return []


def _counts_up(numbers: list[int]) -> bool:
    return numbers == list(range(numbers[0], numbers[0] + len(numbers)))


def _other_columns(names: list[str]) -> list[int]:
    """The columns without items: all but those that the header sets apart as items, or else the leading ids."""
    numbered = [at for at in _numbered_headings(names) if _ITEM_WORD.match(names[at])]  # "Side 1" leaves "Main" an item
    if items := numbered or [at for at, name in enumerate(names) if _LIST_HEADING.fullmatch(name)]:
        return [at for at, name in enumerate(names) if at not in items and (name or at < items[0])]
    return list(range(next((at for at, name in enumerate(names) if not _ID_HEADING.fullmatch(name)), 0)))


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
    if (headings := list(filterfalse(_ID_HEADING.fullmatch, first))) and all(map(_ITEM_HEADING.fullmatch, headings)):
        return not any(cell in first or (_ITEM_HEADING.fullmatch(cell) and not cell.isdigit()) for cell in below)
    if len(first) == 1 and first[0].lower() in ("basket", "transaction") and below.isdisjoint(first):
        return True
    if max(map(len, rows)) == len(first) and below.isdisjoint(first):
        stems = tuple(first[at].rstrip("0123456789") for at in _numbered_headings(first))
        if any(map(_LIST_HEADING.fullmatch, first)) or (stems and not any(cell.startswith(stems) for cell in below)):
            return True
    if count_known(first) >= 2 and below.isdisjoint(first):
        raise InputError(
            f"{source}: the first row names the columns of a table; leave out ",
            Option("layout"),
            ", or add ",
            Option("header", False),
        )
    # Words above baskets that are numbered, or that hold only numbers.
    is_words = len(rows) > _FEWEST_COUNTED and below.isdisjoint(first) and not _ID.fullmatch(first[0])
    return is_words and (_is_numbered(rows[1:]) or all(cell.isdigit() for row in rows[1:] for cell in row if cell))


def _is_numbered(rows: Cells) -> bool:
    """Whether each row starts with a number or a date, and no other cell has one of that form, or they count up."""
    if len(rows) < 2 or not all(_ID.fullmatch(row[0]) for row in rows):
        return False
    firsts, others = {row[0] for row in rows}, {_FLOAT.sub(r"\1", cell) for row in rows for cell in row[1:]} - {""}
    forms = [{re.sub(r"\d+", "0", cell) for cell in cells} for cells in (firsts, others)]
    fewest = _SURELY_COUNTED if 2 * sum(map(str.isdigit, others)) >= len(others) else _FEWEST_COUNTED
    is_counted = len(rows) >= fewest and forms[0] == {"0"} and _counts_up([int(row[0][-18:]) for row in rows])
    return bool(others) and (forms[0].isdisjoint(forms[1]) or (is_counted and all(any(row[1:]) for row in rows)))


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
