"""The two scans (section 3.3): candidates from each partition, then their itemsets over all rows."""

from functools import partial
from typing import NamedTuple

import numpy as np

from lucrum.core.arrays import Ints, ItemsetArrays, Rows
from lucrum.core.rows import filter_rows, row_totals, sum_by_row, take_rows
from lucrum.errors import LimitError, Option
from lucrum.search import shape
from lucrum.search.backend import Backend
from lucrum.search.constraints import Constraints
from lucrum.search.families.collectors import Collector, Limit, TooManyError
from lucrum.search.families.listers import CandidateLister
from lucrum.search.huikm import tree_search as huikm
from lucrum.search.huikm.root import promising_items
from lucrum.search.inter_transaction.row_search import Partitions, intersect_rows
from lucrum.search.inter_transaction.trimming import trim
from lucrum.search.problem import Problem
from lucrum.search.scheduler import Scheduler

MOST_CANDIDATES = Limit(itemsets=2**20, items=2**26)


class Partitioning(NamedTuple):
    """The most rows in a partition, and the totals of which it takes its share."""

    size: int
    row_count: int
    gains: int


def mine(backend: Backend, collector: Collector, constraints: Constraints, partition_size: int | None) -> None:
    """Collect the wanted itemsets. `partition_size` is in rows; None chooses one."""
    promising = promising_items(backend.tallies(constraints), constraints, backend.required)
    backend = backend.transform(partial(_long_rows, promising=promising, min_length=constraints.min_length))
    size = partition_size or shape.partition_size(backend, constraints)
    if size < backend.row_count or (backend.partition_count > 1 and not shape.suits_one_partition(backend)):
        candidates = _first_scan(backend, constraints, Partitioning(size, backend.row_count, backend.gains))
        backend = backend.transform(partial(trim, candidates=candidates, min_length=constraints.min_length))
        if not shape.is_wide(backend):
            # Many near copies of a pattern have exponentially many intersections, but merge well on a tree.
            backend.find_by_shard(huikm.find, collector, constraints)
            return
    backend.in_one_partition().find_by_partition(_find_families, collector, constraints)


def _long_rows(problem: Problem, threads: int, promising: Ints, min_length: int) -> Problem:
    """The rows without unpromising items, and without those that are then short (section 3.2)."""

    def choose(chunk: Rows) -> Ints:
        kept: Ints = promising[chunk.items]
        return kept & np.repeat(sum_by_row(chunk, kept) >= min_length, np.diff(chunk.offsets))

    return problem._replace(rows=filter_rows(problem.rows, choose, threads))


def _find_families(problem: Problem, scheduler: Scheduler, collector: Collector, constraints: Constraints) -> None:
    """With a single partition, an intersection's rows are all its rows, and no second scan is needed."""
    problem = problem._replace(rows=_heaviest_first(problem.rows))
    whole = Partitions(
        np.array([0, problem.row_count]), np.array([0]), np.array([constraints.min_support]), candidates=False
    )
    intersect_rows(problem, scheduler, collector, constraints, whole)


def _heaviest_first(rows: Rows) -> Rows:
    """An intersection is found under its first rows, and only later ones can add to it. Those should be light."""
    return take_rows(rows, np.argsort(-sum_by_row(rows, np.maximum(rows.utilities, 0)), kind="stable"))


def _first_scan(backend: Backend, constraints: Constraints, partitioning: Partitioning) -> ItemsetArrays:
    """Intersections that between them hold every itemset that is high, or frequent, in some partition."""
    candidates = CandidateLister(backend.item_count, backend.longest, MOST_CANDIDATES)
    try:
        backend.find_by_partition(partial(_find_candidates, partitioning=partitioning), candidates, constraints)
    except TooManyError:
        raise LimitError(
            "inter-transaction has too many candidates to hold in memory; use ",
            Option("algorithm", "huikm"),
            ", or raise ",
            Option("min_length"),
            " or ",
            Option("partition_size"),
        ) from None
    return candidates.found(backend.scheduler.threads)


def _find_candidates(
    problem: Problem, scheduler: Scheduler, collector: Collector, constraints: Constraints, partitioning: Partitioning
) -> None:
    if constraints.losses:
        # Losses count as 0, so that an itemset outside the candidates stays low whichever rows it is trimmed from.
        problem = problem._replace(rows=problem.rows._replace(utilities=np.maximum(problem.rows.utilities, 0)))
    if problem.row_count:
        intersect_rows(problem, scheduler, collector, constraints, _partition(problem, constraints, partitioning))


def _partition(problem: Problem, constraints: Constraints, partitioning: Partitioning) -> Partitions:
    """Cut the rows, and give each partition its share of the threshold or else of the support (Theorem 1).

    Never of both: an itemset can be high in one partition, and frequent only in another.
    """
    size, row_count, gains = partitioning
    edges = np.linspace(0, problem.row_count, -(problem.row_count // -size) + 1).astype(np.int64)
    if constraints.threshold > 0 and constraints.threshold * row_count >= (constraints.min_support - 1) * gains:
        weights = np.add.reduceat(row_totals(problem.rows), edges[:-1])
        return Partitions(edges, _shares(constraints.threshold, weights, gains), np.ones_like(weights), candidates=True)
    weights = np.diff(edges)
    return Partitions(
        edges, np.zeros_like(weights), _shares(constraints.min_support, weights, row_count), candidates=True
    )


def _shares(whole: int, weights: Ints, total: int) -> Ints:
    """`whole * weights / total`, rounded up exactly, and at least 1."""
    shares: Ints = -(weights.astype(object) * whole // -max(total, 1))
    return np.maximum(shares.astype(np.int64), 1)
