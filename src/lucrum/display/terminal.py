"""The plain-text table. Numbers come first and names last, so that no name needs padding or cutting."""

import math
import os
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
import polars as pl

from lucrum.core.arrays import ItemsetArrays
from lucrum.core.dataset import Dataset, amount
from lucrum.core.result import Result
from lucrum.core.text import counted, number
from lucrum.io.writers import names
from lucrum.io.writers.columns import in_chunks, joined, measures, part_of

TERMINAL_ROWS = 100
GAP = "  "

_BREAK = "\x1f"  # where a line may wrap; names cannot hold it, as they are escaped


def write_table(result: Result, stream: BinaryIO) -> None:
    """Write every row, but to a terminal only the first ones unless `top` says how many are wanted."""
    limit, width = len(result.found.supports), None
    if stream.isatty():
        limit, width = result.query.top or TERMINAL_ROWS, os.get_terminal_size(stream.fileno()).columns or None
    for text in table_text(result, limit, width, advice=": add --top N, or -o FILE for all of them"):
        stream.write(text.encode())


def table_text(result: Result, limit: int, width: int | None = None, advice: str = "") -> Iterator[str]:
    """The header, the first `limit` rows wrapped between items to `width`, and a count of the rows left out."""
    found, dataset = part_of(result.found, 0, limit), result.dataset
    places = share_places(found, dataset)
    widths = _widths(found, dataset, places)
    header = "".join(title.rjust(size) + GAP for title, size in widths.items())
    shown = names.shown(dataset.catalog)

    def lines(chunk: ItemsetArrays) -> str:
        cells = [
            _grouped(pl.col("utility"), widths["utility"], dataset.decimals),
            _grouped(pl.col("support"), widths["support"], 0),
            _grouped(pl.col("length"), widths["length"], 0),
            _percent(pl.col("share"), places).str.pad_start(widths["share"]),
            _wrapped(chunk, shown, len(header), width) if width else joined(chunk, shown, names.PLUS),
        ]
        rows = measures(chunk, dataset).select(pl.concat_str(cells, separator=GAP))
        return rows.write_csv(include_header=False, quote_style="never")

    yield header + "items\n"
    if len(found.supports):
        yield from in_chunks(found, lines)
    if left_out := len(result.found.supports) - len(found.supports):
        yield f"... and {counted(left_out, 'more itemset')}{advice}\n"


def share_places(found: ItemsetArrays, dataset: Dataset) -> int:
    """The decimal places that give the largest percentage three digits."""
    largest = max(map(abs, _extremes(found)))
    return max(1, 2 - math.floor(math.log10(100 * largest / dataset.gains))) if largest and dataset.gains else 1


def _extremes(found: ItemsetArrays) -> list[int]:
    return found.utilities[[0, -1]].tolist() if len(found.utilities) else [0]


def _widths(found: ItemsetArrays, dataset: Dataset, places: int) -> dict[str, int]:
    widest = {
        "utility": [number(amount(units, dataset.decimals)) for units in _extremes(found)],
        "support": [f"{found.supports.max(initial=0):,}"],
        "length": [f"{np.diff(found.offsets).max(initial=0):,}"],
        "share": [f"{units / dataset.gains:.{places}%}" for units in _extremes(found) if dataset.gains],
    }
    return {title: max(map(len, [title, *cells])) for title, cells in widest.items()}


def _grouped(values: pl.Expr, width: int, decimals: int) -> pl.Expr:
    """Numbers right-aligned in `width`, with thousands separators."""
    tail = decimals + 1 if decimals else 0
    commas = (width - tail - 1) // 4
    padded = values.cast(pl.String).str.pad_start(width - commas)
    if not commas:
        return padded
    # Commas go at fixed places, and those with no digit before them are then taken out again.
    cuts = [width - commas - tail - 3 * group for group in range(commas, 0, -1)]
    groups = [padded.str.head(cuts[0]), *(padded.str.slice(cut, 3) for cut in cuts[:-1]), padded.str.slice(cuts[-1])]
    return pl.concat_str(groups, separator=",").str.replace_many(["-,", " ,"], [" -", "  "])


def _percent(shares: pl.Expr, places: int) -> pl.Expr:
    return ((shares * 100).cast(pl.Decimal(38, places)).cast(pl.String) + "%").fill_null("")


def _wrapped(found: ItemsetArrays, shown: pl.Series, indent: int, width: int) -> pl.Series:
    room = min(max(width - indent, 20), 200)
    text = joined(found, shown, " +" + _BREAK)
    lines = text.str.extract_all(f"(.{{1,{room}}}|[^{_BREAK}]+)({_BREAK}|$)").list.join("\n" + " " * indent)
    return lines.str.replace_all(_BREAK + "\n", "\n").str.replace_all(_BREAK, " ")
