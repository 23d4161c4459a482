"""The rows that a page has room for, with all that it says about each."""

from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from typing import Any, NamedTuple, cast

import numpy as np
import polars as pl

from lucrum.core.answer import Answer
from lucrum.core.arrays import Int64s
from lucrum.core.flat_table import FlatTable, split_groups
from lucrum.core.text import counted
from lucrum.display.cautions import LABELS, evidence_frame, itemsets_in
from lucrum.display.figures import isolated, name
from lucrum.display.headings import Heading, headings
from lucrum.display.report.charts import Scale
from lucrum.display.report.history import History, histories
from lucrum.io.writers.names import NO_GROUP
from lucrum.measures.trends import trend

LEADING_ITEMS = 6  # the others of a row are folded away
_LISTED_ITEMS = 1000  # of one row
_MOST_ITEMS = 10_000  # of all rows; more would not fit a page, so they need not be measured

_THEN, _AND = "\N{RIGHTWARDS ARROW} ", "+ "

# The first of a verb's columns is the one that its bars show.
_COLUMNS = {
    "mine": ("average", "utility", "share", "support", "affinity", "buyers", "bond", "all_confidence"),
    "bundles": ("excess", "utility", "support", "affinity", "buyers", "buyer_share"),
    "rules": ("excess", "add_on", "confidence", "support", "missing", "affinity"),
    "score": ("utility", "excess", "support", "affinity", "buyers", "buyer_share"),
    "sequences": ("utility", "share", "support"),
}


class Item(NamedTuple):
    name: str
    id: str = ""  # empty if it is the name
    part: int | Decimal | None = None
    joint: str = ""  # what stands before it where order matters


@dataclass(frozen=True)
class Entry:
    """A row of an answer."""

    figures: dict[str, Any]
    rank: int  # within its group
    position: int  # within the answer
    group_number: int
    history: History | None

    @cached_property
    def steps(self) -> list[list[Item]]:
        """The events of a sequence, the two sides of a rule, or else all items as one step."""
        row = self.figures

        def labels(column: str) -> Any:
            return row.get(LABELS[column], row[column])

        if "events" in row:
            return list(map(_items, row["events"], labels("events")))
        if "consequent" in row:
            return [
                _items(row["antecedent"], labels("antecedent")),
                _items([row["consequent"]], [labels("consequent")]),
            ]
        parts = row["parts"] if "parts" in row and row["support"] else [None] * len(row["items"])
        return [
            [item._replace(part=part) for item, part in zip(_items(row["items"], labels("items")), parts, strict=True)]
        ]

    @cached_property
    def items(self) -> list[Item]:
        if "items" in self.figures:
            return self.steps[0]
        return [
            item._replace(joint=_AND if place else _THEN if number else "")
            for number, step in enumerate(self.steps)
            for place, item in enumerate(step)
        ]

    @property
    def leading(self) -> list[Item]:
        return self.items if len(self.items) <= LEADING_ITEMS + 1 else self.items[:LEADING_ITEMS]

    @property
    def others(self) -> list[Item]:
        return self.items[len(self.leading) :]

    @property
    def listed_others(self) -> list[Item]:
        return self.items[len(self.leading) : _LISTED_ITEMS]

    @property
    def title(self) -> str:
        names = " ".join(
            (item.joint or _AND * bool(place)) + isolated(item.name) for place, item in enumerate(self.leading)
        )
        return names + (f" and {counted(len(self.others), 'more item')}" if self.others else "")

    @property
    def group(self) -> str:
        return group_name(self.figures["group"])

    @property
    def caution(self) -> str | None:
        return cast(str | None, self.figures["caution"])


@dataclass(frozen=True)
class Ranking:
    """Entries, and the columns to show them in."""

    entries: list[Entry]
    columns: dict[str, Heading]
    grouped: bool
    dated: bool

    @property
    def ranked_by(self) -> str:
        return next(iter(self.columns))

    @cached_property
    def scale(self) -> Scale:
        return Scale.from_zero(entry.figures[self.ranked_by] for entry in self.entries)

    @property
    def has_parts(self) -> bool:
        return any(len(entry.items) > 1 and entry.items[0].part is not None for entry in self.entries)

    @property
    def groups(self) -> dict[int, str]:
        return {entry.group_number: entry.group for entry in self.entries}


def ranking(answer: Answer, most: int) -> Ranking:
    """Up to `most` rows, and at least one if there is one: each group's first, then each group's second, and so on."""
    positions, ranks = _first_rows(answer.table, most)
    table = answer.table.take(positions)
    ids = table[next(column for column in LABELS if column in table)]
    fitting = max(int(np.searchsorted(ids.row_offsets[1:], _MOST_ITEMS, side="right")), 1)
    table = table.head(fitting)
    # On a few orders the ratio to chance is huge and means nothing.
    frame = evidence_frame(answer, table).with_columns(
        pl.when(pl.col("doubt").ne_missing("few")).then(pl.col("^affinity$")).name.keep()
    )
    groups = table["group"].values if "group" in table else np.zeros(len(table), int)
    pasts = _histories(answer, table)
    rows = zip(frame.iter_rows(named=True), ranks.tolist(), positions.tolist(), groups.tolist(), pasts, strict=False)
    filled = [column for column in _COLUMNS[answer.verb] if column in frame and frame[column].count()]
    columns = {column: headings(answer.verb)[column] for column in filled}
    return Ranking([Entry(*row) for row in rows], columns, "group" in table, any(pasts))


def _first_rows(table: FlatTable, most: int) -> tuple[Int64s, Int64s]:
    """The positions of the rows that come first in their groups, and their ranks there."""
    if "group" not in table:
        positions = np.arange(min(most, len(table)))
        return positions, positions + 1
    rows = pl.DataFrame({"group": table["group"].values}).with_row_index("position")
    first = rows.with_columns(rank=pl.int_range(1, pl.len() + 1).over("group")).bottom_k(most, by=["rank", "position"])
    first = first.sort("rank", "position").cast(pl.Int64)
    return first["position"].to_numpy(), first["rank"].to_numpy()


def in_order(chosen: Ranking, count: int | None = None) -> Ranking:
    """The first `count` entries, in the answer's order."""
    return replace(chosen, entries=sorted(chosen.entries[:count], key=lambda entry: entry.position))


def group_name(value: object) -> str:
    return NO_GROUP if value is None else name(value)


def _items(ids: list[Any], labels: list[Any]) -> list[Item]:
    return [
        Item(name(label), "" if str(label) == str(key) else name(key)) for key, label in zip(ids, labels, strict=True)
    ]


def _histories(answer: Answer, table: FlatTable) -> list[History | None]:
    """Each row over time: in its group's data or, where the groups are periods, in all the data."""
    dataset, found = answer.dataset, list[History | None]([None] * len(table))
    grouped_by = dataset.origin.columns.keys() & {"by", "period"}
    if dataset.days is None or answer.verb == "sequences" or len(grouped_by) > 1:
        return found
    for rows, own in [(np.arange(len(table)), dataset)] if "period" in grouped_by else split_groups(table, dataset):
        if len(rows) and (over_time := trend(itemsets_in(table.take(rows)), own)):
            for row, history in zip(rows, histories(over_time), strict=True):
                found[row] = history
    return found
