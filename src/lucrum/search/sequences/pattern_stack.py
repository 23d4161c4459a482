"""The stack of the search for sequences: a frame for each prefix of the present pattern.

A frame's projection has a row for each sequence in which the pattern occurs and can go on. It lies in one int64 array:

    | rows | occurrences | cells | children | links | the next frame ...

    row         BEGIN, END of its cells: all that follows the first occurrence; FIRST, STOP of its occurrences
    occurrence  KEY of the cell where the pattern ends; the best UTILITY that ends there; the best of those EARLIER
    cell        KEY, which is `event << 32 | item` and ascends in a row; UTILITY
    child       the pattern with one more item: its UTILITY, SUPPORT, BOUND, FIRST and STOP of its links, and its SLOT
    link        an occurrence of a child: PLACE, which is `row number << 32 | cell number in the row`; UTILITY

A frame has cells of its own only if items were removed. Else its rows point at those of an earlier frame. The root, the
frame of the empty pattern, lies in an array of its own that all threads read.

A slot is twice an item's code, plus 1 if the item joins the pattern's last event and does not start a new one.
"""

from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lucrum.core.arrays import Int64s
from lucrum.search.constraints import LOWEST
from lucrum.search.pausing import PAUSE_FIELDS, record

ROW, OCCURRENCE, CELL, CHILD, LINK = 4, 3, 2, 6, 2  # sizes
BEGIN, END, FIRST, STOP = range(4)
KEY, UTILITY, EARLIER = range(3)
SLOT, SUPPORT, BOUND = 0, 4, 5
PLACE = 0
LOW_BITS = 32
LOW_HALF = 2**LOW_BITS - 1
UNKNOWN = -1
MOST_RANKED_GAINS = 256  # with room for more items than this, a bound takes all gains: ranking would cost too much

# A tally of a slot over the rows has a UTILITY, SUPPORT and BOUND too. They leave out the row that was LATEST to hold
# the slot, whose best values are kept apart until no better can come. CURSOR is 0 unless the slot is chosen.
LATEST, ROW_UTILITY, ROW_BOUND, COUNT, CURSOR = 0, 2, 3, 6, 7
TALLY = 8
ITEM_TALLY = 4  # the size of an item's tally, whose fields differ from step to step
IS_KEPT = 0  # in an item's tally, once the step is done
EMPTY_TALLY = (-1, 0, 0, LOWEST, 0, LOWEST, 0, 0)

FRAME = record(
    "token",  # of the pattern's last item
    "events",  # in the pattern
    "rows",
    "rows_end",
    "size",  # how many cells the rows have
    "stored",  # how many cells lie in the block that the rows point into
    "in_root",  # whether that block is the root's
    "owns_cells",
    "gains",  # of all its cells, if the pattern occurs just once and its bound takes them all; else UNKNOWN
    "gaining",  # how many cells those gains come from, or 0
    "opened",  # whether the children are known
    "unlisted",  # the next child to be checked for the result
    "next",  # the next child to be extended
    "step",
    "stop",
    "end",  # of the frame
)
STATE = record(*PAUSE_FIELDS, "depth", "patterns", "min_events", "best_first")


class Stack(NamedTuple):
    """What one search changes."""

    state: Annotated[NDArray[np.void], STATE]
    frames: Annotated[NDArray[np.void], FRAME]
    memory: Int64s
    tokens: Int64s  # of the patterns found in this step
    measures: Int64s  # of each of those: where its tokens end, its utility and its support


class Scratch(NamedTuple):
    """Work space. Between steps, all tallies are empty."""

    tallies: Int64s  # by slot
    item_tallies: Int64s
    seen: Int64s  # which tallies are not empty
    pairs: Int64s  # for sorting slots
    best: Int64s  # the largest gains in the rest of a row
