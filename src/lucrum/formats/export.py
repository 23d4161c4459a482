"""Writing transactions to a file, piece by piece."""

from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path

from lucrum.dataset import Dataset


def export(datasets: Iterable[Dataset], path: Path) -> list[str]:
    """Write the pieces of one data set, and give the notes that the user should see."""
    with path.open("w", encoding="utf-8") as stream:
        for dataset in datasets:
            rows, ids = dataset.rows, dataset.catalog.ids.to_list()
            for start, end in pairwise(rows.offsets):
                items, utilities = rows.items[start:end], rows.utilities[start:end].tolist()
                fields = [ids[code] for code in items], [sum(utilities)], utilities
                print(":".join(" ".join(map(str, field)) for field in fields), file=stream)
    return []
