"""The inter-transaction engine: "Mining Long High Utility Itemsets in Transaction Databases"."""

import numpy as np

from lucrum.arrays import Found, Ints, Rows
from lucrum.engines import huikm, shape
from lucrum.engines.collectors import CandidateLister, Collector, Limit, TooManyError
from lucrum.engines.crew import Crew
from lucrum.engines.goal import Goal
from lucrum.engines.problem import Problem, filter_rows, row_pieces, sum_by_row
from lucrum.engines.root import header_order, tally_items
from lucrum.engines.row_search import Partitions, row_searches
from lucrum.engines.trimming import trim
from lucrum.errors import LimitError

_MOST_CANDIDATES = Limit(itemsets=2**20, items=2**26)


def mine(problem: Problem, goal: Goal, collector: Collector, crew: Crew, partition_size: int | None) -> None:
    """Collect the itemsets that meet the goal. `partition_size` is in rows; None chooses one."""
    problem = long_rows(problem, goal, crew.threads)
    if not len(problem.rows.items):
        return
    partitions = partition(problem, goal, partition_size)
    if partitions.candidates:
        problem = trim(problem, find_candidates(problem, partitions, goal, crew), goal.min_length, crew.threads)
        if not shape.is_wide(problem):
            # Many near copies of a pattern have exponentially many intersections, but merge well on a tree.
            crew.run(huikm.searches(problem, goal, crew.threads), goal, collector)
            return
        partitions = partition(problem, goal, problem.row_count)
    crew.run(row_searches(problem, partitions, crew.threads), goal, collector)


def long_rows(problem: Problem, goal: Goal, threads: int) -> Problem:
    """The rows without unpromising items, and without those that are then short (section 3.2)."""
    promising = np.zeros(problem.item_count, np.bool_)
    promising[header_order(tally_items(problem, goal, threads), goal, problem.required)] = True
    promising[problem.required] = True

    def choose(piece: Rows) -> Ints:
        kept: Ints = promising[piece.items]
        return kept & np.repeat(sum_by_row(piece, kept) >= goal.min_length, np.diff(piece.offsets))

    return problem._replace(rows=filter_rows(problem.rows, choose, threads))


def partition(problem: Problem, goal: Goal, size: int | None) -> Partitions:
    """Cut the rows, and give each partition its share of the threshold or else of the support (Theorem 1).

    Never of both: an itemset can be high in one partition, and frequent only in another.
    """
    count = problem.row_count
    gains = np.concatenate([sum_by_row(piece, np.maximum(piece.utilities, 0)) for piece in row_pieces(problem.rows)])
    total = max(int(gains.sum()), 1)
    by_utility = goal.threshold > 0 and goal.threshold * count >= (goal.min_support - 1) * total
    size = size or shape.partition_size(problem, goal, total)
    if size >= count:
        return Partitions(np.array([0, count]), np.zeros(1, np.int64), np.array([goal.min_support]), candidates=False)
    edges = np.linspace(0, count, -(count // -size) + 1).astype(np.int64)
    if by_utility:
        weights = np.add.reduceat(gains, edges[:-1])
        return Partitions(edges, _shares(goal.threshold, weights), np.ones_like(weights), candidates=True)
    weights = np.diff(edges)
    return Partitions(edges, np.zeros_like(weights), _shares(goal.min_support, weights), candidates=True)


def _shares(whole: int, weights: Ints) -> Ints:
    """`whole` divided in proportion to the weights, rounded up exactly, and at least 1."""
    shares: Ints = -(weights.astype(object) * whole // -max(int(weights.sum()), 1))
    return np.maximum(shares.astype(np.int64), 1)


def find_candidates(problem: Problem, partitions: Partitions, goal: Goal, crew: Crew) -> Found:
    """The first scan: intersections that between them hold every itemset that is high, or frequent, somewhere.

    Losses count as 0 here, so that an itemset outside the candidates stays low whichever rows it is trimmed from.
    """
    if goal.losses:
        problem = problem._replace(rows=problem.rows._replace(utilities=np.maximum(problem.rows.utilities, 0)))
    candidates = CandidateLister(problem.item_count, problem.longest, _MOST_CANDIDATES)
    try:
        crew.run(row_searches(problem, partitions, crew.threads), goal, candidates)
        return candidates.found()
    except TooManyError:
        raise LimitError(
            "inter-transaction has too many candidates to hold in memory; "
            'use `algorithm="huikm"`, or raise `min_length` or `partition_size`'
        ) from None
