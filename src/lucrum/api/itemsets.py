"""What `mine` and `count` give."""

from decimal import Decimal
from typing import TYPE_CHECKING, NamedTuple

from lucrum.api.checks import positive
from lucrum.api.result import Result
from lucrum.core.dataset import amount

if TYPE_CHECKING:
    import polars as pl


class Itemset(NamedTuple):
    """One row of `Itemsets`. It also has a field for each column that groups or options add."""

    items: tuple[int | str, ...]
    utility: int | Decimal
    support: int
    length: int
    share: float | None  # None if the data has no gains
    labels: tuple[str, ...] | None = None


class Itemsets(Result[Itemset]):
    """What `mine` gives: itemsets by falling utility, then shorter first, then by their ids.

    The columns are `items`, `utility`, `support`, `length` and `share`, and `labels` if the data has labels.
    """

    row_type = Itemset

    @property
    def threshold(self) -> int | Decimal | None:
        """The least utility that `min_utility` or `min_share` lets through.

        It is None if neither was given, or if `min_share` comes to another amount in each group.
        """
        dataset = self.answer.dataset
        units = self.query.threshold(dataset)
        varies = dataset.group_names is not None and self.query.min_share is not None
        return None if units is None or varies else amount(units, dataset.decimals)

    @property
    def algorithm(self) -> str:
        """The algorithm that ran, which is never "auto". Groups may have had several, which are joined by "and"."""
        return str(self.answer.algorithm)

    def explain(self, top: int | None = None) -> "pl.DataFrame":
        """The columns of `to_polars` for all itemsets or the first `top`, and three more."""
        from lucrum.measures.explain import explain

        return explain(self[: positive("top", top)].answer.found, self.answer.dataset)


class Count(NamedTuple):
    """One row of `Counts`."""

    group: object
    count: int  # type: ignore[assignment]


class Counts(Result[Count]):
    """What `count` gives with groups: the columns `group` and `count`. `dict(counts)` maps one to the other."""

    row_type = Count
