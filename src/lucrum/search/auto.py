"""`algorithm="auto"`: a favourite from the shape of the data and query, and a second try where that may be wrong."""

from collections.abc import Callable
from typing import TypeVar

from lucrum.core.rows import row_totals
from lucrum.search import shape
from lucrum.search.backend import Backend, LocalBackend
from lucrum.search.constraints import Constraints
from lucrum.search.problem import Problem
from lucrum.search.rival import race

Answer = TypeVar("Answer")

_ROWS_A_LENGTH_IN_DOUBT = 64  # HUIKM is sure to be quicker when rows > 64 x the mean row length
_LONGEST_EASY_ROW = 16  # either engine is done at once
_FEWEST_ROWS_FOR_TREE = 3  # that an itemset must need: single rows and pairs are quick to list
_SHORTEST_FOR_HYBRID = 32  # among huge rows, the split is seldom lower
# A rival's effort, as a multiple of the favourite's. The hybrid is never much slower than the tree, its own first half.
_ODDS = {
    ("huikm", "inter-transaction"): 0.2,
    ("huikm", "hybrid"): 4,
    ("inter-transaction", "huikm"): 0.5,
    ("inter-transaction", "hybrid"): 1,
}
_SHORTEST_FOR_ROWS = 7  # a tree is quick for any shorter itemsets


def solve(backend: Backend, constraints: Constraints, work: Callable[[Backend, str], Answer]) -> tuple[Answer, str]:
    """What `work(backend, algorithm)` gives, and the algorithm that gave it.

    On few, long rows either engine can take a thousand times as long as the other. So a favourite that is not done
    soon shares the work with a rival, and the first answer counts. Both would give the same.
    """
    is_easy = backend.longest <= _LONGEST_EASY_ROW or constraints.max_length < _SHORTEST_FOR_ROWS
    if is_easy or (backend.relations.is_correlated and not shape.is_wide(backend)):  # only the tree prunes by that
        return work(backend, "huikm"), "huikm"
    is_in_doubt = backend.row_count**2 <= _ROWS_A_LENGTH_IN_DOUBT * backend.cell_count
    if is_in_doubt and _favours_rows(backend, constraints):
        first, second = "inter-transaction", "hybrid" if _suits_hybrid(backend, constraints) else "huikm"
    elif _suits_hybrid(backend, constraints):
        first, second = "huikm", "hybrid"
    elif is_in_doubt:
        first, second = "huikm", "inter-transaction"
    else:
        return work(backend, "huikm"), "huikm"
    if not isinstance(backend, LocalBackend):
        return work(backend, first), first
    return race(backend, work, first, second, _ODDS[first, second])


def _suits_hybrid(backend: Backend, constraints: Constraints) -> bool:
    """Whether the answer may lie in what a few huge rows share, where a tree is slowest."""
    return (
        shape.suits_one_partition(backend)
        and backend.row_count > shape.FEW_ROWS
        and not constraints.maximal
        and 2 * constraints.min_support < shape.SEVERAL_ROWS
        and constraints.max_length > _SHORTEST_FOR_HYBRID
    )


def _favours_rows(backend: Backend, constraints: Constraints) -> bool:
    rows, supports = backend.row_count, backend.supports / backend.row_count
    overlap = float(supports @ supports)  # how many items two rows share
    if constraints.min_length >= max(2 * overlap, _SHORTEST_FOR_ROWS):
        return True  # few pairs of rows share that many
    if rows**2 > backend.cell_count or constraints.max_length - len(backend.required) < max(
        overlap / 2, _SHORTEST_FOR_ROWS
    ):
        return False
    # A tree stays shallow if an itemset needs more rows than two items are likely to share.
    needed_rows = max(constraints.min_support, constraints.threshold / max(backend.map(_heaviest_row)))
    return needed_rows < max(_FEWEST_ROWS_FOR_TREE, 2 * rows * (overlap * rows / backend.cell_count) ** 2)


def _heaviest_row(problem: Problem, _threads: int) -> int:
    return int(row_totals(problem.rows).max(initial=1))
