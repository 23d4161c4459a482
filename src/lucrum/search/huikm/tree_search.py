"""Driving the kernels: searches through the root's buckets that can pause, grow and split."""

from functools import partial
from typing import Self

import numpy as np

from lucrum.core.arrays import Int64s
from lucrum.jit.lanes import LANES
from lucrum.search.bounds import MOST_RANKED
from lucrum.search.constraints import Constraints
from lucrum.search.families.collectors import Collector
from lucrum.search.families.family_search import FamilySearch, run_searches
from lucrum.search.huikm import sparse
from lucrum.search.huikm.bucket import TALLY
from lucrum.search.huikm.dense_frames import WIDEST
from lucrum.search.huikm.root import plant
from lucrum.search.huikm.stack import DENSE_FRAME, SPARSE_FRAME, STATE, Scratch, Stack
from lucrum.search.huikm.tree import BOUND, END, ENTRY, FIRST, Tree
from lucrum.search.pausing import resume
from lucrum.search.problem import Problem
from lucrum.search.relations import new_checker
from lucrum.search.scheduler import Scheduler
from lucrum.search.sharding import Shard

_TREE_ROOM = 2**13  # cells, at first
_SHORTEST_HUGE_ROW = 2**8
_LANE_BITS = np.int64(1) << np.arange(WIDEST)


def find(problem: Problem, scheduler: Scheduler, collector: Collector, constraints: Constraints, shard: Shard) -> None:
    """Collect the shard's itemsets. `min_length` is above the number of required items."""
    root, longest = plant(problem, constraints, shard.order, shard.wanted, scheduler.threads), problem.longest
    search = partial(TreeSearch, collector, constraints, root, longest, problem.required)
    if collector.raises_threshold and len(root.links) and longest >= _SHORTEST_HUGE_ROW:
        # A huge basket can hold the whole top N. Its last item then gives that at once, where rank order would
        # improve on it with each of its items in turn. A bucket of one or two rows is cheap at any threshold.
        header = root.header.reshape(-1, ENTRY)
        sizes = header[:, END] - header[:, FIRST]
        first = int(np.argmax(header[:, BOUND] * ((sizes > 0) & (sizes <= 2))))
        if 0 < sizes[first] <= 2:
            run_searches(scheduler, [search(range(first, first + 1))], collector)
            header[first, END] = header[first, FIRST]
    run_searches(scheduler, [search(shard.wanted)], collector)


def _aligned(size: int) -> Int64s:
    """Cells that start on a cache line, so that no vector of a dense row straddles two."""
    cells = np.empty(size + 8, np.int64)
    skip = -cells.ctypes.data % 64 // 8
    return cells[skip : skip + size]


def _new_tree(room: int) -> Tree:
    return Tree(np.empty(room, np.uint32), _aligned(room), np.empty(room, np.uint32), np.empty(room, np.int64))


class TreeSearch(FamilySearch):
    """A depth-first search through some of the root's buckets."""

    def __init__(
        self, collector: Collector, constraints: Constraints, root: Tree, longest: int, required: Int64s, ranks: range
    ) -> None:
        super().__init__(collector, constraints)
        self._root, self._longest = root, longest
        size = len(root.header) // ENTRY + 2
        self._stack = Stack(
            state=np.zeros(1, STATE),
            sparse_frames=np.zeros(longest + 2, SPARSE_FRAME),
            dense_frames=np.zeros(WIDEST + 2, DENSE_FRAME),
            tree=Tree(*(array[:0] for array in root)),
            path=np.concatenate([required, np.zeros(longest + LANES, np.int64)]),
            lane_codes=np.zeros(WIDEST, np.int64),
            lane_relatives=np.zeros(WIDEST, np.int64),
            lane_descendants=np.zeros(WIDEST, np.int64),
            families=np.empty(0, np.int64),
        )
        tallies, (columns, gains, bounds, supports) = _aligned(TALLY * size), _aligned(4 * WIDEST).reshape(4, -1)
        tallies[:] = 0
        self._scratch = Scratch(
            tallies=tallies,
            seen=np.empty(size, np.int64),
            uncounted=np.zeros(size, np.int64),
            row_columns=np.empty(size + WIDEST, np.int64),
            kept=self._stack.tree,
            pairs=np.empty(2 * size, np.int64),
            ranked=np.empty(size, np.int64),
            unspent=np.empty(size // 64 + 2, np.int64),
            held=np.empty(size // 64 + 2, np.int64),
            best=np.empty(MOST_RANKED, np.int64),
            ends=np.zeros(size, np.int64),
            rows=np.empty(0, np.int64),
            columns=columns,
            gains=gains,
            bounds=bounds,
            supports=supports,
            checker=new_checker(collector.relations, longest),
        )
        self._state = self._stack.state[0]
        self._state["sparse_depth"] = 1
        self._stack.sparse_frames[0] = (len(required), 0, 0, ranks.start, ranks.stop, ranks.step)
        self._adopt_tree(self._stack.tree, 0, _TREE_ROOM)

    @property
    def _exhausted(self) -> bool:
        return not self._state["sparse_depth"]

    def _find(self, constraints: Constraints, effort: int) -> Int64s:
        state = self._state
        if state["cells_needed"] > state["cells_room"]:
            self._adopt_tree(self._stack.tree, int(self._frames()[-1]["end"]), 2 * int(state["cells_needed"]))
        self._stack = self._stack._replace(families=resume(state, self._stack.families, effort))
        sparse.search(self._root, self._stack, self._scratch, constraints)
        return self._stack.families[: state["families_end"]]

    def split(self) -> Self | None:
        """Share the buckets of the shallowest frame that has any left, by turns."""
        frames = self._frames()
        for depth, frame in enumerate(frames):
            kept = depth == len(frames) - 1  # a search that gave away its last bucket could get it back, for ever
            if frame.dtype == SPARSE_FRAME:
                if frame["next"] + kept * frame["step"] < frame["stop"]:
                    other = self._copy_up_to(depth)
                    other._frames()[-1]["step"] *= 2
                    frame["next"] += frame["step"]
                    frame["step"] *= 2
                    return other
            elif frame["filled"]:
                own = _LANE_BITS[frame["own"] & frame["branching"] & _LANE_BITS != 0]
                if len(own) > kept:
                    other = self._copy_up_to(depth)
                    other._frames()[-1]["own"] = given = own[::-2].sum()
                    frame["own"] &= ~given
                    return other
        return None

    def left(self) -> float:
        frame, firsts = self._stack.sparse_frames[0], self._root.header[FIRST::ENTRY]
        if frame["next"] >= frame["stop"]:
            return 0.0
        # Later buckets have longer paths: work is taken to grow with the square of the links passed.
        return float((1 - (firsts[frame["next"]] / max(len(self._root.links), 1)) ** 2) / frame["step"])

    def _frames(self) -> list[np.void]:
        stack, state = self._stack, self._state
        return [*stack.sparse_frames[: state["sparse_depth"]], *stack.dense_frames[: state["dense_depth"]]]

    def _copy_up_to(self, depth: int) -> Self:
        """A search with this one's frames up to `depth`. Those before it have no buckets left."""
        other = type(self)(
            self._collector, self._constraints, self._root, self._longest, self._stack.path[:0], range(0)
        )
        for name in ("sparse_frames", "dense_frames", "path", "lane_codes", "lane_relatives", "lane_descendants"):
            target = getattr(other._stack, name)
            target[:] = getattr(self._stack, name)[: len(target)]
        other._state["sparse_depth"] = min(depth + 1, self._state["sparse_depth"])
        other._state["dense_depth"] = depth + 1 - other._state["sparse_depth"]
        used = int(other._frames()[-1]["end"])
        other._adopt_tree(self._stack.tree, used, 2 * used + _TREE_ROOM)
        return other

    def _adopt_tree(self, source: Tree, used: int, room: int) -> None:
        """Move to new arrays of `room` cells, starting with the first `used` of `source`."""
        tree = _new_tree(room)
        sparse_used = self._stack.sparse_frames[self._state["sparse_depth"] - 1]["end"]
        for target, array in zip(tree, source, strict=True):
            size = used if target is tree.utilities else sparse_used
            target[:size] = array[:size]
        self._stack = self._stack._replace(tree=tree)
        self._scratch = self._scratch._replace(rows=np.empty(2 * room, np.int64), kept=_new_tree(room))
        self._state["cells_room"] = room
