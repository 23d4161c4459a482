"""`mine` and `count`: check the question, choose an engine, run it."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, TypedDict, TypeVar, Unpack

from lucrum.api.itemsets import Itemsets
from lucrum.api.planning import Plan, plan
from lucrum.api.reading import read
from lucrum.api.transactions import Transactions
from lucrum.core.arrays import Ints
from lucrum.core.dataset import Dataset
from lucrum.core.extras import require_extra
from lucrum.core.query import ALGORITHMS, ItemNames, Number, Query, make_query, positive
from lucrum.core.result import Result
from lucrum.core.threads import all_cores
from lucrum.display.progress import progress_bar
from lucrum.errors import LimitError, QueryError
from lucrum.search.auto import solve
from lucrum.search.backend import Backend, LocalBackend
from lucrum.search.constraints import Constraints
from lucrum.search.dispatch import Method, count_itemsets, find_itemsets
from lucrum.search.families.collectors import Limit, TooManyError
from lucrum.search.problem import Problem, narrow
from lucrum.search.scheduler import Scheduler

DEFAULT_LIMIT = Limit(itemsets=20_000_000, items=300_000_000)
MAX_COUNT = 10_000_000_000
MAX_THREADS = 1024
_REMEDY = "raise the threshold, or set `max_length`, `min_support`, `top` or `closed`"

Answer = TypeVar("Answer")


class Options(TypedDict, total=False):
    """What `mine` and `count` take. None means that an option is not given."""

    min_utility: Number | None
    min_share: Number | None
    top: int | None
    length: int | None
    min_length: int | None
    max_length: int | None
    min_support: int | None
    include: ItemNames | None
    exclude: ItemNames | None
    closed: bool
    maximal: bool
    algorithm: str | None
    partition_size: int | None
    split_length: int | None
    threads: int | None
    client: Any
    progress: bool | None
    max_itemsets: int | None


def mine(data: object, **options: Unpack[Options]) -> Itemsets:
    """Find the itemsets that meet a query, best first.

    `data` is `Transactions`, or anything that `read` takes without options. All limits are inclusive.

    - `min_utility`, or `min_share` of all gains (0.004 or "0.4%"): the least utility.
    - `top`: only the first N. It needs no threshold.
    - `length`, or `min_length` and `max_length`: how many items.
    - `min_support`: in at least this many transactions.
    - `include`: all of these ids or labels. `exclude`: none of these.
    - `closed`: no superset has the same support. `maximal`: no superset meets the query.
    - `algorithm`: "auto", "huikm", "inter-transaction" or "hybrid". All give the same answer.
    - `partition_size`: rows in each of inter-transaction's partitions. `split_length`: the longest itemsets that
      "hybrid" leaves to HUIKM. Both are chosen from the data by default.
    - `threads`: all cores by default. `client`: a Dask client, to mine on its cluster.
    - `progress`: show a bar during a long search; by default, on a terminal.
    - `max_itemsets`: refuse a larger result, with a `LimitError`.
    """
    job = _prepare(data, options)
    found, algorithm = job.run(partial(find_itemsets, limit=job.limit, top=job.query.top))
    return Itemsets(Result(found, job.dataset, job.query, job.plan.threshold, algorithm))


def count(data: object, **options: Unpack[Options]) -> int:
    """How many itemsets `mine` would give. Unless they are to be `maximal`, none is stored."""
    job = _prepare(data, options)
    top, most = job.query.top, min(options.get("max_itemsets") or MAX_COUNT, MAX_COUNT)
    if job.query.maximal:
        return len(job.run(partial(find_itemsets, limit=job.limit, top=top))[0].utilities)
    total, _ = job.run(partial(count_itemsets, most=min(top or most, most)))
    if top is not None and top <= most:
        return min(total, top)
    if total > most:
        raise LimitError(f"more than {most:,} itemsets meet the query, too many to count; {_REMEDY}")
    return total


class _Job(NamedTuple):
    """All that a search needs."""

    dataset: Dataset
    query: Query
    plan: Plan
    method: Method
    limit: Limit
    threads: int
    options: Options

    def run(self, work: Callable[[Backend, Constraints, Method], Answer]) -> tuple[Answer, str]:
        """The answer, and the algorithm that gave it."""
        try:
            with progress_bar(self.options.get("progress")) as report:
                backend = _backend(
                    self.dataset, self.plan.required, Scheduler(self.threads, report), self.options.get("client")
                )
                if len(self.plan.required) or len(self.plan.excluded):
                    backend = backend.transform(partial(narrow, excluded=self.plan.excluded))
                if self.method.algorithm != "auto":
                    return work(backend, self.plan.constraints, self.method), self.method.algorithm
                return solve(
                    backend, self.plan.constraints, lambda own, name: work(own, self.plan.constraints, Method(name))
                )
        except TooManyError as excess:
            size = (
                f"more than {self.limit.itemsets:,} itemsets meet the query"
                if excess.args[0] == "itemsets"
                else f"the itemsets that meet the query hold more than {self.limit.items:,} items between them"
            )
            raise LimitError(f"{size}; {_REMEDY}, or raise `max_itemsets` if memory allows") from None
        except MemoryError:
            raise LimitError(f"there is not enough memory for this query; {_REMEDY}") from None


def _prepare(data: object, options: Options) -> _Job:
    """The options are checked before any file is read."""
    query, method, limit = check_options(options)
    threads = min(positive("threads", options.get("threads")) or all_cores(), MAX_THREADS)
    dataset = (data if isinstance(data, Transactions) else read(data, client=options.get("client"))).dataset
    return _Job(dataset, query, plan(dataset, query), method, limit, threads, options)


def _backend(dataset: Dataset, required: Ints, scheduler: Scheduler, client: Any) -> Backend:
    """Data that was read on a cluster is mined there, with or without `client`."""
    if client is None and dataset.distributed is None:
        return LocalBackend(Problem(dataset.rows, len(dataset.catalog), required), scheduler)
    require_extra("cluster", "`client`")
    from lucrum.cluster.dask_backend import DaskBackend
    from lucrum.cluster.dask_rows import DaskRows

    parts = dataset.distributed if isinstance(dataset.distributed, DaskRows) else DaskRows.send(client, dataset.rows)
    return DaskBackend.of(parts, len(dataset.catalog), required, scheduler)


def check_options(options: Options) -> tuple[Query, Method, Limit]:
    if unknown := sorted(options.keys() - Options.__optional_keys__):
        raise TypeError(f"unknown option {unknown[0]!r}; those that say how to read data go to lucrum.read()")
    query = make_query(
        min_utility=options.get("min_utility"),
        min_share=options.get("min_share"),
        top=options.get("top"),
        length=options.get("length"),
        min_length=options.get("min_length"),
        max_length=options.get("max_length"),
        min_support=options.get("min_support"),
        include=options.get("include"),
        exclude=options.get("exclude"),
        closed=options.get("closed", False),
        maximal=options.get("maximal", False),
    )
    method = Method(
        options.get("algorithm") or "auto",
        positive("partition_size", options.get("partition_size")),
        positive("split_length", options.get("split_length")),
    )
    if method.algorithm not in ALGORITHMS:
        raise QueryError(f"`algorithm` must be one of {', '.join(ALGORITHMS)}, not {method.algorithm!r}")
    if method.split_length and method.algorithm != "hybrid":
        raise QueryError('`split_length` is for `algorithm="hybrid"`; add that, or leave it out')
    if method.partition_size and method.algorithm not in ("inter-transaction", "hybrid"):
        raise QueryError(
            '`partition_size` is for `algorithm="inter-transaction"` or "hybrid"; add one, or leave it out'
        )
    most = positive("max_itemsets", options.get("max_itemsets"))
    if most is None:
        return query, method, DEFAULT_LIMIT
    # A lower `max_itemsets` must not let long itemsets take more memory than the default does.
    items = DEFAULT_LIMIT.items * max(most, DEFAULT_LIMIT.itemsets) // DEFAULT_LIMIT.itemsets
    return query, method, Limit(most, items)
