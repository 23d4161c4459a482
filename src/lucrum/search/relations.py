"""The constraints that depend on which items an itemset holds: a taxonomy, bond and all-confidence.

An itemset that fails one has no superset that passes. The tree search prunes by them, and `families/refining.py`
holds every engine's families to them.
"""

from typing import NamedTuple

import numpy as np

from lucrum.core.arrays import Int64s
from lucrum.jit.decorators import helper, inlined
from lucrum.search.constraints import Constraints
from lucrum.search.correlation import RowSets, Union, empty_row_sets, new_union, union_size

_NOTHING = np.zeros(1, np.int64)


class Relations(NamedTuple):
    has_taxonomy: bool = False
    parents: Int64s = _NOTHING
    is_correlated: bool = False  # there is a least bond or all-confidence
    least_supports: Int64s = _NOTHING  # for each item, that of any itemset with it. Bond is at most all-confidence
    bond_numerator: int = 0
    bond_denominator: int = 1
    row_sets: RowSets = empty_row_sets(_NOTHING, 0)

    @property
    def has_any(self) -> bool:
        return self.has_taxonomy or self.is_correlated


NO_RELATIONS = Relations()


class Checker(NamedTuple):
    """The relations, with one thread's scratch for checking them."""

    relations: Relations
    union: Union
    marks: Int64s  # one an item, and 0 between uses


_NO_CHECKER = Checker(NO_RELATIONS, new_union(NO_RELATIONS.row_sets, 0), _NOTHING)


def new_checker(relations: Relations, longest: int) -> Checker:
    if not relations.has_any:
        return _NO_CHECKER
    return Checker(relations, new_union(relations.row_sets, longest), np.zeros_like(relations.parents))


@helper
def _support_for_correlation(checker: Checker, codes: Int64s, count: int) -> int:
    relations, support = checker.relations, 0
    for place in range(count):
        support = max(support, relations.least_supports[codes[place]])
    if relations.bond_numerator:
        rows = union_size(relations.row_sets, checker.union, codes, count)
        support = max(support, -(rows * relations.bond_numerator // -relations.bond_denominator))
    return support


@inlined
def support_needed(checker: Checker, constraints: Constraints, codes: Int64s, count: int) -> int:
    """The least support that is wanted of any itemset that holds `codes[:count]`."""
    if checker.relations.is_correlated:
        return max(constraints.min_support, _support_for_correlation(checker, codes, count))
    return constraints.min_support


@inlined
def spoils_correlation(checker: Checker, codes: Int64s, count: int, code: int, support: int) -> bool:
    """Whether an item is in so many other rows that it may not join `codes[:count]` at this support.

    It is left at `codes[count]`.
    """
    relations, codes[count] = checker.relations, code
    if not relations.is_correlated:
        return False
    if support < relations.least_supports[code]:
        return True
    return relations.bond_numerator > 0 and support < _support_for_correlation(checker, codes, count + 1)
