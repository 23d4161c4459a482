"""What `mine` and `count` give."""

from decimal import Decimal
from typing import TYPE_CHECKING, NamedTuple

from lucrum.api.checks import positive
from lucrum.api.result import Result
from lucrum.core.flat_table import with_measured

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
        """The least utility, or with `average` the least average, that `min_utility` or `min_share` lets through.

        It is None if neither was given, or if `min_share` comes to another amount in each group.
        """
        varies = self.answer.dataset.group_names is not None and self.query.min_share is not None
        return None if varies else self.query.least_utility(self.answer.dataset)

    @property
    def algorithm(self) -> str:
        """The algorithm that ran, which is never "auto". Groups may have had several, which are joined by "and"."""
        return str(self.answer.algorithm)

    def explain(self, top: int | None = None) -> "pl.DataFrame":
        """Measure the itemsets on their own data, as `score` does.

        Args:
            top: Measure only the first N rows.

        Returns:
            The columns of `to_polars`, then `parts`, `lift`, `log10_lift` and the other measures of `Bundles`. `lift`
            is the support over what it would be if the items were independent. It is infinite past 1e308, where
            `log10_lift` still holds.

        Raises:
            QueryError: `top` is below 1.

        Examples:
            >>> import lucrum
            >>> lucrum.mine("examples/bakery.txt", top=1).explain()["parts"].to_list()
            [[27, 10]]
        """
        from lucrum.io.writers.columns import to_frame
        from lucrum.measures.explain import measure_columns

        table = self.answer.table.head(positive("top", top) or len(self))
        return to_frame(
            with_measured(table, self.answer.dataset, lambda own, data: measure_columns(own.itemsets(), data))
        )


class Count(NamedTuple):
    """One row of `Counts`."""

    group: object
    count: int  # type: ignore[assignment]


class Counts(Result[Count]):
    """What `count` gives with groups: the columns `group` and `count`. `dict(counts)` maps one to the other."""

    row_type = Count

    def _repr_html_(self) -> None:
        """A notebook shows the text table."""
