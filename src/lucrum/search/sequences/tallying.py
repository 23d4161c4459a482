"""Sums over the rows of a projection, to which each row gives only its best value for a slot."""

from lucrum.core.arrays import Int64s
from lucrum.jit.decorators import inlined
from lucrum.search.bounds import clear_best, keep_best, raise_bound
from lucrum.search.sequences.pattern_stack import (
    BOUND,
    COUNT,
    EMPTY_TALLY,
    LATEST,
    MOST_RANKED_GAINS,
    ROW_BOUND,
    ROW_UTILITY,
    SUPPORT,
    TALLY,
    UTILITY,
    Scratch,
)


@inlined
def count(scratch: Scratch, seen: int, slot: int, row: int, utility: int, bound: int) -> int:
    """Count one place of a slot in a row, and give how many slots have been seen by now."""
    tallies, tally = scratch.tallies, TALLY * slot
    scratch.seen[seen] = slot
    seen += tallies[tally + COUNT] == 0
    tallies[tally + COUNT] += 1
    if tallies[tally + LATEST] == row:
        utility, bound = max(utility, tallies[tally + ROW_UTILITY]), max(bound, tallies[tally + ROW_BOUND])
    else:
        settled(tallies, slot)
        tallies[tally + LATEST] = row
        tallies[tally + SUPPORT] += 1
    tallies[tally + ROW_UTILITY], tallies[tally + ROW_BOUND] = utility, bound
    return int(seen)


@inlined
def settled(tallies: Int64s, slot: int) -> int:
    """Add the latest row to the slot's sums, and give where its tally is. To be called once a row."""
    tally = TALLY * slot
    tallies[tally + UTILITY] += tallies[tally + ROW_UTILITY]
    tallies[tally + BOUND] = raise_bound(tallies[tally + BOUND], tallies[tally + ROW_BOUND])
    return tally


@inlined
def clear(scratch: Scratch, seen: int) -> None:
    for index in range(seen):
        tally = TALLY * scratch.seen[index]
        for field in range(TALLY):
            scratch.tallies[tally + field] = EMPTY_TALLY[field]


@inlined
def start_ranking(best: Int64s, room: int, length: int) -> int:
    """How many gains of a row of this length are to be ranked in `best`: `room`, or 0 if all gains count."""
    ranked = room if room <= min(MOST_RANKED_GAINS, length) else 0
    clear_best(best, ranked)
    return ranked


@inlined
def add_gain(best: Int64s, ranked: int, utility: int) -> int:
    """How much one more cell adds to the gains that fit the length."""
    return keep_best(best, ranked, utility) if ranked else max(utility, 0)
