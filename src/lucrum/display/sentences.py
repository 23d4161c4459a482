"""The question and its answer in sentences. Integer ids without labels need no Polars."""

import numpy as np

from lucrum.core.answer import Answer
from lucrum.core.arrays import longest_row
from lucrum.core.catalog import Catalog
from lucrum.core.dataset import Dataset, Origin
from lucrum.core.flat_table import FlatTable
from lucrum.core.query import Query
from lucrum.core.text import counted, exact_percentage, first_few, listed, number, printable
from lucrum.errors import Message, Option, Part, Verb

_NAMES_SHOWN = 8
_ROWS_JUDGED = 1000  # the first rows are the ones that people read
_FEWEST_ROWS = 3  # that one item is in two rows of three says nothing
_FEWEST_TRANSACTIONS = 10  # with fewer, a support of 2 is not small
_BETTER_SUPPORT = 5


def summary(answer: Answer) -> str:
    return "\n".join(summary_lines(answer))


def summary_lines(answer: Answer) -> list[str]:
    """A line each: what was found, how the data was read, the verb's notes, and what to try."""
    count, dataset = len(answer.table), answer.dataset
    total = count if answer.selected_from is None else answer.selected_from
    is_top = total == answer.query.top and dataset.group_names is None
    head = "the top " * is_top + counted(total, _kind(answer)) if total else f"no {_kind(answer)}s"
    head = head.replace("the top 1 ", "the top ")
    if answer.verb == "count":
        head = f"counted {counted(int(answer.table['count'].values.sum()), _kind(answer))}"
    elif answer.selected_from is not None:
        head = f"{count:,} of {head}"
    engine = f" by {answer.algorithm}" if answer.algorithm else ""
    top = (
        f"; the top {answer.query.top:,} of each group" if answer.query.top and dataset.group_names is not None else ""
    )
    first = f"{head}{_conditions(answer)}, from {population(dataset, answer.counted_in)}{engine}{top}"
    chosen = [printable(f"selected by {' and '.join(answer.selections)}")] if answer.selections else []
    advice = cautions(answer) if total else what_to_try(answer).lines()
    return [printable(first), *chosen, *reading_notes(dataset.origin), *answer.notes, *advice]


def source(dataset: Dataset, contents: str) -> str:
    """On one line: how many transactions there are, their contents, and what reading did to them."""
    return "; ".join([population(dataset, contents=contents), *reading_notes(dataset.origin)])


def population(dataset: Dataset, counted_in: tuple[int, str] | None = None, contents: str = "") -> str:
    """Such as "9 transactions in 2 groups"."""
    groups = "" if dataset.group_names is None else f" in {counted(len(dataset.group_names), 'group')}"
    return counted(*counted_in or (dataset.row_count, "transaction")) + contents + groups


def reading_notes(origin: Origin) -> list[Message]:
    """The columns that were used, and what was skipped, left out, merged or rounded."""
    columns = ", ".join(f"{option}={column}" for option, column in origin.columns.items())
    notes = {
        f"columns: {columns}": columns,
        f"skipped {counted(origin.skipped_lines, 'line')} with no sale (totals, notes)": origin.skipped_lines,
        f"the filter {origin.where} left out {counted(origin.filtered_lines, 'line')}": origin.filtered_lines,
        f"merged {counted(origin.merged_lines, 'repeat')} of an item in a transaction": origin.merged_lines,
        "rounded utilities to fit 64 bits": origin.rounded,
    }
    messages = [*(Message(note) for note, applies in notes.items() if applies), *origin.remarks()]
    return [Message(*(printable(part) if isinstance(part, str) else part for part in each.parts)) for each in messages]


def cautions(answer: Answer) -> list[Message]:
    """What makes the first rows less than they seem, each with the way out. Rows that the user gave get none."""
    table = answer.table.head(_ROWS_JUDGED)
    if answer.verb == "score" or "support" not in table:
        return []
    these = f"{'the first' if len(answer.table) > len(table) else 'the'} {counted(len(table), answer.noun)}"
    bundles: list[Part] = (
        [", or find what truly sells together with ", Verb("bundles")] if answer.verb == "mine" else []
    )
    found = []
    code, rows = _commonest_item(table, answer.query)
    if 2 * rows > len(table) > 1 and rows >= min(len(table), _FEWEST_ROWS):
        exclude = Option("exclude", [*answer.query.exclude, _id(table.catalog, code)])
        name = printable(_shown(table.catalog, code))
        found.append(Message(f"{name} is in {rows:,} of {these}; add ", exclude, *bundles))
    total, unit = answer.counted_in or (answer.dataset.row_count, "transaction")
    rare = np.count_nonzero(table["support"].values <= 2)
    if total >= _FEWEST_TRANSACTIONS and 2 * rare > len(table):
        rests = f"{rare:,} of {these} {'rests' if rare == 1 else 'rest'} on only one or two {unit}s; add "
        found.append(Message(rests, Option("min_support", _BETTER_SUPPORT), *([] if found else bundles)))
    return found


def what_to_try(answer: Answer) -> Message:
    """How to widen a query that found nothing."""
    query = answer.query
    if answer.if_empty is not None:
        return answer.if_empty
    longest = max(answer.dataset.map_rows(longest_row))
    if not longest:
        return Message("the data holds no items")
    if query.min_length > longest and answer.counted_in is None:
        return Message(f"the longest transaction has {counted(longest, 'item')}, so try a shorter ", Option("length"))
    in_its_place = Message(" (or ", Option("top", 20), " in its place)")
    remedies: list[tuple[object, list[Part]]] = [
        (query.min_utility is not None, ["a lower ", Option("min_utility"), in_its_place]),
        (query.min_share is not None, ["a lower ", Option("min_share"), in_its_place]),
        (query.min_support > 1 or query.min_support_share, ["a lower ", Option("min_support")]),
        (query.min_bond, ["a lower ", Option("min_bond")]),
        (query.min_all_confidence, ["a lower ", Option("min_all_confidence")]),
        (query.min_length > 1, ["a shorter ", Option("length")]),
        (len(query.include) > 1, ["fewer items in ", Option("include")]),
        (query.exclude, ["fewer items in ", Option("exclude")]),
        (query.closed, ["leaving out ", Option("closed")]),
    ]
    return Message("try ", listed([Message(*parts) for applies, parts in remedies if applies], "or") or "a wider query")


def item_list(names: tuple[int | str, ...], conjunction: str, catalog: Catalog) -> str:
    """Names as they were given, but an id with its label."""
    given = [_given(str(name), catalog) if place < _NAMES_SHOWN else "" for place, name in enumerate(names)]
    return first_few(given, _NAMES_SHOWN, conjunction=conjunction)


def _commonest_item(table: FlatTable, query: Query) -> tuple[int, int]:
    """The item in the most rows, among those that the query did not ask for, and the number of those rows."""
    columns = [column for name in table.columns if (column := table[name]).kind == "id"]
    rows = np.concatenate([np.repeat(np.arange(len(table)), np.diff(column.row_offsets)) for column in columns])
    pairs = np.sort(np.concatenate([column.values for column in columns]).astype(np.int64) * len(table) + rows)
    counts = np.bincount(pairs[np.diff(pairs, prepend=-1) > 0] // max(len(table), 1))
    asked = {str(name).strip() for name in (*query.include, *(getattr(query, "given", None) or ()))}
    for code in np.argsort(-counts, kind="stable")[: len(asked) + 1].tolist():
        if not asked & {str(_id(table.catalog, code)), _label(table.catalog, code)}:
            return code, int(counts[code])
    return 0, 0


def _kind(answer: Answer) -> str:
    return "closed " * answer.query.closed + "maximal " * answer.query.maximal + answer.noun


def _conditions(answer: Answer) -> str:
    query, catalog, unit = answer.query, answer.dataset.catalog, (answer.counted_in or (0, "transaction"))[1]
    held = "shared by" if unit == "customer" else "in"
    conditions = [
        _threshold(query, answer.dataset),
        f"{held} at least {counted(query.min_support, unit)}" if query.min_support > 1 else "",
        f"{held} at least {exact_percentage(share)} of the {unit}s" if (share := query.min_support_share) else "",
        f"with a bond of at least {number(query.min_bond)}" if query.min_bond else "",
        f"with an all-confidence of at least {number(query.min_all_confidence)}" if query.min_all_confidence else "",
        *answer.conditions,
        f"with {item_list(query.include, 'and', catalog)}" if query.include else "",
        f"without {item_list(query.exclude, 'or', catalog)}" if query.exclude else "",
    ]
    others = ", ".join(filter(None, conditions))
    return _lengths(query) + (f" {others}" if others else "")


def _lengths(query: Query) -> str:
    if query.max_length is None:
        return f" of {query.min_length:,} or more items" if query.min_length > 1 else ""
    most = counted(query.max_length, "item")
    if query.min_length == query.max_length:
        return f" of {most}"
    return f" of {query.min_length:,} to {most}" if query.min_length > 1 else f" of up to {most}"


def _threshold(query: Query, dataset: Dataset) -> str:
    least, each = query.least_utility(dataset), " an item" * query.average
    if least is None:
        return "by utility per item" * query.average
    if query.min_share is None:
        return f"worth at least {number(least)}{each}"
    if dataset.group_names is not None:
        return f"worth at least {exact_percentage(query.min_share)} of their group's gains{each}"
    return f"worth at least {number(least)}{each} ({exact_percentage(query.min_share)} of all gains)"


def _id(catalog: Catalog, code: int) -> int | str:
    return str(catalog.ids[code]) if catalog.numbers is None else int(catalog.numbers[code])


def _label(catalog: Catalog, code: int) -> str:
    return str(_id(catalog, code) if catalog.labels is None else catalog.labels[code])


def _shown(catalog: Catalog, code: int) -> str:
    name, label = str(_id(catalog, code)), _label(catalog, code)
    return f"{label} ({name})" if label != name else f"item {name}" if catalog.numbers is not None else name


def _given(name: str, catalog: Catalog) -> str:
    labels = [] if catalog.labels is None else catalog.labels.filter(catalog.ids.cast(str) == name).to_list()
    if labels and labels[0] != name:
        return f"{labels[0]} ({name})"
    return f'"{name}"' if "," in name else name
