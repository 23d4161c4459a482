"""What mining gives, and writers take."""

from dataclasses import dataclass

from lucrum.core.arrays import ItemsetArrays
from lucrum.core.dataset import Dataset
from lucrum.core.query import Query


@dataclass(frozen=True)
class Result:
    """Itemsets in the documented order, with the data and the question that they answer."""

    found: ItemsetArrays
    dataset: Dataset
    query: Query
    threshold: int | None  # `min_utility` or `min_share` in the dataset's units; None if neither was given
    algorithm: str  # the one that ran, never "auto"
