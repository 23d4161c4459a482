"""From a problem and a goal to an answer, by any algorithm."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lucrum.arrays import Found, Ints, code_type
from lucrum.engines import huikm
from lucrum.engines.collectors import Collector, Counter, Limit, Lister, MaximalLister, TopLister
from lucrum.engines.crew import Crew
from lucrum.engines.goal import ANY_LENGTH, Goal
from lucrum.engines.maximal import keep_maximal
from lucrum.engines.ordering import in_order, join, take
from lucrum.engines.problem import Problem, row_pieces, sum_by_row
from lucrum.engines.shape import is_wide, split_length


class Method(NamedTuple):
    """How to search. No field changes the answer."""

    algorithm: str  # not "auto"
    partition_size: int | None = None
    split_length: int | None = None


def count_itemsets(problem: Problem, goal: Goal, method: Method, crew: Crew, limit: Limit) -> int:
    """How many itemsets meet a goal that is not maximal."""
    counter = Counter(problem.item_count, problem.longest, limit)
    _collect(problem, goal, method, crew, counter)
    return counter.itemsets


def find_itemsets(problem: Problem, goal: Goal, method: Method, crew: Crew, limit: Limit, top: int | None) -> Found:
    """The itemsets that meet the goal, or the first `top` of them, in order."""
    if goal.maximal:
        found = in_order(_find_maximal(problem, goal, method, crew, limit, top), crew.threads, top)
        limit.check(len(found.utilities), len(found.items))
        return found
    if top is not None:
        return _find_top(
            problem, goal, method, crew, lambda: TopLister(problem.item_count, problem.longest, limit, top)
        )
    lister = Lister(problem.item_count, problem.longest, limit)
    _collect(problem, goal, method, crew, lister)
    return in_order(lister.found(crew.threads), crew.threads)


def _collect(problem: Problem, goal: Goal, method: Method, crew: Crew, collector: Collector) -> None:
    if goal.min_length <= len(problem.required):
        collector.worker()(_required_alone(problem, goal), goal)
    longer = goal._replace(min_length=max(goal.min_length, len(problem.required) + 1))
    split = {"huikm": ANY_LENGTH, "inter-transaction": 0}.get(method.algorithm, method.split_length)
    split = split_length(problem, longer) if split is None else split
    short = longer._replace(max_length=min(longer.max_length, split))
    long = longer._replace(min_length=max(longer.min_length, split + 1))
    if short.min_length <= short.max_length:
        crew.run(huikm.searches(problem, short, crew.threads), short, collector)
    if long.min_length <= long.max_length:
        from lucrum.engines import inter_transaction  # most runs never load it

        inter_transaction.mine(problem, collector.tighten(long), collector, crew, method.partition_size)


def _required_alone(problem: Problem, goal: Goal) -> Ints:
    """The family of just the required items, which all rows hold; empty if it fails on support or closedness."""
    rows, required, support = problem.rows, problem.required, problem.row_count
    in_all = np.count_nonzero(np.bincount(rows.items) == support) if goal.closed else len(required)
    if support < goal.min_support or in_all > len(required):
        return required[:0]
    utility = rows.utilities[np.isin(rows.items, required)].sum(dtype=np.int64)
    return np.array([utility, support, len(required), 0, *required], np.int64)


def _find_top(problem: Problem, goal: Goal, method: Method, crew: Crew, new_lister: Callable[[], TopLister]) -> Found:
    """Partitions need a threshold to share out, so there it is guessed, and halved until N itemsets reach it."""
    partitioned = method.algorithm != "huikm" and not is_wide(problem)
    guess = problem.gains // 4 if partitioned else 0
    while True:
        lister = new_lister()
        last = guess <= max(goal.threshold, 0)
        _collect(problem, goal if last else goal._replace(threshold=guess), method, crew, lister)
        found = lister.found()
        if last or lister.is_full:
            return found
        guess //= 2


def _find_maximal(problem: Problem, goal: Goal, method: Method, crew: Crew, limit: Limit, top: int | None) -> Found:
    """A threshold raised for `top` would hide the supersets that make an itemset not maximal, so none is."""
    bounded = goal.max_length < problem.longest
    longest_only = goal._replace(min_length=goal.max_length, maximal=False)
    if goal.min_length == goal.max_length:
        return find_itemsets(problem, longest_only, method, crew, limit, top)
    losses = problem.gains - int(problem.rows.utilities.sum(dtype=np.int64)) if goal.losses else 0
    if goal.threshold <= -losses and goal.min_support == 1 and not (goal.closed and bounded):
        # Every subset of a row qualifies, so a maximal itemset is a whole row or has the greatest length.
        whole = keep_maximal(_rows_as_itemsets(problem))
        lengths = np.diff(whole.offsets)
        whole = take(whole, np.flatnonzero((lengths >= goal.min_length) & (lengths < goal.max_length)))
        return join([whole, find_itemsets(problem, longest_only, method, crew, limit, top)])
    if not goal.losses and not bounded:
        goal = goal._replace(closed=True)  # the closure of an itemset then qualifies too
    lister = MaximalLister(problem.item_count, problem.longest, limit)
    _collect(problem, goal, method, crew, lister)
    return lister.found()


def _rows_as_itemsets(problem: Problem) -> Found:
    """Each row as an itemset of support 1."""
    rows = problem.rows
    lengths = np.diff(rows.offsets)
    keys = np.repeat(np.arange(len(lengths)) * problem.item_count, lengths) + rows.items
    items = (np.sort(keys) % max(problem.item_count, 1)).astype(code_type(problem.item_count))
    utilities = [sum_by_row(piece, piece.utilities) for piece in row_pieces(rows)]
    found = Found(rows.offsets, items, np.concatenate([lengths[:0], *utilities]), np.ones_like(lengths))
    return take(found, np.flatnonzero(lengths))
