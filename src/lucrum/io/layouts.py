"""Telling SPMF text, baskets and tables apart."""

import re

from lucrum.errors import InputError
from lucrum.io.files.blocks import PADDING, read_blocks
from lucrum.io.files.sources import File, kind_of, name_of
from lucrum.io.headers import count_known
from lucrum.io.options import ReadOptions
from lucrum.io.spmf.parser import first_row

_SAMPLE_BYTES, _SAMPLE_LINES = 2048, 30
_NUMBER = r"[-+]?[\d.,]+(?:[eE][-+]?\d+)?"
_SPMF_LINE = re.compile(rf"[^:]*:\s*{_NUMBER}\s*:\s*[-+\d.][-+\d.,;|eE\s]*(?::[^:]*)?")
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
    # One line is not enough: a title that ends with the time of day looks the same.
    if all(_SPMF_LINE.fullmatch(line) for line in lines[:5]):
        return "spmf"
    if options.imply_table:
        return "long"
    if all(line.endswith("-1 -2") or "SUtility:" in line for line in lines[:5]):
        raise InputError(f"{name_of(file)}: these are SPMF's sequences, not transactions; give items:total:utilities")
    if all(_INTEGERS.fullmatch(line) for line in lines):
        return "baskets"
    if lines[0].startswith("{") or _has_header(lines):
        return "long"
    if _SPMF_LINE.fullmatch(lines[0]) or (kind != "csv" and any(":" in line for line in lines)):
        return "spmf"  # with a bad line, which its reader will name
    return "long" if kind == "csv" or "," in lines[0] or ";" in lines[0] else "baskets"


def first_lines(file: File, encoding: str | None) -> list[str]:
    """The first few lines that are neither blank nor comments."""
    for text, _ in read_blocks(file, encoding):
        if (start := first_row(text)) is not None:
            stop = text.find(b"\n", start + _SAMPLE_BYTES)
            lines = text[start : stop if stop > 0 else -len(PADDING)].decode("utf-8-sig", "replace").splitlines()
            return [line for line in map(str.strip, lines[:_SAMPLE_LINES]) if line and line[0] not in "#%@"]
    return []


def _has_header(lines: list[str]) -> bool:
    """Whether a line has well-known column names, or words stand above a column of numbers."""
    rows = [_SEPARATORS.split(line) for line in lines]
    if any(count_known(row) >= 2 for row in rows):
        return True
    if len(rows) < 2 or len(rows[0]) < 2 or any(len(row) != len(rows[0]) for row in rows):
        return False
    numeric = [[bool(re.fullmatch(_NUMBER, cell)) for cell in column] for column in zip(*rows, strict=True)]
    return any(all(column[1:]) and not column[0] for column in numeric)
