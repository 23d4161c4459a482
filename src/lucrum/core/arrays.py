"""The flat arrays that pass between readers, engines and writers."""

from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[Any]
"""A contiguous array of integers, of whichever width its owner documents."""

# The arrays that a kernel may be given: contiguous, of one dimension, and of a type that its annotation lists. Records
# are `Annotated[NDArray[np.void], their dtype]`. In one call, all `Codes` have one type, and so have all `Utilities`.
Bools = Annotated[Ints, np.bool_]
Int8s = Annotated[Ints, np.int8]
Uint8s = Annotated[Ints, np.uint8]
Int32s = Annotated[Ints, np.int32]
Uint32s = Annotated[Ints, np.uint32]
Int64s = Annotated[Ints, np.int64]
Uint64s = Annotated[Ints, np.uint64]
Floats = Annotated[NDArray[np.float64], np.float64]
Codes = Annotated[Ints, np.uint16, np.uint32]
Utilities = Annotated[Ints, np.int32, np.int64]

GOLDEN = np.uint64(0x9E3779B97F4A7C15)
"""2**64 over the golden ratio: a multiplier that spreads keys evenly, for hashing."""
SIGNED_GOLDEN = int(GOLDEN) - 2**64
"""The same bits, for signed keys."""

MAX_TOTAL = 2**63 - 2
"""The most that gains and losses may add up to, signs ignored. No sum in a kernel can then overflow."""


class Rows(NamedTuple):
    """Transactions: row `r` is `items[offsets[r]:offsets[r + 1]]`, with the utilities at the same places.

    A row holds an item at most once, in any order, and may be empty. The arrays are never written to once built.
    """

    offsets: Int64s  # from 0
    items: Codes  # of `code_type`
    utilities: Utilities  # in units of the last decimal place: int32 where all fit, else int64


class ItemsetArrays(NamedTuple):
    """Itemsets in Arrow's list layout: itemset `i` is `items[offsets[i]:offsets[i + 1]]`, in ascending order."""

    offsets: Int64s  # from 0
    items: Codes  # of `code_type`
    utilities: Int64s  # one an itemset
    supports: Int64s


def code_type(item_count: int) -> type[np.uint16] | type[np.uint32]:
    """The narrowest type that holds the codes of this many items."""
    return np.uint16 if item_count <= 2**16 else np.uint32


def longest_row(rows: Rows) -> int:
    return int(np.diff(rows.offsets).max(initial=0))


def offsets_of(lengths: Ints) -> Ints:
    """Where each list starts when lists of these lengths are laid end to end, and where the last one ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def cut_evenly(offsets: Ints, chunks: int) -> list[range]:
    """Cut lists into at most `chunks` runs with about as many elements each. No run is empty."""
    marks = np.searchsorted(offsets, np.arange(1, chunks) * int(offsets[-1]) // chunks).tolist()
    edges = [0, *marks, len(offsets) - 1]
    return [range(edges[i], edges[i + 1]) for i in range(chunks) if edges[i] < edges[i + 1]]
