"""`mine` and `count`: check the question, choose an engine, run it."""

from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import Any, TypeVar

import numpy as np

from lucrum.api.checks import ItemNames, Number, fraction, make_query, positive, suggests_options, switch
from lucrum.api.item_codes import included_and_excluded
from lucrum.api.itemsets import Counts, Itemsets
from lucrum.api.planning import Algorithm, check_taxonomy, constraints_of, method_of, remedy_for
from lucrum.api.running import Job
from lucrum.core.answer import Answer
from lucrum.core.arrays import ItemsetArrays
from lucrum.core.dataset import Dataset
from lucrum.core.flat_table import Column, FlatTable, itemset_table
from lucrum.core.query import Query
from lucrum.errors import LimitError
from lucrum.search.auto import solve
from lucrum.search.backend import Backend
from lucrum.search.constraints import Constraints
from lucrum.search.correlation import denominators
from lucrum.search.dispatch import Method, count_itemsets, find_itemsets
from lucrum.search.preparing import prepare
from lucrum.search.scheduler import Scheduler

Outcome = TypeVar("Outcome")

MAX_COUNT = 10_000_000_000


@suggests_options
def mine(
    data: object,
    *,
    min_utility: Number | None = None,
    min_share: Number | None = None,
    top: int | None = None,
    length: int | None = None,
    min_length: int | None = None,
    max_length: int | None = None,
    min_support: int | str | None = None,
    include: ItemNames | None = None,
    exclude: ItemNames | None = None,
    closed: bool = False,
    maximal: bool = False,
    min_bond: Number | None = None,
    min_all_confidence: Number | None = None,
    average: bool = False,
    explain: bool = False,
    algorithm: Algorithm | None = "auto",
    partition_size: int | None = None,
    split_length: int | None = None,
    threads: int | None = None,
    client: Any = None,
    progress: bool | None = None,
    max_itemsets: int | None = None,
) -> Itemsets:
    """Find the itemsets that meet a query, best first. All limits are inclusive, and any options can be combined.

    Args:
        data: `Transactions`, or anything that `read` takes without options. Each group is mined on its own.
        min_utility: The least utility.
        min_share: The least utility as a share of all gains: 0.004 or "0.4%".
        top: Keep only the first N. It needs no threshold.
        length: The number of items.
        min_length: The least number of items.
        max_length: The greatest number of items.
        min_support: The least number of transactions that hold an itemset, or a share of them such as "1%".
        include: Ids or labels that an itemset must all have.
        exclude: Ids or labels that it must not have.
        closed: Keep only itemsets with no superset of the same support.
        maximal: Keep only itemsets with no superset that meets the query.
        min_bond: The least support as a share of the transactions with any of the items. It adds the column `bond`.
        min_all_confidence: The least support as a share of that of the commonest item. It adds `all_confidence`.
        average: Apply the threshold, `top` and the order to utility / length. It adds the column `average`.
        explain: Add the columns of `Itemsets.explain`, so that they can be filtered on and written in any format.
        algorithm: "auto", "huikm", "inter-transaction" or "hybrid". All give the same answer.
        partition_size: The rows in each of inter-transaction's partitions. By default it is chosen from the data.
        split_length: The longest itemsets that "hybrid" leaves to HUIKM. By default it is chosen from the data.
        threads: How many threads search. By default, one for each core.
        client: A Dask client, to mine on its cluster.
        progress: Whether a long search shows a bar. By default it does on a terminal.
        max_itemsets: Refuse a larger result. The default is 20 million.

    Returns:
        The itemsets by falling utility, then shorter first, then by their ids.

    Raises:
        InputError: The data cannot be read.
        QueryError: An option is out of range, or contradicts another.
        LimitError: The result would be past `max_itemsets`, or past the memory that there is.

    Examples:
        >>> import lucrum
        >>> [(row.labels, row.utility) for row in lucrum.mine("examples/bakery.txt", length=2, top=2)]
        [(('cake', 'coffee'), 37), (('bread', 'butter'), 27)]
    """
    miner = _Miner(**locals())
    return Itemsets(miner.answer("mine", miner.find))


@suggests_options
def count(
    data: object,
    *,
    min_utility: Number | None = None,
    min_share: Number | None = None,
    top: int | None = None,
    length: int | None = None,
    min_length: int | None = None,
    max_length: int | None = None,
    min_support: int | str | None = None,
    include: ItemNames | None = None,
    exclude: ItemNames | None = None,
    closed: bool = False,
    maximal: bool = False,
    min_bond: Number | None = None,
    min_all_confidence: Number | None = None,
    average: bool = False,
    algorithm: Algorithm | None = "auto",
    partition_size: int | None = None,
    split_length: int | None = None,
    threads: int | None = None,
    client: Any = None,
    progress: bool | None = None,
    max_itemsets: int | None = None,
) -> int | Counts:
    """Count the itemsets that `mine` would give. Unless they are to be `maximal`, none is stored.

    The parameters are those of `mine` but `explain`, and the default of `max_itemsets` is 10 billion.

    Returns:
        The number of itemsets or, for data with groups, `Counts` with a row for each group.

    Raises:
        InputError: The data cannot be read.
        QueryError: An option is out of range, or contradicts another.
        LimitError: There are more than `max_itemsets`.

    Examples:
        >>> import lucrum
        >>> lucrum.count("examples/bakery.txt", min_utility=27)
        4
    """
    miner = _Miner(**locals())
    answer = miner.answer(
        "count", partial(miner.count, min(positive("max_itemsets", max_itemsets) or MAX_COUNT, MAX_COUNT))
    )
    return Counts(answer) if "group" in answer.table else int(answer.table["count"].values[0])


class _Miner:
    """One query, for the data or each of its groups. The options are checked before any file is read."""

    def __init__(self, data: object, explain: bool = False, **options: Any) -> None:
        self._explain = switch("explain", explain)
        running = [options.pop(name) for name in ("threads", "client", "progress", "max_itemsets")]
        self._method = method_of(*(options.pop(name) for name in Method._fields))
        options |= {name: switch(name, options[name]) for name in ("closed", "maximal", "average")}
        options |= {name: fraction(name, options[name]) for name in ("min_bond", "min_all_confidence")}
        self._query = make_query(Query, **options)
        self._job = Job(data, *running)
        self._required, self._excluded = included_and_excluded(self._job.dataset, self._query)
        check_taxonomy(self._job.dataset.catalog, self._query, self._required)
        self._remedy = remedy_for(self._query, offer_closed=self._job.dataset.catalog.parents is None)
        self._algorithms: set[str] = set()
        dataset, query = self._job.dataset, self._query
        is_plain = not (query.include or query.min_bond or query.min_all_confidence) and dataset.catalog.parents is None
        self._small_groups = None
        if is_plain and dataset.group_names is not None and self._method.algorithm == "auto":
            from lucrum.search.small_groups import SmallGroups

            self._small_groups = SmallGroups(len(dataset.catalog), self._excluded)

    def answer(self, verb: str, work: Callable[[Dataset, Scheduler], FlatTable]) -> Answer:
        table = self._job.run(work, self._remedy)
        return Answer(verb, table, self._job.dataset, self._query, algorithm=" and ".join(sorted(self._algorithms)))

    def find(self, dataset: Dataset, scheduler: Scheduler) -> FlatTable:
        found = self._found(dataset, scheduler)
        columns = _measures(found, self._query, dataset, scheduler.threads)
        if self._explain:
            from lucrum.measures.explain import measure_columns

            columns |= measure_columns(found, dataset, scheduler)
        return itemset_table(found, dataset).with_columns(**columns)

    def count(self, most: int, dataset: Dataset, scheduler: Scheduler) -> FlatTable:
        top = self._query.top
        if self._query.maximal:
            total = len(self._found(dataset, scheduler).utilities)
        elif (found := self._found_directly(dataset)) is not None and len(found.utilities) <= most:
            total = len(found.utilities)
        else:
            total = self._search(dataset, scheduler, partial(count_itemsets, most=min(top or most, most)))
            if (total := min(total, top or total)) > most:
                excess = f"more than {most:,} itemsets meet the query, too many to count; "
                raise LimitError(excess, self._remedy)
        return FlatTable({"count": Column(np.array([total]))}, dataset.catalog, dataset.decimals)

    def _found(self, dataset: Dataset, scheduler: Scheduler) -> ItemsetArrays:
        search = partial(find_itemsets, limit=self._job.limit, top=self._query.top)
        return self._found_directly(dataset) or self._search(dataset, scheduler, search)

    def _found_directly(self, group: Dataset) -> ItemsetArrays | None:
        if self._small_groups is None or group.distributed:
            return None
        found = self._small_groups.find(group.rows, group.gains, constraints_of(self._query, group), self._query.top)
        if found:
            self._algorithms.add("enumeration")
        return found

    def _search(
        self, dataset: Dataset, scheduler: Scheduler, search: Callable[[Backend, Constraints, Method], Outcome]
    ) -> Outcome:
        constraints = constraints_of(self._query, dataset)
        backend = self._job.backend(dataset, scheduler, self._required)
        bond, confidence = (Fraction(least or 0) for least in (self._query.min_bond, self._query.min_all_confidence))
        backend = prepare(backend, constraints, self._excluded, dataset.catalog.parents, bond, confidence)
        if self._method.algorithm == "auto":
            outcome, algorithm = solve(backend, constraints, lambda own, name: search(own, constraints, Method(name)))
        else:
            outcome, algorithm = search(backend, constraints, self._method), self._method.algorithm
        self._algorithms.add(algorithm)
        return outcome


def _measures(found: ItemsetArrays, query: Query, dataset: Dataset, threads: int) -> dict[str, Column]:
    """The columns that options add."""
    columns = {}
    if query.min_bond is not None or query.min_all_confidence is not None:
        rows = denominators(dataset.map_rows, found, len(dataset.catalog), dataset.catalog.parents, threads)
        asked = zip(("bond", "all_confidence"), (query.min_bond, query.min_all_confidence), rows, strict=True)
        columns = {name: Column(found.supports / among) for name, least, among in asked if least is not None}
    if query.average:
        columns["average"] = Column(found.utilities / (np.diff(found.offsets) * 10.0**dataset.decimals))
    return columns
