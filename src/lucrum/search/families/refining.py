"""Cutting families into smaller ones, of whose itemsets none fails the relations.

A depth-first search decides the optional items, each either fixed or left out. It stops as soon as all the items
that are still open may stand together: with the fixed ones, they are then a family.
"""

from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lucrum.core.arrays import Int64s
from lucrum.jit.decorators import helper, inlined, kernel
from lucrum.jit.intrinsics import raw
from lucrum.search.ancestors import marked_ancestor
from lucrum.search.bond_bound import Growth, bond_allows
from lucrum.search.bounds import base_needed
from lucrum.search.constraints import Constraints
from lucrum.search.correlation import take_effort, union_size
from lucrum.search.families.layout import (
    FIXED_COUNT,
    HEAD,
    OPTIONAL_COUNT,
    SUPPORT,
    UTILITY,
    add_optional,
    family_size,
    start_family,
)
from lucrum.search.pairs import sort_pairs
from lucrum.search.pausing import PAUSE_FIELDS, has_room, record, resume
from lucrum.search.relations import Checker, Relations, new_checker, spoils_correlation, support_needed

_STATE = record(*PAUSE_FIELDS, "family", "decided")  # where the family starts, and how many of its items are decided
_OPEN, _FIXED, _LEFT_OUT = range(3)  # an optional item's decision
_IN_PATH, _ABOVE_PATH, _CANDIDATE = range(1, 4)  # marks
_EFFORT_AN_ITEM = 16


class _Scratch(NamedTuple):
    state: Annotated[NDArray[np.void], _STATE]
    decisions: Int64s  # by place among the optional items
    trail: Int64s  # the places that are decided, in order
    path: Int64s  # the codes of the fixed items, then of the candidates: the open items that may each join them
    places: Int64s  # of the candidates
    columns: Int64s
    refined: Int64s


@inlined
def _mark_lineage(checker: Checker, path: Int64s, count: int, mark: int, mark_above: int) -> None:
    """Mark the items and their ancestors. An item that is another's ancestor is marked as an item."""
    parents = checker.relations.parents
    for place in range(count if checker.relations.has_taxonomy else 0):
        code = parents[path[place]]
        while code >= 0:
            checker.marks[code], code = mark_above, parents[code]
    for place in range(count if checker.relations.has_taxonomy else 0):
        checker.marks[path[place]] = mark


@inlined
def _ancestor(checker: Checker, code: int, mark: int) -> int:
    relations = checker.relations
    return marked_ancestor(relations.parents, code, checker.marks, mark) if relations.has_taxonomy else -1


@helper
def _find_candidates(families: Int64s, at: int, fixed: int, checker: Checker, scratch: _Scratch) -> int:
    """List the candidates after the `fixed` items of the path, and count them; -1 if the fixed items are related."""
    pairs, relations, count, related = at + HEAD + families[at + FIXED_COUNT], checker.relations, 0, False
    support = families[at + SUPPORT]
    _mark_lineage(checker, scratch.path, fixed, _IN_PATH, _ABOVE_PATH)
    for place in range(fixed):
        related |= _ancestor(checker, scratch.path[place], _IN_PATH) >= 0
    for place in range(families[at + OPTIONAL_COUNT]):
        code = families[pairs + 2 * place + 1]
        if scratch.decisions[place] != _OPEN or spoils_correlation(checker, scratch.path, fixed, code, support):
            continue
        if not relations.has_taxonomy or (not checker.marks[code] and _ancestor(checker, code, _IN_PATH) < 0):
            scratch.places[count] = place
            scratch.columns[count] = max(families[pairs + 2 * place], 0)
            count += 1
    for index in range(count):
        scratch.path[fixed + index] = families[pairs + 2 * scratch.places[index] + 1]
    _mark_lineage(checker, scratch.path, fixed, 0, 0)
    return -1 if related else count


@helper
def _find_category(checker: Checker, scratch: _Scratch, fixed: int, count: int, constraints: Constraints) -> int:
    """A candidate that has another below it, or -1. Without losses, those below add nothing to its column."""
    category = -1
    for index in range(count):
        checker.marks[scratch.path[fixed + index]] = _CANDIDATE
    for index in range(count - 1, -1, -1):
        above = _ancestor(checker, scratch.path[fixed + index], _CANDIDATE)
        if above >= 0:
            category, scratch.columns[index] = above, scratch.columns[index] if constraints.losses else 0
    found = -1
    for index in range(count):
        checker.marks[scratch.path[fixed + index]] = 0
        found = index if scratch.path[fixed + index] == category else found
    return found


@inlined
def _first_widening(checker: Checker, path: Int64s, fixed: int) -> int:
    """The first candidate that is in a row without any fixed item. The others leave the bond as it is."""
    sets, index = checker.relations.row_sets, 0
    rows = union_size(sets, checker.union, path, fixed)
    while union_size(sets, checker.union, path, fixed + index + 1) == rows:
        index += 1
    return index


@helper
def _visit(families: Int64s, at: int, constraints: Constraints, checker: Checker, scratch: _Scratch) -> int:
    """Give the place of an optional item that must be decided. Else emit what is left of the family, and give -1."""
    state, path = scratch.state[0], scratch.path
    fixed, utility, support = families[at + FIXED_COUNT], families[at + UTILITY], families[at + SUPPORT]
    pairs, optional = at + HEAD + fixed, families[at + OPTIONAL_COUNT]
    state.effort -= _EFFORT_AN_ITEM * (fixed + optional + 1) + take_effort(checker.union)
    for place in range(fixed):
        path[place] = families[at + HEAD + place]
    for place in range(state.decided):
        if scratch.decisions[scratch.trail[place]] == _FIXED:
            utility += families[pairs + 2 * scratch.trail[place]]
            path[fixed] = families[pairs + 2 * scratch.trail[place] + 1]
            fixed += 1
    count = _find_candidates(families, at, fixed, checker, scratch)
    if count < 0 or (constraints.closed and count < optional):
        return -1
    count = count if fixed < constraints.max_length or constraints.closed else 0
    undecided = _find_category(checker, scratch, fixed, count, constraints) if checker.relations.has_taxonomy else -1
    if utility < base_needed(constraints, fixed, fixed, scratch.columns, count)[0]:
        return -1
    if support < support_needed(checker, constraints, path, fixed):
        return -1
    if undecided < 0 and support < support_needed(checker, constraints, path, fixed + count):
        if constraints.closed:
            return -1
        if not bond_allows(
            checker, Growth(path, fixed, utility, support, path, fixed, scratch.columns, count), constraints
        ):
            return -1
        undecided = _first_widening(checker, path, fixed)
    if undecided >= 0:
        chosen: int = scratch.places[undecided]
        return chosen
    to = start_family(scratch.refined, state.families_end, path, fixed, count, utility, support)
    for index in range(count):
        to = add_optional(scratch.refined, to, path[fixed + index], families[pairs + 2 * scratch.places[index]])
    state.families_end = to
    return -1


@kernel
def _refine(families: Int64s, constraints: Constraints, checker: Checker, scratch: _Scratch) -> None:
    """Go on until all families are cut, or effort or room runs out. Between families all decisions are open."""
    end, families, checker, scratch = len(families), raw(families), raw(checker), raw(scratch)
    state, decisions, trail = scratch.state[0], scratch.decisions, scratch.trail
    while state.family < end and state.effort > 0:
        at = state.family
        fixed, optional = families[at + FIXED_COUNT], families[at + OPTIONAL_COUNT]
        if not has_room(state, family_size(fixed, optional), 0):
            return
        if not state.decided:
            sort_pairs(families, at + HEAD + fixed, optional)
        place = _visit(families, at, constraints, checker, scratch)
        if place >= 0:
            trail[state.decided], decisions[place] = place, _FIXED
            state.decided += 1
            continue
        while state.decided and decisions[trail[state.decided - 1]] == _LEFT_OUT:
            state.decided -= 1
            decisions[trail[state.decided]] = _OPEN
        if state.decided:
            decisions[trail[state.decided - 1]] = _LEFT_OUT
        else:
            state.family += family_size(fixed, optional)


class Refiner:
    """One thread's means to refine families of up to `longest` items."""

    def __init__(self, relations: Relations, longest: int) -> None:
        self._checker = new_checker(relations, longest)
        arrays = np.zeros((5, longest + 1), np.int64)
        self._scratch = _Scratch._make([np.zeros(1, _STATE), *arrays, np.empty(0, np.int64)])

    def refine(self, families: Int64s, constraints: Constraints, effort: int) -> tuple[Int64s, bool]:
        """The next refined families, and whether they are the last."""
        state = self._scratch.state[0]
        self._scratch = self._scratch._replace(refined=resume(state, self._scratch.refined, effort))
        _refine(families, constraints, self._checker, self._scratch)
        if is_done := bool(state["family"] >= len(families)):
            state["family"] = 0
        return self._scratch.refined[: state["families_end"]], is_done
