"""From rows and constraints to an answer, by any algorithm."""

from functools import partial
from typing import NamedTuple

import numpy as np

from lucrum.core.arrays import Ints, ItemsetArrays, code_type
from lucrum.core.rows import row_totals
from lucrum.search import shape
from lucrum.search.backend import Backend
from lucrum.search.constraints import ANY_LENGTH, Constraints
from lucrum.search.families.collectors import Collector, Counter, Limit, TooManyError
from lucrum.search.families.listers import Keeper, Lister, MaximalLister, TopLister
from lucrum.search.families.maximal import keep_maximal
from lucrum.search.families.ordering import in_order, take
from lucrum.search.huikm import tree_search as huikm
from lucrum.search.huikm.root import ranks_of
from lucrum.search.problem import Problem
from lucrum.search.scheduler import Scheduler
from lucrum.search.sharding import Shard
from lucrum.search.top import find_top


class Method(NamedTuple):
    """How to search. No field changes the answer."""

    algorithm: str  # not "auto"
    partition_size: int | None = None
    split_length: int | None = None


def count_itemsets(backend: Backend, constraints: Constraints, method: Method, most: int) -> int:
    """How many itemsets meet constraints that are not maximal, or else some number above `most`."""
    counter = Counter(backend.item_count, backend.longest, Limit(itemsets=most, items=0), backend.relations)
    try:
        _collect(backend, counter, constraints, method)
    except TooManyError:
        return most + 1
    return counter.itemsets


def find_itemsets(
    backend: Backend, constraints: Constraints, method: Method, limit: Limit, top: int | None
) -> ItemsetArrays:
    """The itemsets that meet the constraints, or the first `top` of them, in order."""
    threads = backend.scheduler.threads
    if constraints.maximal and constraints.min_length < constraints.max_length:
        found = in_order(_find_maximal(backend, constraints, method, limit, top), threads, top, constraints.average)
    else:
        found = _find(backend, constraints._replace(maximal=False), method, limit, top).found(threads)
        if top is None:  # a top N is kept in order
            found = in_order(found, threads, average=constraints.average)
    limit.check(len(found.utilities), len(found.items))
    return found


def _find(backend: Backend, constraints: Constraints, method: Method, limit: Limit, top: int | None) -> Keeper:
    if top is None:
        _collect(
            backend,
            lister := Lister(backend.item_count, backend.longest, limit, backend.relations),
            constraints,
            method,
        )
        return lister
    best = partial(TopLister, backend.item_count, backend.longest, limit, top, backend.relations, constraints.average)
    shares_threshold = method.algorithm != "huikm" and not shape.suits_one_partition(backend)  # out among partitions
    return find_top(backend, constraints, best, partial(_collect, method=method), shares_threshold)


def _collect(backend: Backend, collector: Collector, constraints: Constraints, method: Method) -> None:
    """HUIKM finds the itemsets up to a split length, and inter-transaction the longer ones: the hybrid model."""
    if constraints.min_length > backend.longest:
        return
    if constraints.min_length <= len(backend.required):
        intake, family = collector.intake(), _required_alone(backend, constraints)
        while not collector.collect(intake, family, constraints, effort=1):
            pass
    constraints = constraints._replace(min_length=max(constraints.min_length, len(backend.required) + 1))
    split = {"huikm": ANY_LENGTH, "inter-transaction": 0}.get(method.algorithm, method.split_length)
    if constraints.maximal and method.algorithm == "hybrid":
        # Cut off at the split, every itemset of that length would look maximal.
        split = 0 if shape.is_wide(backend) else ANY_LENGTH
    split = shape.split_length(backend, constraints) if split is None else split
    if constraints.min_length <= min(constraints.max_length, split):
        backend.find_by_shard(
            huikm.find, collector, constraints._replace(max_length=min(constraints.max_length, split))
        )
    if max(constraints.min_length, split + 1) <= constraints.max_length:
        from lucrum.search.inter_transaction import scans  # most runs never load it

        long = collector.tighten(constraints._replace(min_length=max(constraints.min_length, split + 1)))
        scans.mine(backend, collector, long, method.partition_size)


def _required_alone(backend: Backend, constraints: Constraints) -> Ints:
    """The family of just the required items, which all rows hold; empty if it fails on support or closedness."""
    required, support = backend.required, backend.row_count
    in_all = np.count_nonzero(backend.supports == support) if constraints.closed else len(required)
    if support < constraints.min_support or in_all > len(required):
        return required[:0]
    return np.array([sum(backend.map(_required_utility)), support, len(required), 0, *required], np.int64)


def _required_utility(problem: Problem, _threads: int) -> int:
    return int(problem.rows.utilities[np.isin(problem.rows.items, problem.required)].sum(dtype=np.int64))


def _find_maximal(
    backend: Backend, constraints: Constraints, method: Method, limit: Limit, top: int | None
) -> ItemsetArrays:
    """A threshold raised for `top` would hide the supersets that make an itemset not maximal, so none is."""
    bounded = constraints.max_length < backend.longest
    lowest = sum(backend.map(_losses)) if constraints.losses else 0
    plain = not backend.relations.has_any
    if (
        plain
        and constraints.exact_threshold <= lowest
        and constraints.min_support == 1
        and not (constraints.closed and bounded)
    ):
        # Every subset of a row qualifies, so a maximal itemset has the greatest length or is a whole row.
        lister = _find(
            backend, constraints._replace(min_length=constraints.max_length, maximal=False), method, limit, top
        )
        backend.find_by_shard(_find_whole_rows, lister, constraints._replace(closed=True))
        return lister.found(backend.scheduler.threads)
    if plain and not (constraints.losses or bounded or constraints.average):
        constraints = constraints._replace(closed=True)  # the closure of an itemset then qualifies too
    _collect(
        backend,
        candidates := MaximalLister(backend.item_count, backend.longest, limit, backend.relations),
        constraints,
        method,
    )
    return candidates.found(backend.scheduler.threads)


def _losses(problem: Problem, _threads: int) -> int:
    return int(np.minimum(problem.rows.utilities, 0).sum(dtype=np.int64))


def _find_whole_rows(
    problem: Problem, scheduler: Scheduler, collector: Collector, constraints: Constraints, shard: Shard
) -> None:
    """The rows that no other contains, and that are shorter than `max_length`, as itemsets."""
    rows, lengths = problem.rows, np.diff(problem.rows.offsets)
    keys = np.repeat(np.arange(len(lengths)) * problem.item_count, lengths) + rows.items
    items = (np.sort(keys) % problem.item_count).astype(code_type(problem.item_count))
    whole = ItemsetArrays(rows.offsets, items, row_totals(rows), np.ones_like(lengths))
    whole = keep_maximal(take(whole, np.flatnonzero(lengths >= constraints.min_length), scheduler.threads))
    ranks = np.maximum(ranks_of(shard.order, problem.item_count), 0)  # required items count as the first shard's
    last = np.maximum.reduceat(ranks[whole.items], whole.offsets[:-1])
    own = np.isin(last, shard.wanted or range(1))
    collector.absorb(
        take(whole, np.flatnonzero(own & (np.diff(whole.offsets) < constraints.max_length)), scheduler.threads)
    )
