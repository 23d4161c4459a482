"""What a reader gives: rows of codes and integers, and what it takes to turn them back into names and money."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from pathlib import Path
from typing import Protocol, TypeVar

import polars as pl

from lucrum.core.arrays import Rows

Outcome = TypeVar("Outcome")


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
    where: str | None = None
    skipped_lines: int = 0  # totals and notes
    filtered_lines: int = 0  # left out by `where`
    merged_lines: int = 0  # repeats of an item in a transaction
    rounded: bool = False  # digits past what 64 bits hold were dropped


class DistributedRows(Protocol):
    """Rows in parts, on a cluster's workers."""

    row_count: int

    def map(self, function: Callable[[Rows], Outcome]) -> Iterable[Outcome]: ...

    def fetch(self) -> Iterator[Rows]: ...


@dataclass(frozen=True)
class Dataset:
    """Transactions with their names. `gains + losses` is at most `MAX_TOTAL`."""

    rows: Rows
    catalog: Catalog
    decimals: int  # a utility of 1 in `rows` is 10 ** -decimals
    gains: int  # the sum of the positive utilities in `rows`
    losses: int  # the sum of the negative ones, as a positive number
    origin: Origin = field(default_factory=Origin)
    distributed: DistributedRows | None = None  # if set, `rows` is empty

    @property
    def row_count(self) -> int:
        return self.distributed.row_count if self.distributed else len(self.rows.offsets) - 1

    def map_rows(self, function: Callable[[Rows], Outcome]) -> Iterable[Outcome]:
        """`function` on each part of the rows, wherever it is, in any order. It must be possible to pickle."""
        return self.distributed.map(function) if self.distributed else [function(self.rows)]

    def chunks(self) -> Iterator["Dataset"]:
        """The data in this process, a part at a time. Each has the totals of the whole."""
        for rows in self.distributed.fetch() if self.distributed else [self.rows]:
            yield replace(self, rows=rows, distributed=None)


def amount(units: int, decimals: int) -> int | Decimal:
    """The exact value of an integer utility."""
    return Decimal(f"{units}e-{decimals}") if decimals else units
