"""Saying so when every transaction has one item: then nothing sells together, and the data was likely misread."""

from dataclasses import replace

from lucrum.core.arrays import longest_row
from lucrum.core.dataset import Dataset, Note
from lucrum.errors import Message, Option

_SEPARATORS = (",", ";", "|", "+")


def noting_single_items(dataset: Dataset) -> Dataset:
    """The data, with a note if each of its transactions has one item."""
    could_be = dataset.row_count > 1 and len(dataset.rows.items) <= dataset.row_count and not dataset.is_sequence_file
    if not could_be or max(dataset.map_rows(longest_row)) != 1:
        return dataset
    note = Note(Message("every transaction has one item", _about_lists(dataset)))
    return replace(dataset, origin=dataset.origin.noting(note))


def _about_lists(dataset: Dataset) -> str:
    """Advice for items that look like lists: a third of them split into pieces, of which half come again."""
    catalog, columns = dataset.catalog, dataset.origin.columns
    for separator in _SEPARATORS if catalog.numbers is None and "item" in columns else ():
        lists = catalog.ids.str.split(separator)
        pieces = lists.explode(empty_as_null=False).str.strip_chars(" []'\"")
        if 3 * (lists.list.len() > 1).sum() >= len(lists) and 2 * pieces.is_duplicated().sum() >= len(pieces):
            options = Message(Option("item_separator", separator), " with ", Option("utility", "1"))
            return Message(", but the items look like lists: to split them, add ", options)
    return ""
