"""The Excel workbook of any answer: its rows with the names first, what the headings mean, and what was asked."""

import math
import re
from collections.abc import Iterator
from functools import reduce
from typing import BinaryIO

import numpy as np
import polars as pl

from lucrum.core.answer import Answer
from lucrum.core.flat_table import FlatTable
from lucrum.display.brief import Brief
from lucrum.display.cautions import CAUTIONS, LABELS, evidence_frame
from lucrum.display.headings import Unit, headings
from lucrum.io.writers.columns import amounts
from lucrum.io.writers.xlsx import Sheet, check_size, decimal_format, write_workbook
from lucrum.search.sequences.database import customers_and_total

_SHEET_NAMES = {"mine": "Itemsets", "score": "Scores"}
_LEADING_ITEMS = 6  # further ones come after the measures, which they would push out of sight
_FROZEN_WIDTH = 100  # in characters; frozen columns that fill the window cannot be scrolled past
_ITEM_HEADING = r"Item \d+|Offer"


def write_xlsx(answer: Answer, stream: BinaryIO) -> None:
    """Write the workbook."""
    check_size(len(answer.table))
    places = dict(_item_places(answer.table))
    labelled, has_parts = answer.table.catalog.has_labels, "items" in answer.table
    check_size(0, len(places) * (1 + labelled + has_parts))
    frame = evidence_frame(answer, answer.table)
    measures = {column: heading for column, heading in headings(answer.verb).items() if column in frame}
    names, ids, parts = [], [], []
    for title, (column, path) in places.items():
        names.append(_at(frame[LABELS[column] if labelled else column], path).cast(pl.String).alias(title))
        if labelled:
            ids.append(_at(frame[column], path).cast(pl.String).alias(f"{title} ID"))
        if has_parts:
            parts.append(_at(frame["parts"], path).alias(f"{title} earned"))

    leading = [*frame.select(pl.col("^group$").alias("Group")), *names[:_LEADING_ITEMS]]
    columns = [
        *leading,
        *(frame[column].alias(heading.title) for column, heading in measures.items()),
        frame["caution"].alias("Caution"),
        *names[_LEADING_ITEMS:],
        *parts,
        *ids,
    ]
    formats = {heading.title: _number_format(frame[column], heading.unit) for column, heading in measures.items()}
    formats |= dict.fromkeys([part.name for part in parts], formats["Earned"])
    widths = np.cumsum([column.cast(pl.String).str.len_chars().max() or 0 for column in leading])
    frozen = len(leading) if widths[-1] <= _FROZEN_WIDTH else 0

    meanings = (
        {"Group": f"The {Brief(answer).grouping}. Each is taken as if it were all the data."}
        if "group" in frame
        else {}
    )
    meanings |= _item_meanings(answer.verb) | {heading.title: heading.meaning for heading in measures.values()}
    meanings["Caution"] = CAUTIONS
    if has_parts:
        meanings["Item 1 earned, ..."] = "Each item's part of what the row earned."
    if labelled:
        meanings[f"{next(iter(places))} ID, ..."] = "Each item's id in the data."
    name = _SHEET_NAMES.get(answer.verb, answer.verb.capitalize())
    sheets = [
        Sheet(name, [pl.DataFrame(columns)], formats, frozen),
        *_group_sheet(answer, formats["Earned"]),
        _prose_sheet("What the columns mean", ("Column", "Meaning"), meanings),
        _prose_sheet("About", ("About", "This workbook"), _about(answer)),
    ]
    write_workbook(sheets, stream)


def saved_itemsets(sheet: pl.DataFrame) -> pl.DataFrame | None:
    """A workbook's first sheet as `items` and `labels`, lists of text, and any `group`; None if it is no such sheet.

    An item is given by its id, or by its name in a row that someone added without one. Sequences give only an empty
    column `events`.
    """
    titles = [title for title in sheet.columns if re.fullmatch(_ITEM_HEADING, title)]
    if not titles:
        return (
            pl.DataFrame(schema=["events"]) if any(title.startswith("Purchase 1") for title in sheet.columns) else None
        )

    def first_of(*endings: str) -> pl.Expr:
        cells = [[title + ending for ending in endings if title + ending in sheet] for title in titles]
        return pl.concat_list(map(pl.coalesce, cells)).list.drop_nulls()

    lists = {"items": first_of(" ID", ""), "labels": first_of("", " ID")}
    itemsets = sheet.cast(pl.String).select(pl.col("^Group$").alias("group"), **lists)
    return itemsets.filter(pl.col("items").list.len() > 0)


def _item_places(table: FlatTable) -> Iterator[tuple[str, tuple[str, list[int]]]]:
    """The heading of each column of items, with the column of lists that it comes from and its place in them."""
    if "events" in table:
        rows, events = table["events"].offsets
        sizes, steps = np.diff(events), np.arange(rows[-1]) - np.repeat(rows[:-1], np.diff(rows))
        for step in range(steps.max(initial=0) + 1):
            widest = sizes[steps == step].max(initial=1)
            for place in range(widest):
                yield f"Purchase {step + 1}" + (f", item {place + 1}" if widest > 1 else ""), ("events", [step, place])
        return
    column = "items" if "items" in table else "antecedent"
    for place in range(np.diff(table[column].offsets[0]).max(initial=1)):
        yield f"Item {place + 1}", (column, [place])
    if "consequent" in table:
        yield "Offer", ("consequent", [])


def _at(lists: pl.Series, path: list[int]) -> pl.Series:
    return reduce(lambda outer, place: outer.list.get(place, null_on_oob=True), path, lists)


def _item_meanings(verb: str) -> dict[str, str]:
    if verb == "sequences":
        return {"Purchase 1, ...": "What a customer bought on one day, then on a later day, and so on."}
    if verb == "rules":
        return {"Item 1, ...": "What the customer has.", "Offer": "What to offer them."}
    return {"Item 1, ...": "The items that are bought together, starting with the one that earned most."}


def _number_format(values: pl.Series, unit: Unit) -> str:
    """A format that shows the column to a useful precision. The cells keep every digit."""
    sizes = values.cast(pl.Float64).abs().to_numpy()
    largest = sizes[sizes < math.inf].max(initial=0) or 1
    if unit == "fraction":
        return f"0.{'0' * max(1, -1 - math.floor(math.log10(largest)))}%"
    if unit == "ratio":
        return "[<1000000]#,##0.0;0.0E+00"
    return decimal_format(0 if values.dtype.is_integer() else max(2, 2 - math.floor(math.log10(largest))))


def _group_sheet(answer: Answer, money: str) -> list[Sheet]:
    """Every group with its size, also those that have no rows."""
    dataset = answer.dataset
    if dataset.group_names is None:
        return []
    size = customers_and_total if answer.verb == "sequences" else lambda own: (own.row_count, own.gains - own.losses)
    sizes = np.array([size(own) for _, own in dataset.by_group()]).reshape(-1, 2)
    unit = headings(answer.verb)["support"].title
    groups = {
        "Group": dataset.group_names,
        "Rows": np.bincount(answer.table["group"].values, minlength=len(sizes)),
        unit: sizes[:, 0],
        "Earned in all": amounts(sizes[:, 1], dataset.decimals),
    }
    return [Sheet("Groups", [pl.DataFrame(groups)], {"Earned in all": money, unit: "#,##0", "Rows": "#,##0"})]


def _about(answer: Answer) -> dict[str, str]:
    brief = Brief(answer)
    about = {
        "What it lists": brief.title,
        "Conditions": brief.conditions,
        "Data": brief.source,
        "Filters": " ".join(brief.filters),
        **brief.facts,
        "Take note": "One sale can count in several rows, so their amounts do not add up.",
        "How the data was read": brief.reading,
        "Algorithm": answer.algorithm,
    }
    return {title: text for title, text in about.items() if text}


def _prose_sheet(name: str, titles: tuple[str, str], lines: dict[str, str]) -> Sheet:
    return Sheet(name, [pl.DataFrame(dict(zip(titles, (list(lines), list(lines.values())), strict=True)))], prose=True)
