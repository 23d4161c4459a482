"""The top N, from a good threshold.

A search for the top N raises its threshold as it goes, but one that starts low can be lost for good before it meets
the best itemsets. A search that starts too high is quick, and shows that it did by finding fewer than N. So if the
plain search does not end soon, the threshold comes down from above, in steps that shrink as the searches get longer.
"""

import math
from collections.abc import Callable
from fractions import Fraction

from lucrum.search.backend import Backend
from lucrum.search.constraints import Constraints
from lucrum.search.families.listers import TopLister

_PATIENCE, _PATIENCE_A_CELL = 2**25, 256  # in effort: what an easy search takes, which is not worth starting again
_FIRST_STEP, _SHORTEST_STEP, _LONGEST_STEP = 3.0, 1.1, 256.0  # by which a threshold is divided
_AIMED_GROWTH, _MOST_GROWTH = 4, 24  # of the effort from one threshold to the next
_AIMED_SHARE = 2  # of N: a threshold that is a little too low saves another search
_USUAL_POWER = 8  # of the threshold, with which the number of itemsets falls, until two searches show the true one
_SEED_LENGTHS = slice(2, 7, 2)  # above the least: the shortest itemsets are quick to find, and often near the best


class _SpentError(Exception):
    """An attempt has had the effort that it was allowed."""


class _Attempt:
    """One search, which is given up past some effort. On a cluster effort is not counted, so none is."""

    def __init__(self, backend: Backend, search: Callable[[Backend], None], allowed: Callable[[], float]) -> None:
        self.effort, self.is_done = 0, False

        def meter(effort: int) -> None:
            backend.scheduler.meter(effort)
            self.effort += effort
            if self.effort > allowed():
                raise _SpentError

        try:
            search(backend.with_scheduler(backend.scheduler._replace(meter=meter)))
            self.is_done = True
        except _SpentError:
            pass


def find_top(
    backend: Backend,
    constraints: Constraints,
    new_lister: Callable[[], TopLister],
    collect: Callable[[Backend, TopLister, Constraints], None],
    needs_threshold: bool,
) -> TopLister:
    """A lister with the top N. `needs_threshold` is for a method that cannot start without a high one."""

    def attempt(own: Constraints, allowed: float, when_full: int = 1) -> tuple[TopLister, _Attempt]:
        lister = new_lister()
        return lister, _Attempt(
            backend,
            lambda metered: collect(metered, lister, own),
            lambda: allowed * (when_full if lister.share_found >= 1 else 1),
        )

    patience = _PATIENCE + _PATIENCE_A_CELL * backend.cell_count
    if not needs_threshold:
        # No bound is below 0, so nothing is pruned until N itemsets gain. Mostly they do.
        gaining = constraints.at(1) if constraints.losses and constraints.threshold < 1 else constraints
        best, run = attempt(gaining, patience)
        if run.is_done:
            return best if gaining is constraints or best.share_found >= 1 else attempt(constraints, math.inf)[0]
        constraints = best.reached(constraints)
        for longest in range(constraints.min_length, constraints.max_length)[_SEED_LENGTHS]:
            best, run = attempt(constraints._replace(max_length=longest), patience)
            constraints = best.reached(constraints)
            if not run.is_done:
                break
    too_high, step, effort = int(backend.tallies(constraints)[0].max(initial=0)) + 1, _FIRST_STEP, 0
    found = 0.0
    while True:
        floor = max(constraints.threshold, 0)
        step = min(step, too_high / max(floor, 1))
        guess = math.floor(too_high / Fraction(max(step, _SHORTEST_STEP)))
        is_last = guess <= floor * max(step, _SHORTEST_STEP) ** 0.5  # a short last step would only repeat this one
        allowed = math.inf if step <= _SHORTEST_STEP else 2 * patience + _MOST_GROWTH * effort
        best, run = attempt(constraints if is_last else constraints.at(guess), allowed, _AIMED_GROWTH)
        if not run.is_done:
            constraints, step = best.reached(constraints), step**0.5
        elif is_last or best.share_found >= 1:
            return best
        else:
            # Effort tells nothing while there is little of it. Once some itemsets are found, the rest are seldom far.
            is_telling = run.effort >= patience // _AIMED_GROWTH
            by_effort = _scale(effort, run.effort, _AIMED_GROWTH * run.effort) if is_telling else 1
            by_itemsets = _scale(found, best.share_found, _AIMED_SHARE) if found else by_effort
            step = min(max(step, _SHORTEST_STEP) ** min(by_effort, by_itemsets), _LONGEST_STEP)
            if best.share_found and not found:
                step = min(step, (_AIMED_SHARE / best.share_found) ** (1 / _USUAL_POWER))
            too_high, effort, found = guess, run.effort, best.share_found


def _scale(former: float, latest: float, aim: float) -> float:
    """How many steps like the last take a quantity to its aim, were it a power of the threshold: from a half to two."""
    if not former or not latest:
        return 1
    return min(max(math.log(aim / latest, latest / former), 0.5), 2) if latest > former else 2
