"""Data that has been read, ready to be mined any number of times."""

import os
import warnings
from typing import TYPE_CHECKING

from lucrum.core.dataset import Dataset
from lucrum.core.text import counted, printable

if TYPE_CHECKING:
    from lucrum.display.description import Description


class Transactions:
    """What `read` and `generate` give. Mining never changes it."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset

    def __len__(self) -> int:
        return self.dataset.row_count

    def __repr__(self) -> str:
        from lucrum.display.sentences import source

        contents = f" of {counted(len(self.dataset.catalog), 'item')} from {printable(self.dataset.origin.name)}"
        return f"<Transactions: {source(self.dataset, contents)}>"

    def describe(self) -> "Description":
        """Sizes, totals, the items that earn most and the heaviest transactions: as attributes, or printed."""
        from lucrum.display.description import describe

        return describe(self.dataset)

    def write(self, path: str | os.PathLike[str]) -> None:
        """Save the transactions in the format that the path's ending names, and warn of what it cannot hold."""
        from lucrum.io.writers.export import export

        for note in export(self.dataset.chunks(), path):
            warnings.warn(note, stacklevel=2)
