"""Choices made from the shape of the data."""

import numpy as np

from lucrum.engines.goal import Goal
from lucrum.engines.problem import Problem

_SAMPLED_ROWS = 128
_RARE_OVERLAP = 0.99


def is_wide(problem: Problem) -> bool:
    """Whether rows are so few and long that they have fewer intersections than a tree would have nodes."""
    count = len(problem.rows.offsets) - 1
    return 0 < count * count <= 2 * len(problem.rows.items)


def best_algorithm(problem: Problem, goal: Goal) -> str:
    return "inter-transaction" if is_wide(problem) and goal.max_length - len(problem.required) > 3 else "huikm"


def split_length(problem: Problem) -> int:
    """The longest itemsets that the hybrid model leaves to HUIKM: few pairs of rows share more items than that."""
    rows = problem.rows
    if is_wide(problem) or len(rows.offsets) < 3:
        return 1
    sample = np.unique(np.linspace(0, len(rows.offsets) - 2, _SAMPLED_ROWS).astype(np.int64))
    held = [rows.items[rows.offsets[row] : rows.offsets[row + 1]] for row in sample]
    items, columns = np.unique(np.concatenate(held), return_inverse=True)
    matrix = np.zeros((len(sample), len(items)), np.float32)
    matrix[np.repeat(np.arange(len(sample)), [len(row) for row in held]), columns] = 1
    overlaps = (matrix @ matrix.T)[np.triu_indices(len(sample), 1)]
    return max(int(np.quantile(overlaps, _RARE_OVERLAP)), 2)
