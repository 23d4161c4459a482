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
_SHORTEST_STEP, _CLEAR_STEP, _FIRST_STEP, _LONGEST_STEP = map(math.log, (1.02, 2, 3, 4))
_SHORTEST_LAST = 2  # a last step of less than this part of the one before would only repeat it
_AIMED_GROWTH, _MOST_GROWTH = 4, 16  # of the effort from one threshold to the next
_LEAST_GROWTH = 1.5  # with less over a clear step, the next search is the last
_WHEN_FULL = 4  # times as much is allowed to a search that has N itemsets
_NEARLY_ALL = 0.5  # of N
_AIMED_SHARE = 1.3  # of N: a threshold that is a little too low saves another search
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
    descent = _Descent(int(backend.tallies(constraints)[0].max(initial=0)) + 1, patience)
    while True:
        # With losses, a threshold of 1 prunes far more than one of 0.
        guess = descent.guess(max(constraints.threshold, 0 if constraints.losses else 1))
        best, run = attempt(constraints if guess is None else constraints.at(guess), descent.allowed, _WHEN_FULL)
        if not run.is_done:
            constraints = best.reached(constraints)
            descent.note_given_up()
        elif guess is None or best.share_found >= 1:
            return best
        else:
            descent.note_too_high(guess, run.effort, best.share_found)


class _Descent:
    """Thresholds from above. A step is the logarithm of their ratio, as effort and itemsets go roughly by a power."""

    def __init__(self, too_high: int, patience: int) -> None:
        self._too_high, self._patience, self._step = too_high, patience, _FIRST_STEP
        self._effort, self._found = 0, 0.0  # at the threshold that was too high
        self._to_given_up, self._given_up_at = math.inf, 0.0  # the step to the last such search, and its effort

    @property
    def allowed(self) -> float:
        growth = _LEAST_GROWTH if self._step > _LONGEST_STEP else _MOST_GROWTH
        return math.inf if self._step <= _SHORTEST_STEP else 2 * self._patience + growth * self._effort

    def guess(self, floor: int) -> int | None:
        """The next threshold, or None where that is as good as the floor."""
        left = math.log(self._too_high / max(floor, 1))
        if self._step <= _LONGEST_STEP < left:  # so that the floor is not taken for the next step's end
            self._step = min(self._step, left / 2)
        self._step = max(min(self._step, left), _SHORTEST_STEP)
        guess = math.floor(self._too_high * Fraction(math.exp(-self._step)))
        return guess if guess > floor * math.exp(self._step / _SHORTEST_LAST) else None

    def note_given_up(self) -> None:
        self._to_given_up, self._given_up_at = self._step, self.allowed
        self._step = min(self._step, 2 * _LONGEST_STEP) / 2

    def note_too_high(self, threshold: int, effort: int, found: float) -> None:
        """`found` is a share of N."""
        taken = step = self._step
        if effort >= self._patience // _AIMED_GROWTH:  # less than that tells nothing
            step = max(_step_to(self._effort, effort, _AIMED_GROWTH * effort, taken), taken / 4)
        if found and self._found:
            step = min(step, _step_to(self._found, found, _AIMED_SHARE, taken))
        if found > _NEARLY_ALL or (found and not self._found):
            step = min(step, math.log(_AIMED_SHARE / found) / _USUAL_POWER)
        step = min(step, _LONGEST_STEP)
        if taken >= _CLEAR_STEP and self._patience // _AIMED_GROWTH <= effort < _LEAST_GROWTH * self._effort:
            step = math.inf  # the threshold no longer decides the effort
        self._too_high, self._effort, self._found, self._step = threshold, effort, found, step
        self._to_given_up -= taken
        if self.allowed < 2 * self._given_up_at:
            self._step = min(step, self._to_given_up / 2)


def _step_to(former: float, latest: float, aim: float, taken: float) -> float:
    """The step that takes a quantity to its aim, were it a power of the threshold: at most twice the last."""
    if not former:
        return taken
    return taken * (min(math.log(aim / latest, latest / former), 2) if latest > former else 2)
