"""The best results so far, and the bar that they set."""

import math

import numpy as np

from lucrum.core.arrays import Floats, Ints
from lucrum.measures.candidates import Bar
from lucrum.measures.chance import LONGEST, to_12_digits
from lucrum.measures.steps import check_memory
from lucrum.search.families.collectors import TooManyError

_BYTES_A_RESULT = 600  # at most, when the answer is measured
_ANY_POSITIVE = Bar(low=math.ulp(0), high=0.0, length=0, items=np.zeros(LONGEST, np.int64))


class Leaders:
    """The first `most` results by falling excess and then by key. A key is a length and the items, padded with -1."""

    def __init__(self, most: int, refuse_past: float = math.inf) -> None:
        self.most, self.bar, self.count, self._refuse_past = most, _ANY_POSITIVE, 0, refuse_past
        self._excesses: list[Floats] = [np.empty(0)]
        self._keys: list[Ints] = [np.empty((0, 1 + LONGEST), np.int32)]

    def add(self, excesses: Floats, items: Ints, shift: int) -> None:
        """Offer a matrix of results of one length. The bar's items are to be moved right by `shift`."""
        keys = np.full((len(items), 1 + LONGEST), -1, np.int32)
        keys[:, 0], keys[:, 1 : 1 + items.shape[1]] = items.shape[1], items
        self._excesses.append(to_12_digits(excesses))
        self._keys.append(keys)
        self.count += len(keys)
        if min(self.count, self.most) > self._refuse_past:
            raise TooManyError("itemsets")
        check_memory(_BYTES_A_RESULT * min(self.count, self.most))
        # Sorting only for each quarter more keeps its cost in proportion.
        if self.count >= self.most and 4 * (self.count - len(self._keys[0])) >= self.most:
            last, excess = self.keys()[-1], float(self._excesses[0][-1])
            # Just inside what rounds to the last excess, and just outside. Below a power of ten, digits are finer.
            half = 0.5 * 10.0 ** (math.floor(math.log10(excess)) - 11)
            items = np.roll(last[1:], shift).astype(np.int64)
            self.bar = Bar(excess - 1.002 * half, excess + 0.998 * half, int(last[0]), items)

    def keys(self) -> Ints:
        """The keys of the leaders, in order."""
        excesses, keys = np.concatenate(self._excesses), np.concatenate(self._keys)
        order = np.lexsort([*keys.T[::-1], -excesses])[: self.most]
        self._excesses, self._keys, self.count = [excesses[order]], [keys[order]], len(order)
        return self._keys[0]
