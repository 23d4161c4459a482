"""`bundles` and `rules`: check the question, and rank the data or each of its groups."""

from collections import Counter
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from functools import cached_property, partial
from typing import Any

import numpy as np

from lucrum.api.checks import ItemNames, Number, fraction, item_names, make_query, positive, suggests_options, switch
from lucrum.api.item_codes import included_and_excluded, item_codes
from lucrum.api.measured import Bundles, Rules
from lucrum.api.running import Job
from lucrum.core.answer import Answer
from lucrum.core.arrays import Ints
from lucrum.core.bundle_query import MAX_BUYER_SHARE, MIN_SUPPORT, BundleQuery
from lucrum.core.dataset import Dataset
from lucrum.core.extras import require_extra
from lucrum.core.flat_table import FlatTable
from lucrum.display import bundle_text
from lucrum.errors import Message, Option, QueryError
from lucrum.measures.chance import LONGEST
from lucrum.measures.explain import bundle_table, rule_table
from lucrum.measures.ranking import NOTHING, Request, Shortfall, rank
from lucrum.measures.sound import Filters
from lucrum.search.scheduler import Scheduler

MAX_RESULTS = 2_000_000  # each takes a few hundred bytes while it is measured, and far longer to find than an itemset
_MAX_LENGTH = 3


@suggests_options
def bundles(
    data: object,
    *,
    top: int | None = 20,
    length: int | None = None,
    min_length: int | None = None,
    max_length: int | None = None,
    min_support: int | str | None = MIN_SUPPORT,
    max_buyer_share: Number | None = MAX_BUYER_SHARE,
    include: ItemNames | None = None,
    exclude: ItemNames | None = None,
    overlap: bool = False,
    threads: int | None = None,
    client: Any = None,
    progress: bool | None = None,
    max_itemsets: int | None = None,
) -> Bundles:
    """Find the few items that truly sell together, ranked by what they earn beyond chance.

    A bundle and each of its subsets are bought together more often than chance explains in transactions of the same
    size. Its `excess` describes the past, and is no promise of what a promotion will do.

    Args:
        data: `Transactions`, or anything that `read` takes without options. Each group is answered on its own.
        top: How many bundles to keep, or None for all.
        length: The number of items, from 2 to 6.
        min_length: The least number of items; 2 by default.
        max_length: The greatest number of items; by default 3, or as many as `min_length` or `include` need.
        min_support: The least number of transactions that hold a bundle, or a share of them such as "1%".
        max_buyer_share: The most of a bundle's utility that may come from one customer: 0.25 or "25%".
        include: Ids or labels that a bundle must all have.
        exclude: Ids or labels that it must not have.
        overlap: Keep a bundle that shares an item with a better one. Included items never count as shared.
        threads: How many threads search. By default, one for each core.
        client: A Dask client, to search on its cluster.
        progress: Whether a long search shows a bar. By default it does on a terminal.
        max_itemsets: Refuse a larger result. The default is 2 million.

    Returns:
        The bundles by falling excess, then shorter first, then by their ids. If there are none, `summary()` says why.

    Raises:
        InputError: The data cannot be read.
        QueryError: An option is out of range, or contradicts another.
        LimitError: The result would be past `max_itemsets`, or the job past the memory that there is.

    Examples:
        >>> import lucrum
        >>> best = lucrum.bundles("examples/shop.csv")[0]
        >>> best.labels, best.support, round(best.affinity, 1)
        (('Espresso beans', 'Grinder'), 56, 3.2)
    """
    include = item_names("include", include)
    if length is None:
        min_length = 2 if min_length is None else min_length
        needed = max(_MAX_LENGTH, positive("min_length", min_length) or 0, min(len(set(include)), LONGEST))
        max_length = needed if max_length is None else max_length
    query = _query(
        top=top,
        length=length,
        min_length=min_length,
        max_length=max_length,
        min_support=min_support,
        max_buyer_share=max_buyer_share,
        include=include,
        exclude=exclude,
        overlap=switch("overlap", overlap),
    )
    job = Job(data, threads, client, progress, MAX_RESULTS if max_itemsets is None else max_itemsets)
    return Bundles(_Ranker("bundles", query, job).answer())


@suggests_options
def rules(
    data: object,
    *,
    given: ItemNames | None = None,
    top: int | None = 20,
    max_length: int | None = _MAX_LENGTH,
    min_support: int | str | None = MIN_SUPPORT,
    max_buyer_share: Number | None = MAX_BUYER_SHARE,
    min_confidence: Number | None = 0,
    exclude: ItemNames | None = None,
    threads: int | None = None,
    client: Any = None,
    progress: bool | None = None,
    max_itemsets: int | None = None,
) -> Rules:
    """Find what to offer someone who has certain items, ranked by what the offer earns beyond chance.

    Each itemset that `bundles` would trust gives a rule for each of its items.

    Args:
        data: `Transactions`, or anything that `read` takes without options. Each group is answered on its own.
        given: A basket, as ids or labels. The antecedent then lies within it and the consequent does not, and each
            consequent comes once, with its best rule.
        top: How many rules to keep, or None for all.
        max_length: The greatest number of items in a rule, the consequent included: from 2 to 6.
        min_support: The least number of transactions that hold all of a rule's items, or a share such as "1%".
        max_buyer_share: The most of those items' utility that may come from one customer: 0.25 or "25%".
        min_confidence: The least share of the transactions with the antecedent that have the consequent.
        exclude: Ids or labels that a rule must not have.
        threads: How many threads search. By default, one for each core.
        client: A Dask client, to search on its cluster.
        progress: Whether a long search shows a bar. By default it does on a terminal.
        max_itemsets: Refuse a larger result. The default is 2 million.

    Returns:
        The rules by falling excess, then shorter antecedent first, then by its ids, then by consequent.

    Raises:
        InputError: The data cannot be read.
        QueryError: An option is out of range, or names no item of the data.
        LimitError: The result would be past `max_itemsets`, or the job past the memory that there is.

    Examples:
        >>> import lucrum
        >>> best = lucrum.rules("examples/shop.csv", given="Teapot")[0]
        >>> best.consequent_label, round(best.confidence, 2)
        ('Green tea', 0.5)
    """
    query = _query(
        top=top,
        min_length=2,
        max_length=_MAX_LENGTH if max_length is None else max_length,
        min_support=min_support,
        max_buyer_share=max_buyer_share,
        exclude=exclude,
        given=None if given is None else item_names("given", given),
        min_confidence=fraction("min_confidence", min_confidence) or Decimal(0),
        overlap=given is None,
    )
    job = Job(data, threads, client, progress, MAX_RESULTS if max_itemsets is None else max_itemsets)
    return Rules(_Ranker("rules", query, job).answer())


def on_cluster(job: Job, dataset: Dataset) -> Dataset:
    """The data, sent to the job's cluster if it has one and the data is not there yet."""
    if (client := job.client_for(dataset)) is None or dataset.distributed is not None:
        return dataset
    require_extra("cluster", "mining on a cluster")
    from lucrum.cluster.dask_rows import DaskRows

    return replace(dataset, distributed=DaskRows.send(client, dataset.partition._replace(ids=None)))


def _query(min_support: int | str | None, max_buyer_share: Number | None, **options: Any) -> BundleQuery:
    for name in ("length", "min_length", "max_length"):
        if (length := positive(name, options.get(name))) is not None and not 2 <= length <= LONGEST:
            why = "one item has no companion" if length < 2 else "longer itemsets cannot be compared with chance"
            raise QueryError(Option(name), f" must be from 2 to {LONGEST}, not {length}: {why}")
    share = fraction("max_buyer_share", MAX_BUYER_SHARE if max_buyer_share is None else max_buyer_share)
    if not share:
        raise QueryError(Option("max_buyer_share"), " must be above 0; 1 allows a single customer")
    support = MIN_SUPPORT if min_support is None else min_support
    return make_query(BundleQuery, min_support=support, max_buyer_share=share, **options)


class _Ranker:
    """One query, for the data or each of its groups."""

    def __init__(self, verb: str, query: BundleQuery, job: Job) -> None:
        self._verb, self._query, self._job = verb, query, job
        self._table = rule_table if verb == "rules" else bundle_table
        self._shortfalls: list[Shortfall] = []
        required, excluded = included_and_excluded(job.dataset, query)
        named = required if query.include else None
        if query.given is not None:
            named = item_codes(job.dataset, "given", query.given)
        _refuse_categories(job.dataset, excluded if named is None else np.concatenate([named, excluded]))
        most, lengths = job.limit.itemsets, (query.min_length, query.max_length or LONGEST)
        filters = Filters(1, Fraction(query.max_buyer_share), Fraction(query.min_confidence))
        self._request = Request(
            verb == "rules", query.top or most + 1, *lengths, query.overlap, named, excluded, filters, most
        )

    def answer(self) -> Answer:
        verb, query, dataset = self._verb, self._query, self._job.dataset
        remedy = Message("raise ", Option("min_support"), ", lower ", Option("max_length"), " or ", Option("top"))
        table = self._job.run(self._rank, remedy, noun := verb.removesuffix("s"))
        return Answer(
            verb,
            table,
            dataset,
            query,
            noun,
            conditions=bundle_text.conditions(query, dataset.catalog),
            if_empty=self._why_none(),
            notes=bundle_text.notes(verb, table, dataset, self._shortfalls),
            legend=bundle_text.legend(verb),
            headings=bundle_text.shown_columns(verb, len(query.given or ()), grouped="group" in table),
        )

    def _why_none(self) -> Message:
        query, request = self._query, self._request
        if request.rules and request.named is not None and np.isin(request.named, request.excluded).all():
            state = Message("is all in ", Option("exclude")) if query.given else "is empty"
            return Message("the basket of ", Option("given"), " ", state, ", so no rule can start from it")
        shortfall = Counter(sorted(self._shortfalls)).most_common(1)
        return bundle_text.why_none(
            shortfall[0][0] if shortfall else "few orders", self._verb, query, self._job.dataset
        )

    def _rank(self, dataset: Dataset, scheduler: Scheduler) -> FlatTable:
        dataset, request = on_cluster(self._job, dataset), self._request
        least = min(self._query.least_support(dataset.row_count), dataset.row_count + 1)
        request = request._replace(filters=request.filters._replace(min_support=least))
        cluster: Any = dataset.distributed and self._job.backend(dataset, scheduler)
        ranking = rank(dataset, request, scheduler, cluster and partial(cluster.map_shards, min_length=2))
        if ranking.shortfall is None:
            return self._table(ranking, dataset)
        self._shortfalls.append(ranking.shortfall)
        return self._no_rows

    @cached_property
    def _no_rows(self) -> FlatTable:
        return self._table(NOTHING, self._job.dataset)


def _refuse_categories(dataset: Dataset, codes: Ints) -> None:
    if dataset.catalog.parents is not None and len(categories := np.intersect1d(codes, dataset.catalog.parents)):
        named = f"{dataset.catalog.ids[int(categories[0])]!r} is a category, and bundles and rules are made of items; "
        raise QueryError(
            named, "for those of categories, read with ", Option("level"), " in place of ", Option("taxonomy")
        )
