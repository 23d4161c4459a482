"""Driving the kernel: the root that all threads share, and searches through its children that can pause and split."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from lucrum.core.arrays import Int64s, Ints, ItemsetArrays, code_type
from lucrum.jit.decorators import kernel
from lucrum.search.constraints import LOWEST, Constraints
from lucrum.search.families.listers import Lister, TopLister
from lucrum.search.pairs import sort_pairs
from lucrum.search.pausing import resume
from lucrum.search.scheduler import Search
from lucrum.search.sequences import pattern_stack as layout
from lucrum.search.sequences.database import Sequences
from lucrum.search.sequences.growth import grow
from lucrum.search.sequences.pattern_stack import CELL, CHILD, FRAME, LOW_BITS, OCCURRENCE, ROW, STATE, Scratch, Stack
from lucrum.search.sequences.tokens import token_count

PatternLister = Lister | TopLister

MOST_BRIEF_CELLS = 2**20  # a step passes a few times over a projection, and with so many cells takes 50 ms
_FIRST_WORDS = 2**16


class Root(NamedTuple):
    """The opened frame of the empty pattern. It is never written to."""

    memory: Int64s
    frame: NDArray[np.void]  # of one record
    item_count: int
    longest: int  # no pattern has more items
    constraints: Constraints
    min_events: int


def open_root(
    sequences: Sequences, item_count: int, constraints: Constraints, min_events: int, best_first: bool
) -> Root:
    """Lay the sequences out as rows, in each of which the empty pattern occurs before the first event."""
    starts, (offsets, items, utilities) = sequences
    count, size = len(starts) - 1, len(items)
    longest = min(int(np.diff(offsets[starts]).max(initial=0)), constraints.max_length)
    occurrences, cells = ROW * count, (ROW + OCCURRENCE) * count
    # Pages that are never written take no memory, so there is room for all that opening may need.
    memory = np.empty(cells + (2 * CELL + 2 * layout.LINK) * size + CHILD * (token_count(item_count) + 2), np.int64)
    rows = memory[:occurrences].reshape(count, ROW).T
    rows[layout.BEGIN], rows[layout.END] = cells + CELL * offsets[starts[:-1]], cells + CELL * offsets[starts[1:]]
    rows[layout.FIRST] = np.arange(occurrences, cells, OCCURRENCE)
    rows[layout.STOP] = rows[layout.FIRST] + OCCURRENCE
    memory[occurrences:cells].reshape(count, OCCURRENCE)[:] = -1, 0, LOWEST
    block = memory[cells : cells + CELL * size]
    block[layout.KEY :: CELL], block[layout.UTILITY :: CELL] = items, utilities
    _sort_events(block, offsets)

    stack = _new_stack(1, memory, min_events, best_first)
    frame = stack.frames[0]
    frame["rows_end"], frame["end"], frame["owns_cells"] = occurrences, cells + CELL * size, True
    frame["size"], frame["stored"], frame["gains"] = size, size, layout.UNKNOWN
    stack.state["effort"] = 1
    grow(memory, stack, _new_scratch(item_count), constraints)
    return Root(memory[: frame["end"]], stack.frames[:1], item_count, longest, constraints, min_events)


@kernel
def _sort_events(cells: Int64s, offsets: Int64s) -> None:
    """Turn the cells' items into keys that ascend."""
    for event in range(len(offsets) - 1):
        begin, end = CELL * offsets[event], CELL * offsets[event + 1]
        for cell in range(begin, end, CELL):
            cells[cell] = -cells[cell]  # pairs are sorted by descending key
        sort_pairs(cells, begin, offsets[event + 1] - offsets[event])
        for cell in range(begin, end, CELL):
            cells[cell] = event << LOW_BITS | -cells[cell]


def _new_stack(longest: int, memory: Ints, min_events: int, best_first: bool) -> Stack:
    state = np.zeros(1, STATE)
    state["depth"], state["cells_room"] = 1, len(memory)
    state["min_events"], state["best_first"] = min_events, best_first
    return Stack(state, np.zeros(longest + 2, FRAME), memory, *np.empty((2, 0), np.int64))


def _new_scratch(item_count: int) -> Scratch:
    slots = token_count(item_count) + 1
    tallies = np.tile(np.array(layout.EMPTY_TALLY), slots)
    return Scratch(
        tallies,
        np.zeros(layout.ITEM_TALLY * item_count, np.int64),
        *(np.empty(size, np.int64) for size in (slots, 2 * slots, layout.MOST_RANKED_GAINS)),
    )


class PatternSearch(Search):
    """A depth-first search through every `shards`th child of the root: the patterns that start with those items.

    The first shard also gives all patterns of one item.
    """

    def __init__(self, root: Root, lister: PatternLister, shard: int = 0, shards: int = 1) -> None:
        self._root, self._lister = root, lister
        self.is_brief = root.frame["size"][0] <= MOST_BRIEF_CELLS
        memory = np.empty(_FIRST_WORDS, np.int64)
        self._stack = _new_stack(root.longest, memory, root.min_events, lister.raises_threshold)
        self._scratch = _new_scratch(root.item_count)
        self._state, self._frames = self._stack.state[0], self._stack.frames
        self._frames[:1] = root.frame
        first = self._frames[0]
        first["next"], first["step"] = first["next"] + shard * CHILD, shards * CHILD
        if shard:
            first["unlisted"] = first["stop"]

    @property
    def finished(self) -> bool:
        return not self._state["depth"]

    def advance(self, effort: int) -> None:
        state = self._state
        if state["cells_needed"] > state["cells_room"]:
            self._adopt_memory(self._stack.memory, 2 * int(state["cells_needed"]))
        if (tokens := resume(state, self._stack.tokens, effort)) is not self._stack.tokens:
            self._stack = self._stack._replace(tokens=tokens, measures=np.empty(3 * len(tokens), np.int64))
        state["patterns"] = 0
        grow(self._root.memory, self._stack, self._scratch, self._lister.tighten(self._root.constraints))
        if state["patterns"]:
            ends, utilities, supports = self._stack.measures[: 3 * state["patterns"]].reshape(-1, 3).T.copy()
            found = tokens[: ends[-1]].astype(code_type(token_count(self._root.item_count)))
            self._lister.absorb(ItemsetArrays(np.concatenate([[0], ends]), found, utilities, supports))

    def split(self) -> Self | None:
        """Share the children of the shallowest frame that has any left, by turns."""
        frames = self._frames[: self._state["depth"]]
        starts = frames["next"].copy()
        starts[-1:] += frames["step"][-1:]  # a search that gave away its last child could get it back, for ever
        for depth in np.flatnonzero((frames["opened"] != 0) & (starts < frames["stop"]))[:1].tolist():
            other = type(self)(self._root, self._lister)
            given = other._frames[: depth + 1]
            given[:] = frames[: depth + 1]
            given["unlisted"], given["step"][-1] = given["stop"], 2 * frames["step"][depth]
            other._state["depth"] = depth + 1
            other._adopt_memory(self._stack.memory, 2 * other._used() + _FIRST_WORDS)
            frames["next"][depth] += frames["step"][depth]
            frames["step"][depth] *= 2
            return other
        return None

    def left(self) -> float:
        """The work under a first item is taken to grow with the square of its occurrences."""
        whole, own = self._root.frame[0], self._frames[0]
        children = self._root.memory[whole["next"] : whole["stop"]].reshape(-1, CHILD)
        work = np.square(children[:, layout.STOP] - children[:, layout.FIRST], dtype=np.float64)
        return float(work[(own["next"] - whole["next"]) // CHILD :: own["step"] // CHILD].sum() / max(work.sum(), 1))

    def _used(self) -> int:
        """How many words of its own memory the search needs to go on."""
        return int(self._frames["end"][self._state["depth"] - 1]) if self._state["depth"] > 1 else 0

    def _adopt_memory(self, source: Ints, room: int) -> None:
        memory, used = np.empty(room, np.int64), self._used()
        memory[:used] = source[:used]
        self._stack, self._state["cells_room"] = self._stack._replace(memory=memory), room
