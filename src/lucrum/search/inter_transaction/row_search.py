"""A search through the intersections of rows, for families or, partition by partition, for candidates."""

from typing import NamedTuple, Self

import numpy as np

from lucrum.core.arrays import Int8s, Int64s, Rows
from lucrum.errors import LimitError, Option
from lucrum.jit.decorators import inlined, kernel
from lucrum.jit.intrinsics import lowest_bit, raw
from lucrum.search.bounds import best_gains
from lucrum.search.constraints import Constraints, threshold_from
from lucrum.search.families.collectors import Collector
from lucrum.search.families.family_search import FamilySearch, run_searches
from lucrum.search.families.layout import family_size, start_family
from lucrum.search.inter_transaction.intersections import (
    FRAME,
    STATE,
    Index,
    SearchState,
    build_index,
    drop_partners,
    intersect,
    start_base,
)
from lucrum.search.inter_transaction.subsets import search_subsets, start_subsets
from lucrum.search.pausing import Record, has_room, resume
from lucrum.search.problem import Problem
from lucrum.search.scheduler import Scheduler

MAX_CELLS = 2**26
"""The most that one base's partners and frames may take: half a gigabyte a thread."""

_FEWEST_CELLS = 2**16
_MOST_VISITED = 2**12  # partners below one base, before the whole base becomes a candidate
_FAR_ABOVE = 4  # times the threshold: below such an intersection, bounds would drop few partners
_VISITS_A_FRAME = 8  # what an intersection costs beside its partners


class Partitions(NamedTuple):
    """Partition `p` is the rows `edges[p]:edges[p + 1]`, and has its own threshold and least support."""

    edges: Int64s
    thresholds: Int64s
    supports: Int64s
    candidates: bool  # False for a single partition, whose intersections are final


@inlined
def _is_locally_high(search: SearchState, frame: Record, threshold: int, room: int) -> bool:
    if frame.gain < threshold:
        return False
    count = 0
    for word in range(search.state[0].words):
        bits = search.cells[frame.bits + word]
        while bits:
            search.scratch[count] = search.cells[frame.columns + 64 * word + lowest_bit(bits)]
            bits &= bits - 1
            count += 1
    return best_gains(search.scratch, 0, count, room)[0] >= threshold


@inlined
def _emit_candidate(rows: Rows, search: SearchState, frame: Record) -> None:
    state, count = search.state[0], 0
    for place in range(state.length):
        search.scratch[count] = rows.items[state.base + place]
        count += search.cells[frame.bits + (place >> 6)] >> (place & 63) & 1
    state.families_end = start_family(search.families, state.families_end, search.scratch, count, 0, 0, 1)


@inlined
def _take_next_row(rows: Rows, partitions: Partitions, index: Index, search: SearchState, min_length: int) -> None:
    state, edges = search.state[0], partitions.edges
    if state.partition < 0 or state.next_row >= edges[state.partition + 1]:
        while state.next_row >= edges[state.partition + 1]:
            state.partition += 1
        build_index(rows, edges[state.partition], edges[state.partition + 1], index)
    first, stop = edges[state.partition], edges[state.partition + 1]
    state.next_row += start_base(rows, state.next_row, first, stop, index, search, min_length)


@kernel
def _search(
    rows: Rows, partitions: Partitions, is_required: Int8s, index: Index, search: SearchState, constraints: Constraints
) -> None:
    """Go on until all rows have been the base, or effort or room runs out."""
    rows, partitions, is_required = raw(rows), raw(partitions), raw(is_required)
    index, search = raw(index), raw(search)
    state = search.state[0]
    while state.effort > 0 and (state.depth or state.next_row < state.stop_row):
        if not state.depth:
            _take_next_row(rows, partitions, index, search, constraints.min_length)
            continue
        parent, frame = search.frames[state.depth - 1], search.frames[state.depth]
        if state.choices >= 0:
            search_subsets(rows, search, parent, constraints)
            continue
        threshold = partitions.thresholds[state.partition] if partitions.candidates else threshold_from(constraints, 1)
        support = partitions.supports[state.partition]
        if parent.next >= parent.stop or parent.support + (parent.end - parent.next) // 2 < support:
            state.depth -= 1
            continue
        if not has_room(state, family_size(state.length, 0), 2 * parent.end - parent.bits):
            break
        parent.next += 2
        if search.cells[parent.next - 1] < threshold:
            continue
        if not intersect(search, parent, parent.next - 2, frame, constraints.min_length):
            continue
        if frame.gain // _FAR_ABOVE < threshold and not drop_partners(search, frame, threshold, constraints.max_length):
            continue
        state.depth += 1
        state.visited += (frame.end - frame.partners) // 2 + _VISITS_A_FRAME
        if partitions.candidates and state.visited > _MOST_VISITED:
            # Any superset of a candidate is one too. On dense rows that is cheaper than finding the true ones.
            _emit_candidate(rows, search, search.frames[1])
            state.depth = 0
        elif frame.support >= support and _is_locally_high(search, frame, threshold, constraints.max_length):
            if partitions.candidates:
                _emit_candidate(rows, search, frame)
                state.depth -= 1  # further intersections are subsets of this one
            else:
                start_subsets(rows, search, frame, is_required)


class RowSearch(FamilySearch):
    """The intersections whose first row is among `bases`."""

    def __init__(
        self, collector: Collector, constraints: Constraints, problem: Problem, partitions: Partitions, bases: range
    ) -> None:
        super().__init__(collector, constraints)
        self._problem, self._partitions = problem, partitions
        self._is_required = np.zeros(problem.item_count, np.int8)
        self._is_required[problem.required] = 1
        most_cells = int(np.diff(problem.rows.offsets[partitions.edges]).max())
        self._index = Index(
            starts=np.empty(problem.item_count, np.int64),
            ends=np.empty(problem.item_count, np.int64),
            rows=np.empty(most_cells, np.uint32),
            utilities=np.empty(most_cells, np.int64),
            shared=np.zeros(np.diff(partitions.edges).max(), np.int64),
        )
        longest = problem.longest + 2
        self._search_state = SearchState(
            state=np.zeros(1, STATE),
            frames=np.zeros(longest, FRAME),
            cells=np.empty(0, np.int64),
            families=np.empty(0, np.int64),
            fixed=np.empty(longest // 64 + 1, np.int64),
            allowed=np.empty(longest // 64 + 1, np.int64),
            trail=np.empty(2 * longest, np.int64),
            reach=np.empty(longest, np.int64),
            scratch=np.empty(longest, np.int64),
        )
        self._state = state = self._search_state.state[0]
        state["next_row"], state["stop_row"], state["partition"], state["choices"] = bases.start, bases.stop, -1, -1

    @property
    def _exhausted(self) -> bool:
        return not self._state["depth"] and self._state["next_row"] >= self._state["stop_row"]

    def _find(self, constraints: Constraints, effort: int) -> Int64s:
        state, search = self._state, self._search_state
        if state["cells_needed"] > state["cells_room"]:
            if state["cells_needed"] > MAX_CELLS:
                raise LimitError(
                    "too many long rows overlap for inter-transaction to hold them in memory; use ",
                    Option("algorithm", "huikm"),
                    ", or raise ",
                    Option("min_length"),
                    ", or lower ",
                    Option("partition_size"),
                )
            state["cells_room"] = max(2 * state["cells_needed"], _FEWEST_CELLS)
            cells = np.empty(state["cells_room"], np.int64)
            cells[: len(search.cells)] = search.cells
            search = search._replace(cells=cells)
        self._search_state = search = search._replace(families=resume(state, search.families, effort))
        _search(self._problem.rows, self._partitions, self._is_required, self._index, search, constraints)
        return search.families[: state["families_end"]]

    def split(self) -> Self | None:
        """Give away the later half of the bases, or else of the partners of the shallowest frame that has any.

        Some work is always kept: a search that gave away its last step could get it back, for ever.
        """
        state = self._state
        if state["stop_row"] - state["next_row"] > (state["depth"] == 0):
            middle = int(state["next_row"] + state["stop_row"]) // 2
            other = type(self)(
                self._collector, self._constraints, self._problem, self._partitions, range(middle, state["stop_row"])
            )
            state["stop_row"] = middle
            return other
        for depth, frame in enumerate(self._search_state.frames[: state["depth"]]):
            if frame["stop"] - frame["next"] > 2 * (depth == state["depth"] - 1) and not self._partitions.candidates:
                other = type(self)(self._collector, self._constraints, self._problem, self._partitions, range(0))
                other._search_state.state[:], other._search_state.frames[:] = (
                    self._search_state.state,
                    self._search_state.frames,
                )
                other._search_state = other._search_state._replace(cells=self._search_state.cells.copy())
                other._state["depth"], other._state["choices"] = depth + 1, -1
                frame["stop"] = other._search_state.frames[depth]["next"] = (
                    frame["next"] + (frame["stop"] - frame["next"]) // 4 * 2
                )
                return other
        return None

    def left(self) -> float:
        return float(self._state["stop_row"] - self._state["next_row"]) / self._problem.row_count


def intersect_rows(
    problem: Problem, scheduler: Scheduler, collector: Collector, constraints: Constraints, partitions: Partitions
) -> None:
    if problem.row_count:
        run_searches(
            scheduler, [RowSearch(collector, constraints, problem, partitions, range(problem.row_count))], collector
        )
