"""Telling SPMF text, sequences, baskets and tables apart."""

import re

from lucrum.errors import InputError, Option
from lucrum.io.files.blocks import read_blocks
from lucrum.io.files.sources import File, kind_of, name_of
from lucrum.io.options import ReadOptions
from lucrum.io.spmf.parser import first_row

TEXT_KINDS = ("csv", "text")

_SAMPLE_BYTES, _SAMPLE_LINES = 2**12, 30
_SURE_LINES = 5  # one is not enough: a title that ends with the time of day looks like SPMF
_NUMBER = r"[-+]?[\d.,]+(?:[eE][-+]?\d+)?"
_SPMF_LINE = re.compile(rf"[^:]*:\s*{_NUMBER}\s*:\s*[-+\d.][-+\d.,;|eE\s]*(?::[^:]*)?")
_SEQUENCE_LINE = re.compile(r"^\S+\[[^]]*\]\s+(?:\S+\[[-\d.]+\]|-1\b)|\sSUtility:|^[^:]*\s-1\s+-2$")
_ARFF = re.compile(rb"^\s*@data\s*$", re.IGNORECASE | re.MULTILINE)
_SEPARATORS = r"[,;\t|]"


def layout_of(file: File, options: ReadOptions) -> str:
    """The layout of a file: the one given, or the one that its first lines show. Wide tables must be announced."""
    kind = kind_of(file)
    if kind not in TEXT_KINDS:
        if options.layout in ("spmf", "sequences") and kind != "jsonl":
            raise InputError(f"{name_of(file)}: this is a table, not SPMF text; leave out ", Option("layout"))
        return options.layout or "long"
    lines = first_lines(file, options.encoding)
    if options.layout != "wide" and any(map(_SEQUENCE_LINE.search, lines[:_SURE_LINES])) and not _has_header(lines):
        return "sequences"
    is_spmf = bool(lines) and all(map(_SPMF_LINE.fullmatch, lines[:_SURE_LINES]))
    if is_spmf and options.layout == "baskets":
        raise InputError(f"{name_of(file)}: these are SPMF lines, not baskets; leave out ", Option("layout"))
    if options.layout or is_spmf:
        return options.layout or "spmf"
    if options.imply_table or not lines:
        return "long" if options.imply_table or kind == "csv" else "spmf"
    if re.fullmatch(r"[\d\s]+", "".join(lines)):
        return "baskets"
    if lines[0].startswith("{") or _has_header(lines):
        return "long"
    if _SPMF_LINE.fullmatch(lines[0]) or (kind != "csv" and any(":" in line for line in lines)):
        return "spmf"  # with a bad line, which its reader will name
    return "long" if kind == "csv" or "," in lines[0] or ";" in lines[0] else "baskets"


def first_lines(file: File, encoding: str | None) -> list[str]:
    """The first few lines that are neither blank nor comments. ARFF would pass for baskets, so it is refused."""
    for text, _ in read_blocks(file, encoding, 16 * _SAMPLE_BYTES):
        start = first_row(text)
        if _ARFF.search(text[:start]):
            raise InputError(f"{name_of(file)}: ARFF is not read; save it as CSV, and add ", Option("layout", "wide"))
        if start is not None:
            rows = text[start : text.find(b"\n", start + _SAMPLE_BYTES) + 1 or None].rstrip(b"\0").splitlines()
            stripped = (row.decode("utf-8-sig").strip() for row in rows[:_SAMPLE_LINES])
            return [line for line in stripped if line and line[0] not in "#%@"]
    return []


def is_spaced_header(line: str) -> bool:
    """Whether a line is well-known column names between spaces. One name may be two such words."""
    from lucrum.io.headers import count_known

    return not re.search(_SEPARATORS, line) and count_known(line.split(" ")) > 2


def _has_header(lines: list[str]) -> bool:
    """Whether a line has well-known column names, or words stand above a column of numbers."""
    from lucrum.io.headers import count_known

    rows = [re.split(_SEPARATORS, line) for line in lines]
    if any(count_known(row) >= 2 for row in rows) or any(map(is_spaced_header, lines[:1])):
        return True
    if len(rows) < 2 or len(rows[0]) < 2 or any(len(row) != len(rows[0]) for row in rows):
        return False
    numeric = [[bool(re.fullmatch(_NUMBER, cell)) for cell in column] for column in zip(*rows, strict=True)]
    return any(all(column[1:]) and not column[0] for column in numeric)
