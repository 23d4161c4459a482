"""What a reader gives: rows of codes and integers, and what it takes to turn them back into names and money."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path

import polars as pl

from lucrum.arrays import Rows


@dataclass(frozen=True)
class Catalog:
    """The items, by code. Ids ascend with codes, so that sorting codes sorts ids."""

    ids: pl.Series  # Int64 if all are plain integers, else String in code point order
    labels: pl.Series | None = None  # String, no nulls: an item without a label shows its id

    def __len__(self) -> int:
        return len(self.ids)


@dataclass(frozen=True)
class Origin:
    """Where the data came from, and what reading did to it."""

    name: str = "data"
    files: tuple[Path, ...] = ()  # every file that was read, so that no output replaces one
    columns: Mapping[str, str] = field(default_factory=dict)  # option name to the column or expression used
    skipped_lines: int = 0  # totals and notes
    filtered_lines: int = 0  # left out by `where`
    merged_lines: int = 0  # repeats of an item in a transaction
    rounded: bool = False  # digits past what 64 bits hold were dropped


@dataclass(frozen=True)
class Dataset:
    """Transactions with their names. `gains + losses` is at most `MAX_TOTAL`."""

    rows: Rows
    catalog: Catalog
    decimals: int  # a utility of 1 in `rows` is 10 ** -decimals
    gains: int  # the sum of the positive utilities in `rows`
    losses: int  # the sum of the negative ones, as a positive number
    origin: Origin = field(default_factory=Origin)


def amount(units: int, decimals: int) -> int | Decimal:
    """The exact value of an integer utility."""
    return Decimal(f"{units}e-{decimals}") if decimals else units
