"""Data that has been read, ready to be mined any number of times."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from lucrum.core.dataset import Dataset
from lucrum.core.text import counted, printable
from lucrum.errors import warn

if TYPE_CHECKING:
    import polars as pl

    from lucrum.display.description import Description


class Transactions:
    """What `read` and `generate` give. Mining never changes it, and `len` counts its transactions."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset

    def __len__(self) -> int:
        lines = self.dataset.customers
        if self.dataset.is_sequence_file and lines is not None:
            return int(lines.max(initial=-1)) + 1
        return self.dataset.row_count

    def __repr__(self) -> str:
        from lucrum.display.sentences import source

        contents = f" of {counted(self.dataset.item_count, 'item')} from {printable(self.dataset.origin.name)}"
        if self.dataset.is_sequence_file:
            return f"<Transactions: {counted(len(self), 'sequence')}{contents}>"
        return f"<Transactions: {source(self.dataset, contents)}>"

    def describe(self) -> "Description":
        """Measure the data.

        Returns:
            Sizes, totals, customers, dates and groups, the items that earn most and the heaviest transactions: as
            attributes, or printed.

        Examples:
            >>> import lucrum
            >>> facts = lucrum.read("examples/sales.csv").describe()
            >>> facts.transactions, facts.items, str(facts.first_date)
            (81, 17, '2026-03-02')
        """
        from lucrum.display.description import describe

        return describe(self.dataset.of_transactions())

    def holding(self, items: int | str | Iterable[int | str] | Any) -> "pl.DataFrame":
        """The transactions that hold all of some items: the evidence behind a row of a result.

        Args:
            items: One or more ids or labels, or a row of a result. A row of a group gives that group's transactions.

        Returns:
            A row for each line of those transactions. The columns are `group`, `transaction`, `customer`, `date`,
            `item`, `label` and `utility`, as far as the data has them, and `in_itemset`, which marks the lines of
            `items`. A transaction that has no id is numbered from 1, and a key of several columns gives one for each.

        Raises:
            QueryError: An item is not in the data.

        Examples:
            >>> import lucrum
            >>> lines = lucrum.read("examples/sales.csv").holding(["Espresso machine", "Milk jug"])
            >>> lines["transaction"].n_unique(), str(lines.filter("in_itemset")["utility"].sum())
            (6, '1884.00')
        """
        from lucrum.api.holding import lines_holding

        return lines_holding(self.dataset.of_transactions(), items)

    def write(self, path: str | os.PathLike[str]) -> None:
        """Save the transactions, and warn of what the format cannot hold.

        Args:
            path: The file. Its ending names the format: .txt (SPMF), .csv, .tsv, .jsonl, .parquet or .xlsx.

        Raises:
            OutputError: The file cannot be written, or is one that was read.
        """
        from lucrum.io.writers.export import export

        for note in export(self.dataset.of_transactions().chunks(), path):
            warn(note)
