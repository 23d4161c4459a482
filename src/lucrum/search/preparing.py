"""Before the search: adding categories, dropping what `include` and `exclude` rule out, and finding the relations."""

from fractions import Fraction
from functools import partial

import numpy as np

from lucrum.core.amounts import gains_and_losses
from lucrum.core.arrays import MAX_TOTAL, Bools, Int64s
from lucrum.errors import LimitError
from lucrum.search.ancestors import relatives_of, with_categories
from lucrum.search.backend import Backend
from lucrum.search.constraints import Constraints, round_up
from lucrum.search.correlation import RowSets, join_row_sets, row_sets
from lucrum.search.huikm.root import promising_items
from lucrum.search.problem import Problem, narrow
from lucrum.search.relations import NO_RELATIONS


def prepare(
    backend: Backend,
    constraints: Constraints,
    excluded: Int64s,
    parents: Int64s | None,
    min_bond: Fraction,
    min_all_confidence: Fraction,
) -> Backend:
    """The backend to search. With a taxonomy, the constraints must not be `closed`."""
    relations, whole = NO_RELATIONS, backend
    if parents is not None:
        whole = backend.transform(partial(_add_categories, parents=parents))
        if sum(whole.map(_total)) > MAX_TOTAL:
            raise LimitError(
                "counted once for each level of the taxonomy, the utilities add up to more than 64 bits hold "
                "(about 9.2e18); give them in a larger unit"
            )
        relations = relations._replace(has_taxonomy=True, parents=parents)
        excluded = np.concatenate([excluded, relatives_of(parents, backend.required)])
    backend = whole.transform(partial(narrow, excluded=excluded)) if len(whole.required) or len(excluded) else whole
    bond = round_up(min_bond)
    if ratio := max(bond, round_up(min_all_confidence)):
        # Both measures count all the rows, also those that lack a required item.
        least_supports = -(whole.supports * ratio.numerator // -ratio.denominator)
        relations = relations._replace(is_correlated=True, least_supports=least_supports, supports=whole.supports)
    if bond:
        wanted = promising_items(backend.tallies(constraints), constraints, backend.required)
        sets = join_row_sets(list(whole.map(partial(_row_sets, wanted=wanted))))
        relations = relations._replace(bond_numerator=bond.numerator, bond_denominator=bond.denominator, row_sets=sets)
    backend.relations = relations
    return backend


def _add_categories(problem: Problem, threads: int, parents: Int64s) -> Problem:
    return problem._replace(rows=with_categories(problem.rows, parents, threads))


def _total(problem: Problem, _threads: int) -> int:
    return sum(gains_and_losses(problem.rows.utilities))


def _row_sets(problem: Problem, _threads: int, wanted: Bools) -> RowSets:
    return row_sets(problem.rows, wanted)
