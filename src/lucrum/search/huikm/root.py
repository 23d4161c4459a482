"""HUIKM's first tree, built from the transactions in chunks, side by side (Algorithm 2, CreateGTree)."""

from typing import NamedTuple

import numpy as np

from lucrum.core.arrays import Bools, Int32s, Int64s, Rows, cut_evenly, offsets_of
from lucrum.core.threads import run_all
from lucrum.errors import LimitError, Option
from lucrum.jit.decorators import inlined, kernel
from lucrum.jit.intrinsics import lowest_bit, raw
from lucrum.search.bounds import MOST_RANKED, best_gains
from lucrum.search.constraints import LOWEST, Constraints
from lucrum.search.huikm.tree import (
    BOUND,
    CODE,
    END,
    ENTRY,
    FIRST,
    PRUNED,
    ROW_HEAD,
    Branching,
    Tree,
    link_buckets,
    measure_buckets,
    push_up,
    write_head,
)
from lucrum.search.problem import Problem

DROPPED, REQUIRED = -1, -2  # in place of a rank
MAX_CELLS = 2**31 - 1  # links are 32 bits wide, and merged rows can double the cells
_FEWEST_CHUNK_CELLS, _MOST_CHUNK_CELLS = 2**16, 2**22  # worth a thread, and soon enough done for Ctrl-C
_WEIGHT_OF_TWUK = 3  # in the header order, against an item's mean gain. From 2 to 6 makes little difference


class Tallies(NamedTuple):
    """One number an item each."""

    bounds: Int64s  # TWUK (Definition 11)
    supports: Int64s
    gains: Int64s


@kernel
def _tally_items(rows: Rows, begin: int, end: int, constraints: Constraints, tallies: Tallies) -> None:
    """Add the rows that are long enough to the tallies."""
    rows, tallies = raw(rows), raw(tallies)
    # No average is above that of the best gains that make up the shortest itemset.
    room = constraints.min_length if constraints.average else constraints.max_length
    for row in range(begin, end):
        first, stop = rows.offsets[row], rows.offsets[row + 1]
        if stop - first < constraints.min_length:
            continue
        gain, level = best_gains(rows.utilities, first, stop, room)
        # Definition 10 counts on the item's own utility. Closedness must keep the items that only spoil it, too.
        level = LOWEST if constraints.closed or constraints.average else level
        for cell in range(first, stop):
            item, utility = rows.items[cell], rows.utilities[cell]
            tallies.bounds[item] += max(gain + (min(utility, level) - level), 0)
            tallies.supports[item] += 1
            tallies.gains[item] += max(utility, 0)


class _Sorter(NamedTuple):
    """Sorts a row by marking its ranks in a bitmap, with a second bitmap of the words in use."""

    ranks: Int32s
    words: Int64s
    summary: Int64s
    summary_size: int
    utilities: Int64s  # by rank


@inlined
def _write_sorted(sorter: _Sorter, tree: Tree, to: int) -> int:
    for group in range(sorter.summary_size):
        used, sorter.summary[group] = sorter.summary[group], 0
        while used:
            word = 64 * group + lowest_bit(used)
            used &= used - 1
            bits, sorter.words[word] = sorter.words[word], 0
            while bits:
                rank = 64 * word + lowest_bit(bits)
                bits &= bits - 1
                tree.items[to], tree.utilities[to] = rank, sorter.utilities[rank]
                to += 1
    return to


@kernel
def _rank_rows(
    rows: Rows, counts: Int64s, begin: int, end: int, sorter: _Sorter, needed: int, tree: Tree, to: int
) -> int:
    """Write each row in rank order at `to`, and give the end. The sorter's bitmaps are empty between rows."""
    rows, sorter, tree = raw(rows), raw(sorter), raw(tree)
    for row in range(begin, end):
        base = 0
        for cell in range(rows.offsets[row], rows.offsets[row + 1]):
            rank = sorter.ranks[rows.items[cell]]
            if rank >= 0:
                sorter.words[rank >> 6] |= 1 << (rank & 63)
                sorter.summary[rank >> 12] |= 1 << (rank >> 6 & 63)
                sorter.utilities[rank] = rows.utilities[cell]
            elif rank == REQUIRED:
                base += rows.utilities[cell]
        length = _write_sorted(sorter, tree, to + ROW_HEAD) - to - ROW_HEAD
        if length > needed:
            write_head(tree, to, length, base, counts[row] if len(counts) else 1)
            to += ROW_HEAD + length
    return to


@kernel
def _push_up(tree: Tree, begin: int, end: int, with_tails: bool, work: Int64s, ends: Int64s, seen: Int64s) -> int:
    """`tree.push_up`, for one chunk of the first tree."""
    return push_up(raw(tree), begin, end, with_tails, raw(work), raw(ends), raw(seen))


@kernel
def _measure_buckets(tree: Tree, begin: int, end: int, branching: Branching, best: Int64s) -> None:
    """`tree.measure_buckets`, into the chunk's own header table."""
    measure_buckets(raw(tree), begin, end, branching, raw(best))


@kernel
def _link_buckets(tree: Tree, begin: int, end: int, branching: Branching) -> None:
    """`tree.link_buckets`, into the chunk's own range of each bucket."""
    link_buckets(raw(tree), begin, end, branching)


def _chunks(problem: Problem, threads: int) -> list[range]:
    """Few enough to merge well and to keep a table of the items each; small enough to answer Ctrl-C."""
    cells = len(problem.rows.items)
    wanted = max(min(threads, cells // _FEWEST_CHUNK_CELLS), -(cells // -(_MOST_CHUNK_CELLS * threads)) * threads)
    if cells < 2 * _FEWEST_CHUNK_CELLS:
        wanted = 1
    return cut_evenly(problem.rows.offsets, max(1, min(wanted, cells // (2 * problem.item_count + 1))))


def tally_items(problem: Problem, threads: int, constraints: Constraints) -> Int64s:
    """The `Tallies`, as the three rows of one array. Those of disjoint sets of transactions add up."""

    def tally(chunk: range) -> Int64s:
        tallies = np.zeros((3, problem.item_count), np.int64)
        _tally_items(problem.rows, chunk.start, chunk.stop, constraints, Tallies(*tallies))
        return tallies

    return sum(run_all(tally, _chunks(problem, threads), threads), np.zeros((3, problem.item_count), np.int64))


def promising_items(tallies: Int64s, constraints: Constraints, required: Int64s) -> Bools:
    """Which items a wanted itemset may hold (Definition 12)."""
    threshold = constraints.threshold * (constraints.min_length if constraints.average else 1)
    bounds, supports, _ = tallies
    promising: Bools = (bounds >= threshold) & (supports >= constraints.min_support)
    promising[required] = True
    return promising


def header_order(tallies: Int64s, constraints: Constraints, required: Int64s, row_count: int) -> Int64s:
    """The codes of the promising items that are not required.

    An item's bucket holds only the items before it. Common items of a high TWUK go first, so that paths share long
    prefixes. Unless an item is in most rows, utility of its own moves it later, where it loosens fewer buckets' bounds.
    """
    promising = promising_items(tallies, constraints, required)
    promising[required] = False
    codes = np.flatnonzero(promising)
    bounds, supports, gains = tallies[:, codes] + 1.0
    keys = np.where(2 * supports > row_count, -supports, gains / supports / bounds**_WEIGHT_OF_TWUK)
    return codes[np.argsort(keys, kind="stable")]


def ranks_of(order: Int64s, item_count: int) -> Int32s:
    ranks = np.full(item_count, DROPPED, np.int32)
    ranks[order] = np.arange(len(order))
    return ranks


def empty_tree(cells: int) -> Tree:
    return Tree(np.empty(cells, np.uint32), np.empty(cells, np.int64), np.empty(0, np.uint32), np.empty(0, np.int64))


def rank_rows(problem: Problem, chunk: range, ranks: Int32s, size: int, needed: int, tree: Tree, to: int) -> int:
    """Copy rows into the tree at `to`, by ascending rank, without those of `needed` items or fewer. Gives the end."""
    words, summary = np.zeros((2, size // 64 + 1), np.int64)
    sorter = _Sorter(ranks, words, summary, (size >> 12) + 1, np.empty(size, np.int64))
    counts = np.empty(0, np.int64) if problem.counts is None else problem.counts
    return _rank_rows(problem.rows, counts, chunk.start, chunk.stop, sorter, needed, tree, to)


def plant(problem: Problem, constraints: Constraints, order: Int64s, wanted: range, threads: int) -> Tree:
    """The tree of the items in `order`, with buckets for the promising ones among the `wanted` ranks."""
    rows, size, fixed = problem.rows, len(order), len(problem.required)
    cells = len(rows.items) + ROW_HEAD * len(rows.offsets)
    if cells > MAX_CELLS:
        raise LimitError(
            "one machine mines up to 2 billion items and transactions; for more, give a Dask ", Option("client")
        )
    ranks = ranks_of(order, problem.item_count)
    ranks[problem.required] = REQUIRED
    branching = Branching(0, 0, size, constraints.max_length - fixed - 1, max(constraints.min_length - fixed - 1, 0))
    chunks = _chunks(problem, threads)
    headers = np.zeros((len(chunks), size, ENTRY), np.int64)
    # Pages that merged rows do not need are never touched, and so take no memory.
    tree = empty_tree(2 * cells)._replace(header=headers.ravel())

    def grow(index: int) -> tuple[int, int, Branching]:
        chunk, own = chunks[index], branching._replace(header=index * size * ENTRY)
        begin = 2 * (int(rows.offsets[chunk.start]) + ROW_HEAD * chunk.start)
        end = rank_rows(problem, chunk, ranks, size, branching.needed, tree, begin)
        ends, seen = np.zeros((2, size + 2), np.int64)
        end = _push_up(tree, begin, end, constraints.closed, np.empty(5 * len(chunk), np.int64), ends, seen)
        _measure_buckets(tree, begin, end, own, np.empty(MOST_RANKED, np.int64))
        return begin, end, own

    grown = run_all(grow, range(len(chunks)), threads)
    header = _lay_out_buckets(headers, constraints.threshold, wanted)
    header[:, CODE] = order
    tree = tree._replace(links=np.empty(header[:, END].max(initial=0), np.uint32))
    run_all(lambda span: _link_buckets(tree, *span), grown, threads)
    return tree._replace(header=header.ravel())


def _lay_out_buckets(headers: Int64s, threshold: int, wanted: range) -> Int64s:
    """Join the chunks' header tables, and point each chunk's END at its own range of each bucket."""
    header: Int64s = headers.sum(axis=0)
    kept, ranks = np.zeros(len(header), np.bool_), slice(wanted.start, wanted.stop, wanted.step)
    kept[ranks] = header[ranks, BOUND] >= threshold
    offsets = offsets_of(header[:, END] * kept)
    header[:, FIRST], header[:, END] = offsets[:-1], offsets[1:]
    sizes = headers[:, :, END]
    sizes[:] = np.where(kept, offsets[:-1] + np.cumsum(sizes, axis=0) - sizes, PRUNED)
    return header
