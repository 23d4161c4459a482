"""Choices made from the shape of the data. They change the time taken, never the answer."""

import numpy as np

from lucrum.core.arrays import Ints
from lucrum.core.rows import sum_by_row, take_rows
from lucrum.search.backend import Backend
from lucrum.search.constraints import Constraints
from lucrum.search.problem import Problem

_SAMPLED_ROWS = 128  # all their pairs are compared
_RARE_OVERLAP = 0.99  # the share of pairs of rows that have no more items in common than the split length
_STEPS_A_CELL = 200  # that finding partners may take: about what the tree takes
SEVERAL_ROWS = 10
FEW_ROWS = 100  # so few wide rows are best intersected for all lengths
_SHORTEST_HUGE_ROW, _HUGE_ROW_IN_MEANS = 256, 4
_ROWS_AT_THE_THRESHOLD = 7  # the second paper's experiments put a partition at 5 to 10 rows over the threshold's share


def is_wide(backend: Backend) -> bool:
    """Whether rows are so few and long that they have fewer intersections than a tree would have nodes."""
    return backend.row_count**2 <= 2 * backend.cell_count


def suits_one_partition(backend: Backend) -> bool:
    """Whether all rows can find their partners at once: they are few, or a few huge ones stand out."""
    return is_wide(backend) or (has_huge_rows(backend) and backend.row_count**2 <= _STEPS_A_CELL * backend.cell_count)


def has_huge_rows(backend: Backend) -> bool:
    return backend.longest >= max(
        _SHORTEST_HUGE_ROW, _HUGE_ROW_IN_MEANS * backend.cell_count / max(backend.row_count, 1)
    )


def partition_size(backend: Backend, constraints: Constraints) -> int:
    """So many rows that an itemset needs a few of them to reach its share of the threshold or the support."""
    if suits_one_partition(backend):
        return backend.row_count
    share = max(constraints.threshold / max(backend.gains, 1), constraints.min_support / backend.row_count)
    return min(int(_ROWS_AT_THE_THRESHOLD / share) + 1, backend.row_count)


def split_length(backend: Backend, constraints: Constraints) -> int:
    """The longest itemsets that the hybrid model leaves to HUIKM.

    Few pairs of rows share more items than that, and the longer rows are few enough to find their partners cheaply.
    """
    if is_wide(backend):
        return max(1, *backend.map(_shared_by_several)) if backend.row_count > FEW_ROWS else 1
    overlaps = np.concatenate([[0], *backend.map(_sampled_overlaps)])
    pairs = _STEPS_A_CELL * backend.cell_count / (1 + overlaps.mean())
    long_rows = max(pairs / partition_size(backend, constraints), pairs**0.5)
    lengths = np.concatenate([*backend.map(_sampled_lengths)])
    few_longer = np.quantile(lengths, 1 - long_rows / backend.row_count) if long_rows < backend.row_count else 0
    among_huge = max(backend.map(_shared_by_several)) if has_huge_rows(backend) else 0
    return int(max(np.quantile(overlaps, _RARE_OVERLAP), few_longer, among_huge, 2))


def _shared_by_several(problem: Problem, _threads: int) -> int:
    """Roughly the most items that `SEVERAL_ROWS` rows share. The rows of longer itemsets are quick to try."""
    lengths = np.diff(problem.rows.offsets)
    rows = take_rows(problem.rows, np.argsort(-lengths, kind="stable")[:_SAMPLED_ROWS])
    is_shared, is_taken = np.ones(problem.item_count, np.bool_), np.zeros(len(rows.offsets) - 1, np.bool_)
    for _ in range(min(SEVERAL_ROWS, problem.row_count)):
        row = np.where(is_taken, -1, sum_by_row(rows, is_shared[rows.items])).argmax()
        is_taken[row] = True
        is_shared &= np.bincount(rows.items[rows.offsets[row] : rows.offsets[row + 1]], minlength=len(is_shared)) > 0
    return int(is_shared.sum()) if is_taken.any() else 0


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
