"""Writing transactions as a file that SPMF can mine, and that lucrum reads back unchanged."""

import json
from collections.abc import Iterable
from typing import Any, BinaryIO

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lucrum.core.arrays import Rows
from lucrum.core.dataset import Dataset
from lucrum.core.rows import row_chunks, sum_by_row
from lucrum.io.spmf.metadata import OWN_MARK
from lucrum.io.spmf.output import one_line, spell, write_rows

_LARGEST_ID = 10**7  # SPMF takes any positive 32-bit id, but its EFIM makes several arrays as long as the largest
_JAVA_INT = 2**31 - 1


def write_spmf(first: Dataset, chunks: Iterable[Dataset], stream: BinaryIO) -> list[str]:
    """Write the chunks, `first` among them, and give notes on what SPMF will see.

    SPMF wants positive integer ids and integer utilities. The heading says how to get the true ones back.
    """
    ids, labels = first.catalog.ids, first.catalog.labels
    kept = ids.dtype.is_integer() and ids.is_between(1, _LARGEST_ID).all()
    numbers = ids if kept else pl.int_range(1, len(ids) + 1, eager=True)
    names = labels if kept or labels is not None else ids.cast(pl.String)
    stream.write(_heading(numbers, names, None if kept else ids, first.decimals))
    spelling, weights, heaviest = spell(numbers), np.zeros(len(ids)), 0
    gaining, losing = np.zeros((2, len(ids)), np.bool_)
    for chunk in chunks:
        if chunk.losses:
            gaining[chunk.rows.items[chunk.rows.utilities > 0]] = True
            losing[chunk.rows.items[chunk.rows.utilities < 0]] = True
        write_rows(chunk.rows, spelling, stream)
        heaviest = max(heaviest, _weigh(chunk.rows, weights))
    return _notes(not kept, first.decimals, heaviest, weights.max(initial=0)) + _loss_notes(gaining, losing)


def _heading(numbers: pl.Series, names: pl.Series | None, ids: pl.Series | None, decimals: int) -> bytes:
    """The lines that `Metadata` reads, for items written as `numbers`. `ids` is None where those are the ids."""
    key: dict[str, Any] = {"decimals": decimals} if decimals else {}
    if ids is not None:
        key["ids"] = ids.cast(pl.String).to_list()
    first, items = [], []
    if names is not None:
        shown = one_line(names).str.strip_chars().replace("", "?")  # SPMF stops at an empty name
        if (changed := shown != names).any():
            key["names"] = dict(zip(numbers.filter(changed).cast(pl.String), names.filter(changed), strict=True))
        first = ["@CONVERTED_FROM_TEXT"]  # as the first line, it has SPMF print the names
        items = ("@ITEM=" + numbers.cast(pl.String) + "=" + shown).to_list()
    own = [OWN_MARK + json.dumps(key)] if key else []
    return "".join(f"{line}\n" for line in (*first, *own, *items)).encode()


def _weigh(rows: Rows, weights: NDArray[np.float64]) -> int:
    """Add each row's total, signs ignored, to the weights of its items, and give the largest total.

    An item's weight is then its TWU, which no sum that a miner makes for an itemset with that item can exceed.
    """
    heaviest = 0
    for chunk in row_chunks(rows):
        totals = sum_by_row(chunk, np.abs(chunk.utilities))
        np.add.at(weights, chunk.items, np.repeat(totals.astype(np.float64), np.diff(chunk.offsets)))
        heaviest = max(heaviest, int(totals.max(initial=0)))
    return heaviest


def _notes(renumbered: bool, decimals: int, heaviest: int, weight: float) -> list[str]:
    notes = []
    if renumbered:
        notes.append("items are numbered from 1 for SPMF; lucrum reads the ids back from the top of the file")
    if decimals:
        notes.append(
            f"utilities are multiplied by {10**decimals:,} to make them whole, so multiply a threshold for SPMF too; "
            "lucrum undoes that on reading"
        )
    if heaviest > _JAVA_INT:
        notes.append("SPMF cannot mine this file: one transaction is past its 32-bit integers. lucrum reads it exactly")
    elif weight > _JAVA_INT:
        notes.append(
            "do not trust SPMF on this file: an item's transactions add up to more than 32 bits hold, so miners such "
            "as EFIM may overflow and miss itemsets with no warning. lucrum reads it exactly"
        )
    return notes


def _loss_notes(gaining: NDArray[np.bool_], losing: NDArray[np.bool_]) -> list[str]:
    if (gaining & losing).any():
        return ["some items both gain and lose, so SPMF may miss itemsets: its miners expect each to do only one"]
    return ["there are losses, so use one of SPMF's miners for negative utilities, such as FHN"] if losing.any() else []
