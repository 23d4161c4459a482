"""The question and its answer in sentences. Options are named as in error messages, for the command to respell."""

from decimal import Decimal

from lucrum.core.arrays import longest_row
from lucrum.core.dataset import Catalog, Dataset, Origin, amount
from lucrum.core.query import Query
from lucrum.core.result import Result
from lucrum.core.text import counted, listed, number, printable

_NAMES_SHOWN = 8


def summary(result: Result) -> str:
    """One line: how many itemsets, what was asked, of which data, and what to try if there are none."""
    count = len(result.found.supports)
    answer = f"{_head(result.query, count)}{_conditions(result)}"
    advice = "" if count else f"; {what_to_try(result)}"
    return printable(f"{answer}, from {source(result.dataset, f' by {result.algorithm}', advice)}")


def source(dataset: Dataset, *remarks: str) -> str:
    """How many transactions there are, any remarks, and what reading did to them."""
    notes = "".join(f"; {note}" for note in reading_notes(dataset.origin))
    return counted(dataset.row_count, "transaction") + "".join(remarks) + notes


def question(result: Result, noun: str = "itemset") -> str:
    """What was asked, such as "The top 20 itemsets of 3 items, without POST"."""
    query = result.query
    head = f"The top {counted(query.top, _kind(query, noun))}" if query.top else f"All {_kind(query, noun)}s"
    return printable(head + _conditions(result))


def reading_notes(origin: Origin) -> list[str]:
    """The columns that were used, and what was skipped, left out, merged or rounded."""
    columns = ", ".join(f"{option}={column}" for option, column in origin.columns.items())
    notes = {
        f"columns: {columns}": columns,
        f"skipped {counted(origin.skipped_lines, 'line')} with no sale (totals, notes)": origin.skipped_lines,
        f"the filter {origin.where} left out {counted(origin.filtered_lines, 'line')}": origin.filtered_lines,
        f"merged {counted(origin.merged_lines, 'repeat')} of an item in a transaction": origin.merged_lines,
        "rounded utilities to fit 64 bits": origin.rounded,
    }
    return [printable(note) for note, applies in notes.items() if applies]


def what_to_try(result: Result) -> str:
    """How to widen a query that found nothing."""
    query = result.query
    longest = max(result.dataset.map_rows(longest_row))
    if not longest:
        return "the data holds no items"
    if query.min_length > longest:
        return f"the longest transaction has {counted(longest, 'item')}, so try a shorter `length`"
    threshold = "min_utility" if query.min_share is None else "min_share"
    remedies = {
        f"a lower `{threshold}` (or `top=20` in its place)": result.threshold is not None,
        "a lower `min_support`": query.min_support > 1,
        "a shorter `length`": query.min_length > 1,
        "fewer items in `include`": len(query.include) > 1,
        "fewer items in `exclude`": bool(query.exclude),
        "leaving out `closed`": query.closed,
    }
    return "try " + (listed([remedy for remedy, applies in remedies.items() if applies], "or") or "a wider query")


def _kind(query: Query, noun: str = "itemset") -> str:
    return "closed " * query.closed + "maximal " * query.maximal + noun


def _head(query: Query, count: int) -> str:
    if not count:
        return f"no {_kind(query)}s"
    return "the top " * (count == query.top) + counted(count, _kind(query))


def _conditions(result: Result) -> str:
    query, catalog = result.query, result.dataset.catalog
    conditions = [
        _threshold(result),
        f"in at least {counted(query.min_support, 'transaction')}" if query.min_support > 1 else "",
        f"with {_names(query.include, 'and', catalog)}" if query.include else "",
        f"without {_names(query.exclude, 'or', catalog)}" if query.exclude else "",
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


def _threshold(result: Result) -> str:
    if result.threshold is None:
        return ""
    share = result.query.min_share
    of_gains = "" if share is None else f" ({number(Decimal(share * 100).normalize())}% of all gains)"
    return f"worth at least {number(amount(result.threshold, result.dataset.decimals))}{of_gains}"


def _names(names: tuple[int | str, ...], conjunction: str, catalog: Catalog) -> str:
    others = [counted(len(names) - _NAMES_SHOWN, "other")] if len(names) > _NAMES_SHOWN else []
    return listed([*(_name(str(name), catalog) for name in names[:_NAMES_SHOWN]), *others], conjunction)


def _name(name: str, catalog: Catalog) -> str:
    """A name as it was given, but an id with its label."""
    labels = [] if catalog.labels is None else catalog.labels.filter(catalog.ids.cast(str) == name).to_list()
    if labels and labels[0] != name:
        return f"{labels[0]} ({name})"
    return f'"{name}"' if "," in name else name
