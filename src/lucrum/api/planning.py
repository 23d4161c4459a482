"""From a query in the user's terms to what the engines take."""

from typing import Literal, get_args

from lucrum.api.checks import positive
from lucrum.core.arrays import Int64s
from lucrum.core.catalog import Catalog
from lucrum.core.dataset import Dataset
from lucrum.core.query import Query
from lucrum.core.text import listed
from lucrum.errors import Message, Option, QueryError
from lucrum.search.ancestors import relatives_of
from lucrum.search.constraints import ANY_LENGTH, Constraints, with_threshold
from lucrum.search.dispatch import Method

Algorithm = Literal["auto", "huikm", "inter-transaction", "hybrid"]


def method_of(algorithm: str | None, partition_size: int | None, split_length: int | None) -> Method:
    method = Method(
        algorithm or "auto", positive("partition_size", partition_size), positive("split_length", split_length)
    )
    if method.algorithm not in get_args(Algorithm):
        raise QueryError(Option("algorithm"), f" must be one of {', '.join(get_args(Algorithm))}, not {algorithm!r}")
    if method.split_length and method.algorithm != "hybrid":
        hybrid = Option("algorithm", "hybrid")
        raise QueryError(Option("split_length"), " is for ", hybrid, "; add that, or leave it out")
    if method.partition_size and method.algorithm not in ("inter-transaction", "hybrid"):
        either = Message(Option("algorithm", "inter-transaction"), " or ", Option("algorithm", "hybrid"))
        raise QueryError(Option("partition_size"), " is for ", either, "; add one, or leave it out")
    return method


def check_taxonomy(catalog: Catalog, query: Query, required: Int64s) -> None:
    if catalog.parents is None:
        return
    if query.closed:
        reason = ": a category and its item can have the same transactions, so an itemset has no single closure; use "
        raise QueryError(Option("closed"), " cannot go with ", Option("taxonomy"), reason, Option("maximal"))
    if related := sorted(set(relatives_of(catalog.parents, required).tolist()) & set(required.tolist())):
        names = listed([repr(catalog.ids[code]) for code in related], "and")
        raise QueryError(Option("include"), " names ", names, ", but no itemset holds an item beside its own category")


def constraints_of(query: Query, dataset: Dataset, total: int | None = None) -> Constraints:
    """`total` is what a percentage of support refers to: by default the transactions."""
    constraints = Constraints(
        threshold=0,
        min_length=min(query.min_length, ANY_LENGTH),
        max_length=min(query.max_length or ANY_LENGTH, ANY_LENGTH),
        min_support=min(query.least_support(dataset.row_count if total is None else total), ANY_LENGTH),
        closed=query.closed,
        maximal=query.maximal,
        average=query.average,
    )
    return with_threshold(constraints, query.exact_threshold(dataset), dataset.gains, dataset.losses)


def remedy_for(query: Query, offer_closed: bool = False) -> Message:
    """The options that would make this query's search and result smaller, the likeliest first."""
    threshold = "min_share" if query.min_share is not None else "min_utility"
    has_threshold = query.min_share is not None or query.min_utility is not None
    has_support = query.min_support > 1 or query.min_support_share
    remedies = [
        (has_threshold, "raise ", Option(threshold)),
        (query.max_length is None, "add ", Option("max_length", max(query.min_length, 4))),
        (query.max_length is not None and query.max_length > 3, "lower ", Option("max_length")),
        (not has_support, "add ", Option("min_support", 5)),
        (has_support, "raise ", Option("min_support")),
        (not has_threshold and (query.top or query.maximal), "add ", Option(threshold)),
        (query.top and query.top > 1000, "lower ", Option("top")),
        (not (query.top or query.maximal), "add ", Option("top", 100)),
        (offer_closed and not (query.top or query.closed or query.maximal), "add ", Option("closed")),
    ]
    return listed([Message(action, option) for applies, action, option in remedies if applies], "or")
