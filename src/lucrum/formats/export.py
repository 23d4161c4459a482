"""Writing transactions to a file, piece by piece, in the format that its ending names."""

import os
from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from lucrum.dataset import Dataset
from lucrum.formats.replacing import replacing
from lucrum.formats.spmf_export import write_spmf


def export(datasets: Iterable[Dataset], path: str | os.PathLike[str]) -> list[str]:
    """Write pieces that share their catalog and decimals, and give the notes that the user should see."""
    later = iter(datasets)
    first, empty = next(later), 0

    def pieces() -> Iterator[Dataset]:
        nonlocal empty
        for piece in chain([first], later):
            empty += int((np.diff(piece.rows.offsets) == 0).sum())
            yield piece

    with replacing(path, keep=first.origin.files) as stream:
        notes = write_spmf(first, pieces(), stream)
    return [*notes, f"transactions with no items are left out: {empty:,}"] if empty else notes
