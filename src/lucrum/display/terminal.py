"""The plain-text table of any answer. No name is ever cut: on a terminal, long ones wrap."""

import copy
import math
import os
import textwrap
from collections.abc import Iterator, Mapping
from itertools import zip_longest
from typing import BinaryIO, Self

import numpy as np
import polars as pl

from lucrum.core.amounts import largest
from lucrum.core.answer import Answer
from lucrum.core.flat_table import Column, FlatTable
from lucrum.core.text import counted
from lucrum.display.sentences import summary
from lucrum.io.writers import names
from lucrum.io.writers.columns import amounts, join_lists, map_chunks

TERMINAL_ROWS = 100
GAP = "  "

_NARROWEST, _ROOMY, _WIDEST = 16, 26, 200  # for a column of names that wraps
_BREAK = "\x1f"  # where a line may wrap; names cannot hold it, as they are escaped
_DOUBLE_WIDTH = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Emoji_Presentation}\u3000-\u303f\u30fc\uff01-\uff60]"
_ROWS_FOR_PLACES = 2**16
_PLAIN_FLOATS = 1e12  # larger ones get an exponent


def write_table(answer: Answer, stream: BinaryIO) -> None:
    """Write every row, but to a terminal only the first ones unless `top` says how many are wanted."""
    limit, width = len(answer.table), None
    if stream.isatty():
        limit, width = limit if answer.query.top else TERMINAL_ROWS, os.get_terminal_size(stream.fileno()).columns
    for text in table_text(answer, limit, width or None, advice=": add --top N, or -o FILE for all of them"):
        stream.write(text.encode())


def write_as_page(answer: Answer, stream: BinaryIO) -> None:
    """The summary and the table as a web page, for an answer that has no items to make a report of."""
    from html import escape

    text = "".join([summary(answer), "\n\n", *table_text(answer, len(answer.table))])
    stream.write(f'<!doctype html>\n<meta charset="utf-8"><title>lucrum</title><pre>{escape(text)}</pre>\n'.encode())


def table_text(answer: Answer, limit: int, width: int | None = None, advice: str = "") -> Iterator[str]:
    """The header, the first `limit` rows wrapped to `width`, and a count of the rows left out."""
    table = answer.table.head(limit)
    layout = _Layout(table, _headings(answer), for_reading=answer.headings is not None)
    for place, panel in enumerate(layout.fitted(width) if width else [layout]):
        if len(table) or (answer.headings is None and not place):
            yield "\n" * bool(place) + panel.header()
        if len(table):
            yield from map_chunks(panel.lines, [table])
    if left_out := len(answer.table) - len(table):
        yield f"... and {counted(left_out, f'more {answer.noun}')}{advice}\n"


def _headings(answer: Answer) -> Mapping[str, str]:
    """The group, then the verb's choice. By default the names come last, where they need no padding."""
    empty = answer.table.head(0)
    shown = [name for name in empty.columns if empty[name].kind != "label" and name != "log10_lift"]
    default = {name: name for name in sorted(shown, key=lambda name: empty[name].kind == "id")}
    chosen = {name: title for name, title in (answer.headings or default).items() if name in empty}
    is_titled = any(title[0].isupper() for title in chosen.values())
    return {"group": "Group" if is_titled else "group", **chosen} if "group" in empty else chosen


class _Layout:
    """How wide each column is. Names are aligned to the left, and numbers to the right.

    A table `for_reading` has labels without their ids, and amounts rounded to two places unless all are below 1.
    """

    def __init__(self, table: FlatTable, headings: Mapping[str, str], for_reading: bool) -> None:
        self._table, self._headings, self._wraps = table, headings, False
        spelled = (names.short if for_reading else names.shown)(table.catalog)
        self._names = {"id": spelled, "label": spelled}
        if table.group_names is not None:
            self._names["group"] = names.escaped(table.group_names).fill_null(names.NO_GROUP)
        empty = table.head(0)
        self._texts = [name for name in headings if empty[name].kind in self._names or empty[name].offsets]
        self._places = {name: _places(table, name, for_reading) for name in headings}
        self._last = list(headings)[-1]
        self._widths = {name: self._measure(name) for name in headings if name not in self._texts or name != self._last}

    def fitted(self, width: int) -> list[Self]:
        """This table narrowed to `width`. Numbers that leave the names no room go on in further tables, beside them."""
        self._widths[self._last], self._wraps = self._measure(self._last), True

        def needs(columns: list[str], for_text: int) -> int:
            widths = (self._least(name, for_text) if name in self._texts else self._widths[name] for name in columns)
            return sum(widths) + len(GAP) * (len(columns) - 1)

        keys = [name for name in self._headings if self._table.head(0)[name].kind in self._names]
        panels = [list(self._headings)]
        if needs(panels[0], _NARROWEST) > width >= 2 * needs(keys, _NARROWEST):
            panels = [keys.copy()]
            for name in (name for name in self._headings if name not in keys):
                if panels[-1] != keys and needs([*panels[-1], name], _ROOMY) > width:
                    panels.append(keys.copy())
                panels[-1].append(name)
        return [self._narrowed(columns, width) for columns in panels]

    def _least(self, name: str, most: int) -> int:
        return max(min(self._widths[name], most), len(self._headings[name]))

    def _narrowed(self, columns: list[str], width: int) -> Self:
        """These columns, with the widest ones of names narrowed until the lines fit, as far as that can be done."""
        panel, texts = copy.copy(self), [name for name in self._texts if name in columns]
        panel._headings = {name: title for name, title in self._headings.items() if name in columns}
        panel._widths = widths = {name: min(self._widths[name], _WIDEST) for name in panel._headings}
        for _ in range(sum(widths.values()) + len(GAP) * (len(widths) - 1) - width):
            if wide := [name for name in texts if widths[name] > self._least(name, _NARROWEST)]:
                widths[max(wide, key=widths.__getitem__)] -= 1
        return panel

    def header(self) -> str:
        cells = [
            (title.ljust if name in self._texts else title.rjust)(self._widths.get(name, 0))
            for name, title in self._headings.items()
        ]
        return GAP.join(cells).rstrip() + "\n"

    def lines(self, chunk: FlatTable) -> str:
        cells = pl.DataFrame(
            {name: self._cells(chunk, name, _BREAK if self._wraps else " ") for name in self._headings}
        )
        if self._wraps:
            cells = self._wrapped(cells)
        padded = pl.concat_str(map(self._padded, self._headings), separator=GAP)
        line = padded.str.strip_chars_end(" ") if self._wraps else padded
        return cells.select(line).write_csv(include_header=False, quote_style="never")

    def _cells(self, chunk: FlatTable, name: str, space: str = " ") -> pl.Series:
        column = chunk[name]
        if column.kind in self._names:
            texts = self._names[column.kind].gather(column.values)
        else:
            texts = _numbers(column, chunk.decimals, self._places[name])
        return join_lists(texts, column.offsets, space + names.PLUS[1:], space + names.THEN[1:])

    def _measure(self, name: str) -> int:
        def widest(chunk: FlatTable) -> int:
            if name not in self._texts and len(chunk):  # the longest number is the least or the greatest
                column = chunk[name]
                extremes = np.array([np.fmin.reduce(column.values), np.fmax.reduce(column.values)])
                cells = _numbers(column._replace(values=extremes), chunk.decimals, self._places[name])
                if np.abs(extremes).max() < _PLAIN_FLOATS or extremes.dtype.kind != "f":
                    return max(map(len, cells))
            return int(self._cells(chunk, name).to_frame().select(_width(pl.first()).max()).item() or 0)

        return max(len(self._headings[name]), *map_chunks(widest, [self._table]))

    def _padded(self, name: str) -> pl.Expr:
        cell = pl.col(name)
        if name not in self._texts:
            return cell.str.pad_start(self._widths[name])
        if name == self._last:
            return cell
        return cell.str.pad_end((self._widths[name] + cell.str.len_chars() - _width(cell)).clip(0))

    def _wrapped(self, cells: pl.DataFrame) -> pl.DataFrame:
        """A row for each line."""
        widths = [self._widths[name] for name in cells.columns]
        lines = [line for row in cells.rows() for line in zip_longest(*map(_wrap, row, widths), fillvalue="")]
        return pl.DataFrame(lines, cells.schema, orient="row")


def _wrap(cell: str, width: int) -> list[str]:
    """Break before an item's plus or arrow. Only an item that is too long for a line is broken, and then indented."""
    lines: list[str] = []
    for item in cell.split(_BREAK):
        if lines and len(lines[-1]) + len(item) < width and not lines[-1].startswith(GAP):
            lines[-1] += f" {item}"
        else:
            lines += [item] if len(item) <= width else textwrap.wrap(item, width, subsequent_indent=GAP)
    return lines


def _width(text: pl.Expr) -> pl.Expr:
    """How many cells of a terminal a text takes."""
    return (
        text.str.len_chars().cast(pl.Int64) + text.str.count_matches(_DOUBLE_WIDTH) - text.str.count_matches(r"\p{Mn}")
    )


def _places(table: FlatTable, name: str, for_reading: bool) -> int:
    """How many decimal places a column of numbers is shown with."""
    first = table.head(_ROWS_FOR_PLACES)[name]
    if first.kind == "amount":
        rounds = for_reading and table.decimals and largest(first.values) >= 10**table.decimals
        return 2 if rounds else table.decimals
    if first.values.dtype.kind != "f":
        return 0
    greatest = float(np.fmax.reduce(np.abs(first.values), initial=0))
    if first.kind == "fraction":  # the greatest percentage gets three digits
        return max(1, 2 - math.floor(math.log10(100 * greatest))) if greatest else 1
    return min(1 - math.floor(math.log10(greatest)), 18) if 0 < greatest < 0.1 else 2


def _numbers(column: Column, decimals: int, places: int) -> pl.Series:
    """Numbers with thousands separators. A null is empty."""
    values = pl.Series(column.values * 100 if column.kind == "fraction" else column.values, nan_to_null=True)
    if column.kind == "amount":
        return _grouped(amounts(column.values, decimals).cast(pl.Decimal(38, places)).cast(pl.String), places)
    if not values.dtype.is_float():
        return _grouped(values.cast(pl.String), 0)
    texts = _grouped(values.cast(pl.Decimal(38, places), strict=False).cast(pl.String), places)
    if len(huge := (values.abs() >= _PLAIN_FLOATS).arg_true()):
        texts.scatter(huge, [f"{value:.2e}" for value in values.gather(huge)])
    return (texts + "%" if column.kind == "fraction" else texts).fill_null("")


def _grouped(texts: pl.Series, places: int) -> pl.Series:
    """Commas go at fixed places of the padded text, and those with no digit before them are then taken out again."""
    longest, tail = int(texts.str.len_bytes().max() or 0), places + 1 if places else 0  # type: ignore[arg-type]
    cuts = range((longest - tail - 1) % 3 + 1, longest - tail, 3)
    if not cuts:
        return texts
    padded = pl.first().str.pad_start(longest)
    groups = [padded.str.head(cuts[0]), *(padded.str.slice(cut, 3) for cut in cuts[:-1]), padded.str.slice(cuts[-1])]
    grouped = pl.concat_str(groups, separator=",").str.strip_chars_start(" ,").str.replace("-,", "-", literal=True)
    return texts.to_frame().select(grouped).to_series()
