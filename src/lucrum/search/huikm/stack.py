"""The state of one HUIKM search below the root: its stack of conditional trees, and its scratch.

A frame is a conditional tree: sparse (`sparse.py`) or, with few items left, dense (`dense_frames.py`). Sparse frames
come first. Each owns the same range of places in all of `Stack.tree`'s arrays, and starts where the one before it ends.
"""

from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lucrum.core.arrays import Int64s
from lucrum.search.huikm.tree import Tree
from lucrum.search.pausing import PAUSE_FIELDS, record
from lucrum.search.relations import Checker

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
    "passive",  # for each of those that gets no bucket: see `offsetting.py` and `last_lanes.py`
    "filled",  # for each lane whose bucket has rows
    "own",  # for each lane that this search opens; another thread may open the others
)
STATE = record(*PAUSE_FIELDS, "sparse_depth", "dense_depth")


class Stack(NamedTuple):
    state: Annotated[NDArray[np.void], STATE]
    sparse_frames: Annotated[NDArray[np.void], SPARSE_FRAME]
    dense_frames: Annotated[NDArray[np.void], DENSE_FRAME]
    tree: Tree
    path: Int64s  # the codes of the fixed items
    lane_codes: Int64s  # the code of each lane, the same in all dense frames
    lane_relatives: Int64s  # for each lane, a bit for each of its ancestors and descendants in the taxonomy
    lane_descendants: Int64s
    families: Int64s


class Scratch(NamedTuple):
    """Nothing in here lasts from one step to the next."""

    tallies: Int64s  # see `bucket.py`
    seen: Int64s
    uncounted: (
        Int64s  # for each rank, whether it adds nothing to a bound: its category is there, or it is only a witness
    )
    row_columns: Int64s  # the columns of one row's items, or of all
    kept: Tree  # the rows that `drop_rows` keeps. Its `header` holds their counted utilities
    pairs: Int64s  # a (sort key, tally) pair for each of the child's items
    ranked: Int64s  # their tallies, by rank in the child. Before that, codes for `bond_allows`
    unspent: Int64s  # for `offset_columns`: a bit for each rank in the child
    held: Int64s
    best: Int64s  # for `keep_best` and `shares_later_item`
    ends: Int64s  # for `push_up`: one an item, 0 between steps
    rows: Int64s  # for `push_up`: twice as long as the stack's tree
    columns: Int64s  # from here on, one a lane
    gains: Int64s  # the columns without their losses
    bounds: Int64s
    supports: Int64s
    checker: Checker
