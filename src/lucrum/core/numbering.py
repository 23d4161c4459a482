"""Numbering integers in order of first appearance, with a hash table."""

import numpy as np

from lucrum.core.arrays import GOLDEN, Int32s, Int64s, Ints, Uint64s
from lucrum.jit.decorators import kernel

_FIRST_BITS = 12
_GROWTH_BITS = 2
_SLOTS_A_KEY = 2  # at least, so that few probes are needed


class Numbering:
    """Gives each different key the next number, from 0."""

    def __init__(self) -> None:
        self._count = 0
        self._make_room(_FIRST_BITS)

    @property
    def keys(self) -> Int64s:
        """The key of each number."""
        return self._known[: self._count].view(np.int64)

    def add(self, keys: Ints) -> Int32s:
        """The numbers of integers of up to 64 bits."""
        wide, numbers = np.array(keys, np.int64).view(np.uint64), np.empty(len(keys), np.int32)
        done = self._number(wide, numbers)
        while done < len(keys):
            known, self._count = self._known, 0
            self._make_room(self._bits + _GROWTH_BITS)
            self._number(known, np.empty(len(known), np.int32))
            done += self._number(wide[done:], numbers[done:])
        return numbers

    def _make_room(self, bits: int) -> None:
        self._bits, self._slots = bits, np.full(2**bits, -1, np.int32)
        self._known = np.empty(2**bits // _SLOTS_A_KEY, np.uint64)

    def _number(self, keys: Uint64s, numbers: Int32s) -> int:
        done, self._count = _number_keys(keys, numbers, self._slots, self._bits, self._known, self._count)
        return done


@kernel
def _number_keys(
    keys: Uint64s, numbers: Int32s, slots: Int32s, bits: int, known: Uint64s, count: int
) -> tuple[int, int]:
    """Number keys until `known` is full, and give how many are done and how many are known.

    `known` has the key of each number. A key's number is in the first slot from its hash on that is not another's.
    """
    for place in range(len(keys)):
        key = keys[place]
        slot = np.int64((key * GOLDEN) >> np.uint64(64 - bits))
        while slots[slot] >= 0 and known[slots[slot]] != key:
            slot = (slot + 1) & (len(slots) - 1)
        if slots[slot] < 0:
            if count == len(known):
                return place, count
            slots[slot], known[count] = count, key
            count += 1
        numbers[place] = slots[slot]
    return len(keys), count
