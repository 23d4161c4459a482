"""What a reader gives: rows of codes and integers, and what it takes to turn them back into names and money."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, Self, TypeVar

import numpy as np

from lucrum.core.arrays import Int32s, Ints, Rows, offsets_of
from lucrum.core.catalog import Catalog
from lucrum.core.partition import Partition, group_totals, join_partitions, of_groups
from lucrum.core.text import counted
from lucrum.errors import InputError, Message

if TYPE_CHECKING:
    import polars as pl

Outcome = TypeVar("Outcome")

_MOST_FETCHED_LINES = 2**22  # about 30 MB; a group of this size is mined sooner than a cluster could share it out


class Note(NamedTuple):
    """A remark on reading, around a count: `Note("skipped ", "line", " taken for comments")`.

    Without a noun the count is not shown. The texts may be messages.
    """

    before: str
    noun: str = ""
    after: str = ""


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
    notes: Mapping[Note, int] = field(default_factory=dict)  # anything else that a summary should say
    filtered_names: frozenset[str] = frozenset()  # the ids and labels on the lines that `where` left out
    unread: Mapping[str, Message] = field(default_factory=dict)  # why a picked "customer" or "date" is not used

    def noting(self, note: Note, count: int = 1) -> "Origin":
        """This origin with `count` more of a note. A count of 0 adds nothing."""
        return replace(self, notes=Counter(self.notes) + Counter({note: count}))

    def remarks(self) -> list[Message]:
        """The notes, with their counts."""
        return [
            Message(note.before, counted(count, note.noun) if note.noun else "", note.after)
            for note, count in self.notes.items()
        ]


def join_origins(origins: Sequence[Origin]) -> Origin:
    """What reading did to all sources together, under the first one's name."""
    return replace(
        origins[0],
        files=tuple(dict.fromkeys(file for origin in origins for file in origin.files)),
        skipped_lines=sum(origin.skipped_lines for origin in origins),
        filtered_lines=sum(origin.filtered_lines for origin in origins),
        merged_lines=sum(origin.merged_lines for origin in origins),
        rounded=any(origin.rounded for origin in origins),
        notes=sum((Counter(origin.notes) for origin in origins if origin.notes), Counter[Note]()),
        filtered_names=frozenset().union(*(origin.filtered_names for origin in origins)),
        unread={role: why for origin in reversed(origins) for role, why in origin.unread.items()},
    )


class DistributedRows(Protocol):
    """Partitions on a cluster's workers."""

    row_count: int

    def map(self, function: Callable[[Partition], Outcome]) -> Iterable[Outcome]:
        """`function` on each partition, in any order."""

    def gather(self, function: Callable[[Partition], Outcome]) -> list[Outcome]:
        """`function` on each partition, in order."""

    def transform(self, function: Callable[[Partition], Any], row_count: int) -> Self:
        """The partitions that `function` makes of these, which have `row_count` rows in all."""

    def fetch(self) -> Iterator[Partition]:
        """The partitions in order, brought to this process one at a time."""


@dataclass(frozen=True)
class Dataset:
    """Transactions with their names. `gains + losses` is at most `MAX_TOTAL`."""

    rows: Rows
    catalog: Catalog
    decimals: int  # a utility of 1 in `rows` is 10 ** -decimals
    gains: int  # the sum of the positive utilities in `rows`
    losses: int  # the sum of the negative ones, as a positive number
    origin: Origin = field(default_factory=Origin)
    distributed: DistributedRows | None = None  # if set, `rows` and the next four fields are empty
    # As in `Partition`. If one of the four is None here, it is None in every partition.
    customers: Int32s | None = None
    days: Int32s | None = None
    groups: Int32s | None = None
    ids: "pl.DataFrame | None" = None
    customer_ids: "pl.Series | None" = None  # ascending
    group_names: "pl.Series | None" = None  # ascending; a null, for lines with an empty cell, comes last
    # SPMF's sequences: each row is an event, its customer is its line, and its day is its place in the line.
    is_sequence_file: bool = False

    @property
    def row_count(self) -> int:
        return self.distributed.row_count if self.distributed else len(self.rows.offsets) - 1

    @property
    def item_count(self) -> int:
        """How many entries of the catalog are no category."""
        parents = self.catalog.parents
        return len(self.catalog) - (0 if parents is None else len(np.unique(parents[parents >= 0])))

    @property
    def partition(self) -> Partition:
        """The rows that are in this process."""
        return Partition(self.rows, self.customers, self.days, self.groups, self.ids)

    def of_transactions(self) -> "Dataset":
        """This data, unless it holds sequences."""
        if self.is_sequence_file:
            remedy = "mine it with sequences (lucrum.sequences, or the command lucrum sequences)"
            raise InputError(f"{self.origin.name} holds SPMF's sequences, not transactions; {remedy}")
        return self

    def with_partition(self, partition: Partition, **changes: Any) -> "Dataset":
        """These names and totals, with other rows in this process."""
        return replace(self, **{"distributed": None, **partition._asdict(), **changes})

    def transform(self, function: Callable[[Partition], Partition], **changes: Any) -> "Dataset":
        """The data with each partition changed, wherever it is, in a way that keeps its rows and totals."""
        distributed = self.distributed and self.distributed.transform(function, self.row_count)
        return self.with_partition(function(self.partition), distributed=distributed, **changes)

    def map_partitions(self, function: Callable[[Partition], Outcome]) -> Iterable[Outcome]:
        """`function` on each partition, wherever it is, in any order. It must be possible to pickle."""
        return self.distributed.map(function) if self.distributed else [function(self.partition)]

    def map_rows(self, function: Callable[[Rows], Outcome]) -> Iterable[Outcome]:
        """Like `map_partitions`, for a function of the rows alone."""
        return self.map_partitions(partial(_on_rows, function))

    def chunks(self) -> Iterator["Dataset"]:
        """The data in this process, a partition at a time. Each has the totals of the whole."""
        return map(self.with_partition, self.distributed.fetch() if self.distributed else [self.partition])

    def by_group(self) -> Iterator[tuple[Any, "Dataset"]]:
        """Each group's name and data, by ascending name. The data has this catalog, its own totals and no groups.

        From a cluster, small groups come to this process, many at a time, and large ones stay there.
        """
        assert self.group_names is not None
        names = self.group_names.to_list()
        zeros = np.zeros((4, len(names)), np.int64)
        row_counts, lines, gains, losses = sum(
            self.map_partitions(partial(group_totals, group_count=len(names))), zeros
        )

        def group(code: int, partition: Partition, distributed: DistributedRows | None = None) -> tuple[Any, Dataset]:
            own = {"gains": int(gains[code]), "losses": int(losses[code]), "distributed": distributed}
            return names[code], self.with_partition(partition, groups=None, group_names=None, **own)

        for span in _fetched_together(lines) if self.distributed else [range(len(names))]:
            edges, partition = offsets_of(row_counts[span.start : span.stop]).tolist(), self.partition
            if self.distributed:
                small = lines[span.start] <= _MOST_FETCHED_LINES
                chosen = self.distributed.transform(partial(of_groups, span=span, keep_groups=small), edges[-1])
                if not small:
                    yield group(span.start, partition, chosen)
                    continue
                partition = join_partitions(list(chosen.fetch()))
            ordered = of_groups(partition, span)
            yield from (
                group(code, ordered.view(range(*ends))) for code, ends in zip(span, pairwise(edges), strict=True)
            )


def _on_rows(function: Callable[[Rows], Outcome], partition: Partition) -> Outcome:
    return function(partition.rows)


def _fetched_together(lines: Ints) -> Iterator[range]:
    """Spans of groups that have few lines together. A large group is alone in its span."""
    start = size = 0
    for code, own in enumerate(lines.tolist()):
        if code > start and size + own > _MOST_FETCHED_LINES:
            yield range(start, code)
            start, size = code, 0
        size += own
    if len(lines):
        yield range(start, len(lines))


def amount(units: int, decimals: int) -> int | Decimal:
    """The exact value of an integer utility."""
    return Decimal(f"{units}e-{decimals}") if decimals else units
