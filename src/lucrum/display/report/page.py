"""The report: one page that holds all it needs, and forbids itself any request."""

from bisect import bisect_right
from collections import Counter
from itertools import accumulate
from typing import Any, BinaryIO

from lucrum.core.answer import Answer
from lucrum.core.text import counted, first_few
from lucrum.display.brief import Brief
from lucrum.display.cautions import CAUTIONS
from lucrum.display.figures import isolated
from lucrum.display.report.advice import Advice, advise, lead
from lucrum.display.report.charts import Scale, Scatter, scatter
from lucrum.display.report.comparison import Group, compare, foremost, groups_of, pooled
from lucrum.display.report.entries import Entry, Item, Ranking, in_order, ranking
from lucrum.display.report.history import MEANING
from lucrum.display.report.rendering import template

MOST_ROWS = 1000
TABLE_BYTES = 560_000  # keeps the whole page well under 1 MB
_CARDS = 6
_DOTS, _NUMBERED_DOTS = 100, 10
_COMMON_ITEMS = 8
_GROUPS_NAMED = 5


def write_report(answer: Answer, stream: BinaryIO) -> None:
    """Write the page."""
    chosen = ranking(answer, MOST_ROWS)
    macros: Any = template("ranking.html").module
    cells = {entry.position: macros.cells(chosen, entry, True) for entry in chosen.entries}
    fitting = bisect_right(list(accumulate(len(row.encode()) for row in cells.values())), TABLE_BYTES)
    table = in_order(chosen, max(fitting, 1))
    groups = groups_of(answer) if table.grouped else []
    common = _common_items(table)
    meanings = {heading.title: heading.meaning for heading in table.columns.values()}
    page = template("report.html").render(
        brief=Brief(answer),
        notices=_notices(answer, table, groups),
        lead=lead(answer, table.entries, common),
        cards=_cards(answer, table, groups),
        comparison=compare(answer, table.entries, groups) if groups else None,
        scatter=_scatter(table),
        common=common if len(common) > 2 else [],
        common_scale=Scale.from_zero([len(table.entries)]),
        table=table,
        cells=cells,
        keys=_sort_keys(table),
        meanings=meanings | ({"Trend": MEANING} if table.dated else {}) | {"Caution": CAUTIONS},
    )
    stream.write(page.encode())


def _notices(answer: Answer, table: Ranking, groups: list[Group]) -> list[str]:
    """What the page lacks, and why."""
    shown, total = len(table.entries), len(answer.table)
    if not total:
        return [Brief(answer).why_empty]
    notices = []
    if shown < total:
        which = (
            f"{shown:,} of {counted(total, 'row')}, the first of each group"
            if groups
            else f"the first {shown:,} of {total:,} rows"
        )
        notices.append(f"This page has room for {which}. A workbook or a CSV file can hold them all.")
    filled = set(answer.table["group"].values.tolist()) if groups else ()
    if answer.selected_from is None and (
        empty := [isolated(group.name) for code, group in enumerate(groups) if code not in filled]
    ):
        notices.append(f"Nothing qualifies in {first_few(empty, _GROUPS_NAMED, 'other group')}.")
    return notices


def _cards(answer: Answer, table: Ranking, groups: list[Group]) -> list[Advice]:
    """The first rows; or the best of the foremost groups; or the scores that rose and fell most."""
    if not groups or len(table.groups) < 2:
        return [advise(entry, answer.verb, f"{entry.rank}.") for entry in table.entries[:_CARDS]]
    if answer.verb == "score" and answer.selected_from is None:
        overall = ranking(pooled(answer), MOST_ROWS)
        entries = sorted(overall.entries, key=lambda entry: -(_change(entry) or 0))
        if overall.dated:
            del entries[_CARDS // 2 : -(_CARDS // 2)]
        return [advise(entry, answer.verb, "Overall:") for entry in entries[:_CARDS]]
    best = {entry.group_number: entry for entry in table.entries if entry.rank == 1}
    entries = [best[code] for code in foremost(answer, groups) if code in best]
    return [advise(entry, answer.verb, f"{entry.group}:") for entry in entries[:_CARDS]]


def _scatter(table: Ranking) -> Scatter | None:
    entries = table.entries[:_DOTS]
    if table.grouped or len(entries) <= _CARDS or table.ranked_by == "excess":
        return None
    supports, amounts = ([entry.figures[column] for entry in entries] for column in ("support", "utility"))
    return scatter(supports, amounts, [str(entry.rank) for entry in entries[:_NUMBERED_DOTS]])


def _common_items(table: Ranking) -> list[tuple[Item, int]]:
    """The items that are in several rows."""
    counts = Counter(item for entry in table.entries for item in dict.fromkeys(Item(*each[:2]) for each in entry.items))
    common = [(item, count) for item, count in counts.most_common(_COMMON_ITEMS) if count > 2]
    return [] if table.grouped else common


def _sort_keys(table: Ranking) -> list[str]:
    """For each row, its place in each column. JavaScript's numbers could not tell all amounts apart."""
    entries = table.entries
    columns: list[list[Any]] = [[entry.position for entry in entries]]
    columns += [[entry.group_number for entry in entries]] * table.grouped
    columns += [[0] * len(entries)]  # the browser sorts names, as it knows the reader's alphabet
    columns += [[entry.figures[column] for entry in entries] for column in table.columns]
    columns += [[_change(entry) for entry in entries]] * table.dated

    def places(values: list[Any]) -> list[str]:
        order = {value: str(place) for place, value in enumerate(sorted(set(values) - {None}))}
        return [order.get(value, "") for value in values]

    return [",".join(keys) for keys in zip(*map(places, columns), strict=True)]


def _change(entry: Entry) -> float | None:
    return entry.history.drift if entry.history else None
