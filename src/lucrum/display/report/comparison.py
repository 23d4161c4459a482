"""The groups of an answer side by side: what its leading itemsets earned in each, whether listed there or not."""

from dataclasses import replace
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from lucrum.core.answer import Answer
from lucrum.core.dataset import Dataset, amount
from lucrum.core.flat_table import FlatTable
from lucrum.display.brief import Brief
from lucrum.display.cautions import itemsets_in
from lucrum.display.figures import money
from lucrum.display.report.entries import Entry, group_name
from lucrum.io.writers.names import NO_GROUP
from lucrum.measures.explain import score_table
from lucrum.measures.steps import ONE_THREAD

_MOST_GROUPS = 13  # a year of months, and the one that it started in
_MOST_LINES = 20
_DARKEST = 0.45  # as an opacity, on which black text still reads


class Group(NamedTuple):
    name: str
    dataset: Dataset


class Cell(NamedTuple):
    text: str
    colour: str


class Comparison(NamedTuple):
    caption: str
    groups: list[Group]
    lines: list[tuple[Entry, list[Cell]]]


def groups_of(answer: Answer) -> list[Group]:
    """Every group of the data, by its code."""
    return [Group(group_name(name), own) for name, own in answer.dataset.by_group()]


def foremost(answer: Answer, groups: list[Group]) -> list[int]:
    """The codes of the groups, from the latest period or else from the largest. A selection keeps only its own."""
    codes = range(len(groups)) if answer.selected_from is None else np.unique(answer.table["group"].values).tolist()
    if not Brief(answer).by_period:
        return sorted(codes, key=lambda code: -groups[code].dataset.row_count)
    return sorted(codes, key=lambda code: (groups[code].name == NO_GROUP, -code))  # no date is not the latest


def compare(answer: Answer, entries: list[Entry], groups: list[Group]) -> Comparison | None:
    """None if there is a single group, or the rows are sequences, which cannot be scored."""
    codes = foremost(answer, groups)
    if len(codes) < 2 or answer.verb == "sequences" or not entries:
        return None
    brief, first = Brief(answer), codes[:_MOST_GROUPS]
    shown = [groups[code] for code in (sorted(first) if brief.by_period else first)]
    places = {code: place for place, code in enumerate(codes)}
    distinct: dict[frozenset[tuple[str, str]], Entry] = {}
    for entry in sorted(entries, key=lambda entry: (entry.rank, places[entry.group_number])):
        distinct.setdefault(frozenset(item[:2] for item in entry.items), entry)
    leading = list(distinct.values())[:_MOST_LINES]
    table = answer.table.take(np.array([entry.position for entry in leading]))
    earned = np.array([_scores(table, group.dataset)["utility"].values for group in shown]).T.tolist()

    caption = f"What the items earned together in each {brief.grouping}. Within a row, darker is more for each order."
    if len(shown) < len(codes):
        caption += f" These are the {len(shown)} {'latest' if brief.by_period else 'largest'} of {len(codes):,} groups."
    if len(leading) < len(distinct):
        caption += f" The rows are the {len(leading)} that lead the groups' lists."
    lines = [[amount(units, table.decimals) for units in line] for line in earned]
    return Comparison(
        caption, shown, [(entry, _cells(line, shown)) for entry, line in zip(leading, lines, strict=True)]
    )


def pooled(answer: Answer) -> Answer:
    """The itemsets that were scored in each group, scored on all the data as one."""
    whole = answer.dataset
    assert whole.group_names is not None
    columns = {option: column for option, column in whole.origin.columns.items() if option not in ("by", "period")}
    dataset = replace(whole, groups=None, group_names=None, origin=replace(whole.origin, columns=columns))
    first_group = answer.table.head(len(answer.table) // len(whole.group_names))
    return replace(answer, table=_scores(first_group, dataset), dataset=dataset)


def _scores(table: FlatTable, dataset: Dataset) -> FlatTable:
    found = itemsets_in(table)
    return score_table(found.offsets, found.items, table.catalog, dataset, ONE_THREAD)


def _cells(amounts: list[int | Decimal], groups: list[Group]) -> list[Cell]:
    """Shades go by the amount for each order, or else the largest group would be the darkest in every row."""
    rates = [float(value) / max(group.dataset.row_count, 1) for value, group in zip(amounts, groups, strict=True)]
    greatest, whole = max(map(abs, rates)) or 1, any(not -1000 < value < 1000 for value in amounts)
    return [
        Cell(
            money(round(value) if whole or not value else value),
            f"rgba({'58,120,184' if rate > 0 else '207,74,60'},{_DARKEST * abs(rate) / greatest:.2f})",
        )
        for value, rate in zip(amounts, rates, strict=True)
    ]
