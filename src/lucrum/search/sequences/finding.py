"""From sequences and constraints to the patterns in order, in this process or on a cluster."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Protocol, TypeVar

import numpy as np

from lucrum.core.arrays import ItemsetArrays
from lucrum.core.rows import sum_by_row
from lucrum.search.constraints import Constraints
from lucrum.search.families.collectors import Limit
from lucrum.search.families.listers import Lister, TopLister
from lucrum.search.families.ordering import in_order
from lucrum.search.scheduler import Scheduler, Search
from lucrum.search.sequences.database import Sequences
from lucrum.search.sequences.pattern_search import MOST_BRIEF_CELLS, PatternLister, PatternSearch, Root, open_root
from lucrum.search.sequences.tokens import token_count

Outcome = TypeVar("Outcome")
Opener = Callable[..., Root]
"""`open_root`, with all but the sequences and the constraints given."""

_SHORTEST_SEED, _LONGEST_SEED = 4, 32  # lengths; the best patterns of four items are found quickly from any threshold
_MOSTLY = 0.7
_MOST_LEFT_OUT, _MOST_FALLS = 2**8, 2**15  # of a sequence's least gains, and of their sums, for a guess


class SequenceBackend(Protocol):
    """Where the sequences are. A function that is passed in must be importable, or a `partial` of such."""

    def apply(self, function: Callable[[Sequences], Outcome]) -> Outcome: ...

    def collect(self, opener: Opener, lister: PatternLister, constraints: Constraints) -> None:
        """Give the lister all patterns under the root that `opener` makes."""


@dataclass(frozen=True)
class LocalSequences:
    """Sequences in this process."""

    sequences: Sequences
    scheduler: Scheduler

    def apply(self, function: Callable[[Sequences], Outcome]) -> Outcome:
        return function(self.sequences)

    def collect(self, opener: Opener, lister: PatternLister, constraints: Constraints) -> None:
        opening = _Opening(partial(opener, self.sequences, constraints=constraints), len(self.sequences.events.items))
        self.scheduler.run([opening])
        search_shard(opening.roots[0], lister, self.scheduler)


class _Opening(Search):
    """Opening the root is one long step. As a search, it leaves the calling thread free for Ctrl-C."""

    def __init__(self, open_it: Callable[[], Root], cells: int) -> None:
        self._open, self.is_brief = open_it, cells <= MOST_BRIEF_CELLS
        self.roots: list[Root] = []

    @property
    def finished(self) -> bool:
        return bool(self.roots)

    def advance(self, effort: int) -> None:
        self.roots.append(self._open())

    def split(self) -> None:
        return None

    def left(self) -> float:
        return 1


def search_shard(root: Root, lister: PatternLister, scheduler: Scheduler, shard: int = 0, shards: int = 1) -> None:
    """Give the lister the patterns that start with every `shards`th first item."""
    search = PatternSearch(root, lister, shard, shards)
    scheduler.run([search], lambda: lister.itemsets, short_first_steps=lister.raises_threshold)


def find_patterns(
    backend: SequenceBackend,
    item_count: int,
    constraints: Constraints,
    min_events: int,
    limit: Limit,
    top: int | None,
    threads: int,
) -> ItemsetArrays:
    """The patterns that meet the constraints, or the first `top` of them, in order and as tokens."""
    opener = partial(open_root, item_count=item_count, min_events=min_events, best_first=top is not None)

    def find(own: Constraints) -> ItemsetArrays:
        tokens = token_count(item_count)
        lister = Lister(tokens, 0, limit) if top is None else TopLister(tokens, 0, limit, top)
        backend.collect(opener, lister, own)
        return lister.found(threads)

    if top is None:
        return in_order(find(constraints), threads)
    # From a low threshold, a depth-first search would long dwell on the many parts of whichever sequence it met first.
    # So short patterns set the threshold first. Twice the length follows for as long as most of the best are held back
    # by the length, and it adds a quarter. A length near the greatest would cost about as much as the search itself.
    guesses = backend.apply(partial(_guesses_from_heaviest, constraints=constraints, top=top))
    wanted = max(own.threshold for own in [*guesses[-1:], constraints])
    length = max(_SHORTEST_SEED, constraints.min_length, min_events)
    while length <= min(constraints.max_length * 2 // 3, _LONGEST_SEED):
        seeds = find(constraints.at(wanted)._replace(max_length=length))
        if len(seeds.utilities) < top:
            break
        constraints = constraints.at(int(seeds.utilities[-1]))
        if np.mean(np.diff(seeds.offsets) == length) < _MOSTLY:
            break
        length, wanted = 2 * length, constraints.threshold + abs(constraints.threshold) // 4 + 1
    for guess in guesses:
        if guess.threshold > constraints.threshold and len((found := find(guess)).utilities) == top:
            return found
    return find(constraints)


def _guesses_from_heaviest(sequences: Sequences, constraints: Constraints, top: int) -> list[Constraints]:
    """Falling bars that `top` patterns are likely to clear: the heaviest sequence with a few free items or fewer gains.

    Such patterns may yet be the same as each other, have too few events, or lose in other sequences.
    """
    rows = sequences.events._replace(offsets=sequences.events.offsets[sequences.starts])
    if constraints.min_support > 1 or not len(rows.items):
        return []
    heaviest = int(np.argmax(sum_by_row(rows, np.maximum(rows.utilities, 0))))
    own = rows.utilities[rows.offsets[heaviest] : rows.offsets[heaviest + 1]]
    gains = np.sort(own[own > 0])[-constraints.max_length :].astype(np.int64)
    guesses, free, ties = [], int(np.count_nonzero(own == 0)), 0
    for taken in range(free + 1):  # each choice of free items ties with the best pattern, and is that much longer
        ties += math.comb(free, taken)
        if ties >= 2 * top:
            guesses.append(constraints.at(int(gains.sum()), tie_length=len(gains) + taken))
            break
    falls = np.zeros(1, np.int64)  # the least sums of any gains
    for gain in gains[: min(top, _MOST_LEFT_OUT)]:
        falls = np.sort(np.concatenate([falls, falls + gain]))[: min(2 * top, _MOST_FALLS)]
    if len(falls) >= 2 * top:
        guesses.append(constraints.at(int(gains.sum() - falls[-1])))
    if len(gains) - top + 1 >= constraints.min_length:
        guesses.append(constraints.at(int(gains[top - 1 :].sum())))
    return guesses
