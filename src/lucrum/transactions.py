"""Data that has been read, ready to be mined any number of times."""

import os

from lucrum.dataset import Dataset


class Transactions:
    """What `read` and `generate` give. Mining never changes it."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset

    def __len__(self) -> int:
        return len(self.dataset.rows.offsets) - 1

    def write(self, path: str | os.PathLike[str]) -> None:
        """Save the transactions in the format that the path's ending names."""
        from lucrum.formats.export import export

        export([self.dataset], path)
