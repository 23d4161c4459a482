"""What a verb gives, and what tables, summaries and reports are made from."""

from collections.abc import Mapping
from dataclasses import dataclass

from lucrum.core.dataset import Dataset
from lucrum.core.flat_table import FlatTable
from lucrum.core.query import Query
from lucrum.errors import Message


@dataclass(frozen=True, eq=False)
class Answer:
    """Rows in the documented order, with the data and the question that they answer."""

    verb: str
    table: FlatTable
    dataset: Dataset  # the whole, also where there are groups
    query: Query
    noun: str = "itemset"  # what a row is
    counted_in: tuple[int, str] | None = None  # what supports count and how many there are, if not the transactions
    conditions: tuple[str, ...] = ()  # what was asked beyond the fields of `Query`, such as "given Teapot"
    if_empty: Message | None = None  # why there are no rows; by default the summary says which option to loosen
    notes: tuple[Message, ...] = ()  # further lines of the summary
    algorithm: str | None = None  # the one that ran, never "auto"
    headings: Mapping[str, str] | None = None  # the columns of a text table; by default the numbers, then the names
    legend: tuple[str, ...] = ()  # what those headings mean, said only beside a text table
    selections: tuple[str, ...] = ()  # the slices and filters that were applied, as text
    selected_from: int | None = None  # how many rows there were before those
