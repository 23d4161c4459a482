"""The state of one HUIKM search below the root: its stack of conditional trees, and its scratch.

A frame is a conditional tree: sparse (`sparse.py`) or, with few items left, dense (`dense.py`). Sparse frames come
first. Each owns the same range of places in all of `Stack.tree`'s arrays, and starts where the one before it ends.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lucrum.core.arrays import Ints
from lucrum.search.huikm.tree import Tree
from lucrum.search.pausing import PAUSE_FIELDS, record

SPARSE_FRAME = record(
    "fixed",  # how many items of `Stack.path` are in all its itemsets
    "start",  # of its header table; 0 for the root
    "end",
    "next",  # the buckets still to open are range(next, stop, step); below the root, counted from the last
    "stop",
    "step",
)
DENSE_FRAME = record(
    "fixed",
    "start",  # of the first row of each lane's bucket
    "end",
    "slots",  # where its hash table starts
    "shift",  # from a 64-bit hash to a slot
    "optional",  # a bit for each folded lane
    "branching",  # for each lane that is not yet cut off
    "filled",  # for each lane whose bucket has rows
    "own",  # for each lane that this search opens; another thread may open the others
)
STATE = record(*PAUSE_FIELDS, "sparse_depth", "dense_depth")


class Stack(NamedTuple):
    state: NDArray[np.void]
    sparse_frames: NDArray[np.void]
    dense_frames: NDArray[np.void]
    tree: Tree
    path: Ints  # the codes of the fixed items
    lane_codes: Ints  # the code of each lane, the same in all dense frames
    families: Ints


class Scratch(NamedTuple):
    """Nothing in here lasts from one step to the next."""

    tallies: Ints  # four numbers an item, 0 between steps
    ends: Ints  # one an item, 0 between steps
    seen: Ints
    pairs: Ints
    best: Ints
    rows: Ints  # for `push_up`: twice as long as the stack's tree
    columns: Ints  # one a lane
    bounds: Ints
    supports: Ints
