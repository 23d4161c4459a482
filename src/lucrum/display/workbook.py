"""The Excel workbook: a sheet of itemsets, and one that says how they were found."""

from collections.abc import Iterable
from typing import Any, BinaryIO

import polars as pl

from lucrum.core.dataset import Dataset
from lucrum.core.result import Result
from lucrum.core.text import counted
from lucrum.display.sentences import question, reading_notes
from lucrum.display.terminal import share_places
from lucrum.errors import OutputError
from lucrum.io.writers.columns import in_chunks, part_of, text_frames
from lucrum.io.writers.names import PLUS, delimited
from lucrum.io.writers.xlsx import CELL_LENGTH, NUMBER_DIGITS, SHEET_ROWS, workbook

_WIDTHS = {"items": 45, "utility": 16, "support": 11, "length": 10, "share": 11, "labels": 100}


def write_xlsx(result: Result, stream: BinaryIO) -> None:
    """Names are text cells, so that none becomes a formula, a link or a number."""
    frame = text_frames(result.dataset, delimited, PLUS)
    _refuse_past(len(result.found.supports), SHEET_ROWS - 1, "itemsets", "sheet", "top")
    for longest in in_chunks(result.found, lambda chunk: _longest_cell(frame(chunk))):
        _refuse_past(longest, CELL_LENGTH, "characters of an itemset", "cell", "max_length")

    with workbook(stream) as book:
        sheet = _add_itemset_sheet(book, result, frame(part_of(result.found, 0, 0)).columns)
        _fill(sheet, in_chunks(result.found, frame), result.dataset)
        _add_about_sheet(book, result)


def _refuse_past(size: int, limit: int, what: str, place: str, option: str) -> None:
    if size > limit:
        raise OutputError(
            f"{size:,} {what} do not fit an Excel {place}, which holds {limit:,}; "
            f"write .csv or .parquet, or set `{option}`"
        )


def _longest_cell(frame: pl.DataFrame) -> int:
    text = pl.col(pl.String).str
    units = text.len_chars() + text.count_matches("[\U00010000-\U0010ffff]")
    return int(frame.select(pl.max_horizontal(units.max())).item() or 0)


def _add_itemset_sheet(book: Any, result: Result, columns: list[str]) -> Any:
    formats = {
        "utility": ("#,##0." + "0" * min(result.dataset.decimals, 30)).rstrip("."),
        "support": "#,##0",
        "length": "#,##0",
        "share": f"0.{'0' * share_places(result.found, result.dataset)}%",
    }
    sheet = book.add_worksheet("Itemsets")
    for place, name in enumerate(columns):
        # The text format keeps a name as text when its cell is edited.
        sheet.set_column(place, place, _WIDTHS[name], book.add_format({"num_format": formats.get(name, "@")}))
    sheet.write_row(0, 0, columns, book.add_format({"bold": True}))
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, len(result.found.supports), len(columns) - 1)
    return sheet


def _fill(sheet: Any, frames: Iterable[pl.DataFrame], dataset: Dataset) -> None:
    rows = (row for frame in frames for row in frame.iter_rows())
    for row, (items, utility, support, length, share, *labels) in enumerate(rows, start=1):
        sheet.write_string(row, 0, items)
        if abs(utility) * 10**dataset.decimals < 10**NUMBER_DIGITS:
            sheet.write_number(row, 1, utility)
        else:  # Excel would round it
            sheet.write_string(row, 1, f"{utility:f}" if dataset.decimals else str(utility))
        sheet.write_row(row, 2, (support, length, share))
        if labels:
            sheet.write_string(row, 5, labels[0])


def _add_about_sheet(book: Any, result: Result) -> None:
    dataset = result.dataset
    facts = {
        "Question": question(result),
        "Data": f"{counted(dataset.row_count, 'transaction')} from {dataset.origin.name}",
        "Reading": "; ".join(reading_notes(dataset.origin)) or "as given",
        "Algorithm": result.algorithm,
    }
    sheet = book.add_worksheet("About")
    sheet.set_column(0, 0, 12, book.add_format({"bold": True, "valign": "top"}))
    sheet.set_column(1, 1, 110, book.add_format({"text_wrap": True}))
    for row, (title, text) in enumerate(facts.items()):
        sheet.write_string(row, 0, title)
        sheet.write_string(row, 1, text)
