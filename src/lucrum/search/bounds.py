"""Upper bounds on what further items can add to an itemset: along a row (HUIKM's TUK), or over columns.

A column is an item's gains summed over the rows at hand. Losses count as 0, as a longer itemset may shed their rows.
"""

from lucrum.core.arrays import Int64s
from lucrum.jit.decorators import helper, inlined
from lucrum.search.constraints import HIGHEST, Constraints, threshold_for

MOST_RANKED = 48
"""The most gains that `keep_best` keeps."""

_MOST_SORTED = 4  # with more room, counting gains above a level is quicker than ranking them
_HALVINGS = 6  # of the range in which that level is sought


@inlined
def is_worth_ranking(room: int, length: int) -> bool:
    """`keep_best` takes about `room` steps an item, and pays only where it leaves out most of a row."""
    return 0 < room <= MOST_RANKED and length > room * max(room // 2, 1)


@inlined
def clear_best(best: Int64s, room: int) -> None:
    for place in range(room):
        best[place] = 0


@inlined
def keep_best(best: Int64s, room: int, utility: int) -> int:
    """Offer a utility to `best[:room]`, the largest gains so far in descending order. Gives the rise of their sum."""
    rise: int = utility - best[room - 1]
    if rise <= 0:
        return 0
    place = 0
    while place < room:
        other = best[place]
        best[place] = max(other, utility)
        utility = min(other, utility)
        place += 1
    return rise


@inlined
def sum_gains(utilities: Int64s, begin: int, end: int) -> int:
    total = 0
    for cell in range(begin, end):
        total += max(utilities[cell], 0)
    return total


@inlined
def count_above(utilities: Int64s, begin: int, end: int, level: int) -> int:
    count = 0
    for cell in range(begin, end):
        count += utilities[cell] > level
    return count


@helper
def _gains_above_level(utilities: Int64s, begin: int, end: int, room: int) -> tuple[int, int]:
    """For any level, `room` gains are at most `room` times the level plus all that exceeds it.

    That is exact for a level with just `room` gains that reach it. The level found has no fewer, so nothing overflows.
    """
    low, high = 0, sum_gains(utilities, begin, end) // room + 1
    for _ in range(_HALVINGS):
        middle = low + (high - low) // 2
        enough = count_above(utilities, begin, end, middle - 1) >= room
        low, high = (middle, high) if enough else (low, middle)
    total = room * low
    for cell in range(begin, end):
        total += max(utilities[cell], low) - low
    return total, low


@inlined
def best_gains(utilities: Int64s, begin: int, end: int, room: int) -> tuple[int, int]:
    """A bound on the sum of `room` gains in `utilities[begin:end]`, and a level that the least of those reaches.

    An itemset that must hold an item of utility `u` gains at most `bound - level + min(u, level)`: Definition 10.
    """
    if room == 0:
        return 0, 0
    if end - begin <= room:
        return sum_gains(utilities, begin, end), 0
    if room > _MOST_SORTED:
        return _gains_above_level(utilities, begin, end, room)
    first = second = third = fourth = 0
    for cell in range(begin, end):
        utility: int = utilities[cell]
        fourth = max(fourth, min(third, utility))
        third = max(third, min(second, utility))
        second = max(second, min(first, utility))
        first = max(first, utility)
    total = first + second * (room > 1) + third * (room > 2) + fourth * (room > 3)
    return total, first if room == 1 else second if room == 2 else third if room == 3 else fourth


@helper
def base_needed(constraints: Constraints, fixed: int, shortest: int, columns: Int64s, count: int) -> tuple[int, int]:
    """What the fixed items must be worth for an itemset of `shortest` or more to be wanted, with these columns added.

    The second number is a level as for `best_gains`: with an item whose column is below it, that much more is needed.
    """
    fewest, room = max(shortest, constraints.min_length) - fixed, constraints.max_length - fixed
    if fewest > min(count, room):
        return HIGHEST, 0
    if not constraints.average:
        gain, level = best_gains(columns, 0, count, room)
        # Only an itemset with all the gains that fit reaches the bound, and in a top N it may be too long for a tie.
        taken = min(count_above(columns, 0, count, 0), room) if fixed + count > constraints.tie_length else 0
        return threshold_for(constraints, fixed + max(fewest, taken)) - gain, level
    # An average is best with just the columns that are above its threshold, or as near to that as the lengths allow.
    above = count_above(columns, 0, count, constraints.threshold)
    taken = min(max(above, fewest), room)
    gain, level = best_gains(columns, 0, count, taken)
    level = max(constraints.threshold, 0) if above >= fewest else level
    return threshold_for(constraints, fixed + taken) - gain, level


@inlined
def raise_bound(bound: int, row_bound: int) -> int:
    """Add a row to the bound of a set of rows, which starts at `LOWEST`.

    A longer itemset may shed the rows that lose, but must keep at least one.
    """
    return max(bound + row_bound if min(bound, row_bound) > 0 else bound, row_bound)
