"""From rows and a goal to an answer, by any algorithm."""

from typing import NamedTuple

import numpy as np

from lucrum.core.arrays import Found, Ints, code_type
from lucrum.core.rows import row_totals
from lucrum.search import shape
from lucrum.search.backend import Shard, Site
from lucrum.search.constraints import ANY_LENGTH, Goal
from lucrum.search.families.collectors import Collector, Counter, Limit, TooManyError
from lucrum.search.families.listers import Keeper, Lister, MaximalLister, TopLister
from lucrum.search.families.maximal import keep_maximal
from lucrum.search.families.ordering import in_order, take
from lucrum.search.huikm import tree_search as huikm
from lucrum.search.huikm.root import ranks_of
from lucrum.search.problem import Problem
from lucrum.search.scheduler import Crew


class Method(NamedTuple):
    """How to search. No field changes the answer."""

    algorithm: str  # not "auto"
    partition_size: int | None = None
    split_length: int | None = None


def count_itemsets(site: Site, goal: Goal, method: Method, most: int) -> int:
    """How many itemsets meet a goal that is not maximal, or else some number above `most`."""
    counter = Counter(site.item_count, site.longest, Limit(itemsets=most, items=0))
    try:
        _collect(site, counter, goal, method)
    except TooManyError:
        return most + 1
    return counter.itemsets


def find_itemsets(site: Site, goal: Goal, method: Method, limit: Limit, top: int | None) -> Found:
    """The itemsets that meet the goal, or the first `top` of them, in order."""
    threads = site.crew.threads
    if goal.maximal and goal.min_length < goal.max_length:
        found = in_order(_find_maximal(site, goal, method, limit, top), threads, top)
    else:
        found = _find(site, goal._replace(maximal=False), method, limit, top).found(threads)
        if top is None:  # a top N is kept in order
            found = in_order(found, threads)
    limit.check(len(found.utilities), len(found.items))
    return found


def _find(site: Site, goal: Goal, method: Method, limit: Limit, top: int | None) -> Keeper:
    if top is None:
        _collect(site, lister := Lister(site.item_count, site.longest, limit), goal, method)
        return lister
    # Partitions need a threshold to share out, so there it is guessed, and halved until N itemsets reach it.
    guess = site.gains // 4 if method.algorithm != "huikm" and not shape.is_wide(site) else 0
    while True:
        best, is_last = TopLister(site.item_count, site.longest, limit, top), guess <= max(goal.threshold, 0)
        _collect(site, best, goal if is_last else goal._replace(threshold=guess), method)
        if is_last or best.itemsets >= top:
            return best
        guess //= 2


def _collect(site: Site, collector: Collector, goal: Goal, method: Method) -> None:
    """HUIKM finds the itemsets up to a split length, and inter-transaction the longer ones: the hybrid model."""
    if goal.min_length > site.longest:
        return
    if goal.min_length <= len(site.required):
        collector.worker()(_required_alone(site, goal), goal)
    goal = goal._replace(min_length=max(goal.min_length, len(site.required) + 1))
    split = {"huikm": ANY_LENGTH, "inter-transaction": 0}.get(method.algorithm, method.split_length)
    if goal.maximal and method.algorithm == "hybrid":
        # Cut off at the split, every itemset of that length would look maximal.
        split = 0 if shape.is_wide(site) else ANY_LENGTH
    split = shape.split_length(site, goal) if split is None else split
    if goal.min_length <= min(goal.max_length, split):
        site.find_by_shard(huikm.find, collector, goal._replace(max_length=min(goal.max_length, split)))
    if max(goal.min_length, split + 1) <= goal.max_length:
        from lucrum.search.inter_transaction import scans  # most runs never load it

        long = collector.tighten(goal._replace(min_length=max(goal.min_length, split + 1)))
        scans.mine(site, collector, long, method.partition_size)


def _required_alone(site: Site, goal: Goal) -> Ints:
    """The family of just the required items, which all rows hold; empty if it fails on support or closedness."""
    required, support = site.required, site.row_count
    in_all = np.count_nonzero(site.tallies(Goal(0))[1] == support) if goal.closed else len(required)
    if support < goal.min_support or in_all > len(required):
        return required[:0]
    return np.array([sum(site.map(_required_utility)), support, len(required), 0, *required], np.int64)


def _required_utility(problem: Problem, _threads: int) -> int:
    return int(problem.rows.utilities[np.isin(problem.rows.items, problem.required)].sum(dtype=np.int64))


def _find_maximal(site: Site, goal: Goal, method: Method, limit: Limit, top: int | None) -> Found:
    """A threshold raised for `top` would hide the supersets that make an itemset not maximal, so none is."""
    bounded = goal.max_length < site.longest
    lowest = sum(site.map(_losses)) if goal.losses else 0
    if goal.threshold <= lowest and goal.min_support == 1 and not (goal.closed and bounded):
        # Every subset of a row qualifies, so a maximal itemset has the greatest length or is a whole row.
        lister = _find(site, goal._replace(min_length=goal.max_length, maximal=False), method, limit, top)
        site.find_by_shard(_find_whole_rows, lister, goal._replace(closed=True))
        return lister.found(site.crew.threads)
    if not goal.losses and not bounded:
        goal = goal._replace(closed=True)  # the closure of an itemset then qualifies too
    _collect(site, candidates := MaximalLister(site.item_count, site.longest, limit), goal, method)
    return candidates.found(site.crew.threads)


def _losses(problem: Problem, _threads: int) -> int:
    return int(np.minimum(problem.rows.utilities, 0).sum(dtype=np.int64))


def _find_whole_rows(problem: Problem, crew: Crew, collector: Collector, goal: Goal, shard: Shard) -> None:
    """The rows that no other contains, and that are shorter than `max_length`, as itemsets."""
    rows, lengths = problem.rows, np.diff(problem.rows.offsets)
    keys = np.repeat(np.arange(len(lengths)) * problem.item_count, lengths) + rows.items
    items = (np.sort(keys) % problem.item_count).astype(code_type(problem.item_count))
    whole = Found(rows.offsets, items, row_totals(rows), np.ones_like(lengths))
    whole = keep_maximal(take(whole, np.flatnonzero(lengths >= goal.min_length), crew.threads))
    ranks = np.maximum(ranks_of(shard.order, problem.item_count), 0)  # required items count as the first shard's
    last = np.maximum.reduceat(ranks[whole.items], whole.offsets[:-1])
    own = (shard.wanted.start <= last) & (last < max(shard.wanted.stop, 1))
    collector.absorb(take(whole, np.flatnonzero(own & (np.diff(whole.offsets) < goal.max_length)), crew.threads))
