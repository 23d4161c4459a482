"""The items of a data set, by code. Polars is imported only when a Series is asked for."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from lucrum.core.arrays import Int64s

if TYPE_CHECKING:
    import polars as pl


class Catalog:
    """Ids ascend with codes, so that sorting codes sorts ids. It is never changed once made.

    With a taxonomy, the categories are entries too, and `parents` has each code's parent, or -1.
    """

    def __init__(
        self,
        ids: "pl.Series | Int64s",
        labels: "pl.Series | Sequence[str] | None" = None,
        parents: Int64s | None = None,
    ) -> None:
        self._ids, self._labels, self.parents = ids, labels, parents

    def __len__(self) -> int:
        return len(self._ids)

    @property
    def has_labels(self) -> bool:
        return self._labels is not None

    @cached_property
    def numbers(self) -> Int64s | None:
        """The ids, if they are integers."""
        if isinstance(self._ids, np.ndarray):
            return self._ids
        return self._ids.to_numpy() if self._ids.dtype.is_integer() else None

    @cached_property
    def ids(self) -> "pl.Series":
        """Int64 if all are plain integers, else String in code point order."""
        import polars as pl

        return pl.Series(self._ids) if isinstance(self._ids, np.ndarray) else self._ids

    @cached_property
    def labels(self) -> "pl.Series | None":
        """String, with no nulls: an item without a label shows its id."""
        if self._labels is None:
            return None
        import polars as pl

        return self._labels if isinstance(self._labels, pl.Series) else pl.Series(self._labels, dtype=pl.String)
