"""The constraints that depend on which items an itemset holds: a taxonomy, bond and all-confidence.

An itemset that fails one has no superset that passes. The tree search prunes by them, and `families/refining.py`
holds every engine's families to them.
"""

from typing import NamedTuple

import numpy as np

from lucrum.core.arrays import Int64s
from lucrum.jit.decorators import helper, inlined
from lucrum.search.constraints import Constraints
from lucrum.search.correlation import RowSets, Union, adds_more_than, empty_row_sets, new_union, union_size

_NOTHING = np.zeros(1, np.int64)


class Relations(NamedTuple):
    has_taxonomy: bool = False
    parents: Int64s = _NOTHING
    is_correlated: bool = False  # there is a least bond or all-confidence
    least_supports: Int64s = _NOTHING  # for each item, that of any itemset with it. Bond is at most all-confidence
    supports: Int64s = _NOTHING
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
    loads: Int64s  # for `bond_bound.py`: two a row, and 0 between uses
    loaded: Int64s  # two a row


_NO_CHECKER = Checker(NO_RELATIONS, new_union(NO_RELATIONS.row_sets, 0), _NOTHING, _NOTHING, _NOTHING)


def new_checker(relations: Relations, longest: int) -> Checker:
    if not relations.has_any:
        return _NO_CHECKER
    union, rows = new_union(relations.row_sets, longest), 64 * relations.row_sets.word_count
    return Checker(
        relations,
        union,
        np.zeros_like(relations.parents),
        np.zeros(2 * rows, np.int64),
        np.empty(2 * rows + 1, np.int64),
    )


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
def spare_rows(checker: Checker, codes: Int64s, count: int, support: int) -> int:
    """How many rows the union of `codes[:count]` may grow by, for the least bond to hold at this support."""
    relations = checker.relations
    most = support * relations.bond_denominator // relations.bond_numerator
    return most - union_size(relations.row_sets, checker.union, codes, count)


@inlined
def spoils_correlation(checker: Checker, codes: Int64s, count: int, code: int, support: int) -> bool:
    """Whether an item is in so many other rows that it may not join `codes[:count]` at this support."""
    relations = checker.relations
    if not relations.is_correlated:
        return False
    if support < relations.least_supports[code]:
        return True
    if not relations.bond_numerator:
        return False
    spare = spare_rows(checker, codes, count, support)
    return relations.supports[code] - support > spare and adds_more_than(relations.row_sets, checker.union, code, spare)
