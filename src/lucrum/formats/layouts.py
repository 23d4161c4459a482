"""Telling SPMF text, baskets and tables apart."""

import re

from lucrum.errors import InputError
from lucrum.formats.headers import count_known
from lucrum.formats.options import ReadOptions
from lucrum.formats.sources import File, kind_of, name_of
from lucrum.formats.text import text_blocks

_NUMBER = r"[-+]?[\d.]+(?:[eE][-+]?\d+)?"
_SPMF_LINE = re.compile(rf"[^:]*:\s*{_NUMBER}\s*:\s*{_NUMBER}(?:\s+{_NUMBER})*\s*(?::[^:]*)?")
_TIME_OF_DAY = re.compile(r"\b\d\d?:\d\d:\d\d(?:\s*$|[.+-])")
_INTEGERS = re.compile(r"[\d\s]+")
_SEPARATORS = re.compile(r"[,;\t|]")


def layout_of(file: File, options: ReadOptions) -> str:
    """The layout of a file: the one given, or the one that its first lines show. Wide tables must be announced."""
    kind = kind_of(file)
    if options.layout in ("spmf", "baskets") and kind in ("parquet", "excel"):
        raise InputError(f"{name_of(file)}: this is a table, not {options.layout} text; leave out `layout`")
    if options.layout:
        return options.layout
    if kind not in ("csv", "text"):
        return "long"
    lines = first_lines(file, options.encoding)
    if not lines:
        return "long" if kind == "csv" or options.imply_table else "spmf"
    if _SPMF_LINE.fullmatch(lines[0]) and not _TIME_OF_DAY.search(lines[0]):
        return "spmf"
    if options.imply_table:
        return "long"
    if all(_INTEGERS.fullmatch(line) for line in lines[:3]):
        return "baskets"
    if kind == "csv" or lines[0].startswith("{") or _has_header(lines):
        return "long"
    if ":" in lines[0]:
        return "spmf"
    return "long" if "," in lines[0] or ";" in lines[0] else "baskets"


def first_lines(file: File, encoding: str | None) -> list[str]:
    """The first few lines that are neither blank nor comments."""
    for block in text_blocks(file, encoding, 4096):
        if lines := [line for line in map(str.strip, block.split("\n")) if line and line[0] not in "#%@"]:
            return lines
    return []


def _has_header(lines: list[str]) -> bool:
    """Whether a line has well-known column names, or words stand above a column of numbers."""
    rows = [_SEPARATORS.split(line) for line in lines[:30]]
    if any(count_known(row) >= 2 for row in rows):
        return True
    if len(rows) < 2 or len(rows[0]) < 2 or any(len(row) != len(rows[0]) for row in rows):
        return False
    numeric = [[bool(re.fullmatch(_NUMBER, cell)) for cell in column] for column in zip(*rows, strict=True)]
    return any(all(column[1:]) and not column[0] for column in numeric)
