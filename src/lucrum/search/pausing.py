"""How a kernel stops in mid-search, to answer Ctrl-C or to ask for larger arrays, and later goes on."""

from typing import Any

import numpy as np

from lucrum.core.arrays import Int64s
from lucrum.jit.decorators import inlined

Record = Any
"""One element of an array of records. In a kernel its fields are attributes, and it is a reference."""

PAUSE_FIELDS = (
    "effort",  # roughly how many cells may still be visited before a pause
    "families_end",
    "families_room",
    "families_needed",  # on a pause for lack of room: how much the next step needs
    "cells_room",
    "cells_needed",
)
_FEWEST_FAMILY_CELLS = 2**19  # enough for a step of full effort, and untouched pages take no memory


def record(*fields: str) -> np.dtype[np.void]:
    return np.dtype([(field, np.int64) for field in fields], align=True)


@inlined
def has_room(state: Record, families: int, cells: int) -> bool:
    """Whether a step fits. If not, the search pauses, and takes the step again with larger arrays."""
    if state.families_end + families <= state.families_room and cells <= state.cells_room:
        return True
    state.families_needed, state.cells_needed, state.effort = families, cells, 0
    return False


def resume(state: Record, families: Int64s, effort: int) -> Int64s:
    """Make ready for the next call of the kernel, and give the array that it is to write families to."""
    if state["families_needed"] >= len(families):
        families = np.empty(max(2 * state["families_needed"], _FEWEST_FAMILY_CELLS), np.int64)
    state["effort"], state["families_end"], state["families_room"] = effort, 0, len(families)
    return families
