"""Patterns as lists of tokens, so that the code which collects, orders and writes itemsets serves them too.

A token is twice an item's code, plus 1 if the event goes on after that item. So `[[1, 4], [3]]` is `[3, 8, 6]`.
Comparing lists of tokens gives the same order as comparing lists of events.
"""

import numpy as np

from lucrum.core.arrays import Ints, ItemsetArrays, offsets_of


def token_count(item_count: int) -> int:
    return 2 * item_count


def codes_of(patterns: ItemsetArrays) -> Ints:
    """The item of each token."""
    return patterns.items >> 1


def event_offsets(patterns: ItemsetArrays) -> tuple[Ints, Ints]:
    """Where each pattern starts among all events, and where each event starts among all tokens."""
    ends_event = (patterns.items & 1) == 0
    return offsets_of(ends_event)[patterns.offsets], np.concatenate([[0], np.flatnonzero(ends_event) + 1])
