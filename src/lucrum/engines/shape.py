"""Choices made from the shape of the data."""

import numpy as np

from lucrum.arrays import Ints, Rows
from lucrum.engines.goal import Goal
from lucrum.engines.problem import Problem

_SAMPLED_ROWS = 128
_RARE_OVERLAP = 0.99
_STEPS_A_CELL = 200


def is_wide(problem: Problem) -> bool:
    """Whether rows are so few and long that they have fewer intersections than a tree would have nodes."""
    return 0 < problem.row_count**2 <= 2 * len(problem.rows.items)


def best_algorithm(problem: Problem, goal: Goal) -> str:
    return "inter-transaction" if is_wide(problem) and goal.max_length - len(problem.required) > 3 else "huikm"


def partition_size(problem: Problem, goal: Goal, gains: int) -> int:
    """The second paper's experiments put a partition at 5 to 10 rows over the threshold's share."""
    if is_wide(problem):
        return problem.row_count
    share = max(goal.threshold / max(gains, 1), goal.min_support / problem.row_count)
    return min(int(7 / share) + 1, problem.row_count)


def split_length(problem: Problem, goal: Goal) -> int:
    """The longest itemsets that the hybrid model leaves to HUIKM.

    Few pairs of rows share more items than that, and the longer rows are few enough to find their partners cheaply.
    """
    if is_wide(problem) or problem.row_count < 2:
        return 1
    overlaps, lengths = _sampled_overlaps(problem.rows), np.sort(np.diff(problem.rows.offsets))[::-1]
    steps, pair_steps = _STEPS_A_CELL * len(problem.rows.items), 1 + overlaps.mean()
    long_rows = int(max(steps / pair_steps / partition_size(problem, goal, problem.gains), (steps / pair_steps) ** 0.5))
    return max(int(np.quantile(overlaps, _RARE_OVERLAP)), int(lengths[long_rows]) if long_rows < len(lengths) else 2, 2)


def _sampled_overlaps(rows: Rows) -> Ints:
    """How many items each pair of some evenly spaced rows share."""
    sample = np.unique(np.linspace(0, len(rows.offsets) - 2, _SAMPLED_ROWS).astype(np.int64))
    held = [rows.items[rows.offsets[row] : rows.offsets[row + 1]] for row in sample]
    items, columns = np.unique(np.concatenate(held), return_inverse=True)
    matrix = np.zeros((len(sample), len(items)), np.float32)
    matrix[np.repeat(np.arange(len(sample)), [len(row) for row in held]), columns] = 1
    overlaps: Ints = (matrix @ matrix.T)[np.triu_indices(len(sample), 1)].astype(np.int64)
    return overlaps
