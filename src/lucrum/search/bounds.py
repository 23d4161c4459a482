"""The most that a row can give to an itemset that has room for only so many more items (HUIKM's TUK)."""

from lucrum.core.arrays import Int64s
from lucrum.jit.decorators import inlined

MOST_RANKED = 48


@inlined
def is_worth_ranking(room: int, length: int) -> bool:
    """Ranking takes about `room` steps an item, and pays only where it leaves out most of a row."""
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
def best_gains(utilities: Int64s, begin: int, end: int, room: int, best: Int64s) -> tuple[int, int]:
    """The sum of the `room` largest gains in `utilities[begin:end]` and the least of them, or else of all and 0.

    An itemset that must hold an item of utility `u` gains at most `sum - least + min(u, least)`: Definition 10.
    """
    if room == 0:
        return 0, 0
    if not is_worth_ranking(room, end - begin):
        return sum_gains(utilities, begin, end), 0
    total = 0
    clear_best(best, room)
    for cell in range(begin, end):
        total += keep_best(best, room, utilities[cell])
    return total, best[room - 1]


@inlined
def raise_bound(bound: int, row_bound: int) -> int:
    """Add a row to the bound of a set of rows, which starts at `LOWEST`.

    A longer itemset may shed the rows that lose, but must keep at least one.
    """
    return max(bound + row_bound if min(bound, row_bound) > 0 else bound, row_bound)
