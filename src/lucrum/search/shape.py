"""Choices made from the shape of the data. They change the time taken, never the answer."""

import numpy as np

from lucrum.core.arrays import Ints
from lucrum.search.backend import Site
from lucrum.search.constraints import Goal
from lucrum.search.problem import Problem

_SAMPLED_ROWS = 128
_RARE_OVERLAP = 0.99
_STEPS_A_CELL = 200


def is_wide(site: Site) -> bool:
    """Whether rows are so few and long that they have fewer intersections than a tree would have nodes."""
    return site.row_count**2 <= 2 * site.cell_count


def partition_size(site: Site, goal: Goal) -> int:
    """The second paper's experiments put a partition at 5 to 10 rows over the threshold's share."""
    if is_wide(site):
        return site.row_count
    share = max(goal.threshold / max(site.gains, 1), goal.min_support / site.row_count)
    return min(int(7 / share) + 1, site.row_count)


def split_length(site: Site, goal: Goal) -> int:
    """The longest itemsets that the hybrid model leaves to HUIKM.

    Few pairs of rows share more items than that, and the longer rows are few enough to find their partners cheaply.
    """
    if is_wide(site):
        return 1
    overlaps = np.concatenate([[0], *site.map(_sampled_overlaps)])
    pairs = _STEPS_A_CELL * site.cell_count / (1 + overlaps.mean())
    long_rows = max(pairs / partition_size(site, goal), pairs**0.5)
    lengths = np.concatenate([*site.map(_sampled_lengths)])
    few_longer = np.quantile(lengths, 1 - long_rows / site.row_count) if long_rows < site.row_count else 0
    return int(max(np.quantile(overlaps, _RARE_OVERLAP), few_longer, 2))


def _sampled_lengths(problem: Problem, _threads: int) -> Ints:
    return np.diff(problem.rows.offsets)[:: problem.row_count // _SAMPLED_ROWS**2 + 1]


def _sampled_overlaps(problem: Problem, _threads: int) -> Ints:
    """How many items each pair of some evenly spaced rows share."""
    rows, sample = problem.rows, range(0, problem.row_count, problem.row_count // _SAMPLED_ROWS + 1)
    held = [rows.items[rows.offsets[row] : rows.offsets[row + 1]] for row in sample]
    items, columns = np.unique(np.concatenate([rows.items[:0], *held]), return_inverse=True)
    matrix = np.zeros((len(sample), len(items)), np.float32)
    matrix[np.repeat(np.arange(len(sample)), np.array([len(row) for row in held], np.int64)), columns] = 1
    overlaps: Ints = (matrix @ matrix.T)[np.triu_indices(len(sample), 1)].astype(np.int64)
    return overlaps
