"""What the engines' searches share: each step finds families, and hands them to a collector."""

from abc import abstractmethod
from collections.abc import Sequence

from lucrum.core.arrays import Int64s
from lucrum.search.constraints import Constraints
from lucrum.search.families.collectors import Collector
from lucrum.search.scheduler import Scheduler, Search


class FamilySearch(Search):
    """A search for families. One step's families can stand for billions of itemsets, and then wait for the next."""

    def __init__(self, collector: Collector, constraints: Constraints) -> None:
        self._collector, self._constraints = collector, constraints
        self._intake = collector.intake()
        self._uncollected: tuple[Int64s, Constraints] | None = None

    @property
    @abstractmethod
    def _exhausted(self) -> bool: ...

    @abstractmethod
    def _find(self, constraints: Constraints, effort: int) -> Int64s:
        """Search for a while, and give the families found. They are valid until the next call."""

    @property
    def finished(self) -> bool:
        return self._uncollected is None and self._exhausted

    def advance(self, effort: int) -> None:
        if self._uncollected is None:
            constraints = self._collector.tighten(self._constraints)
            families = self._find(constraints, effort)
            if not len(families):
                return
            self._uncollected = families, constraints
            if self.is_brief and not self._collector.is_brief(self._intake, families, constraints):
                self.is_brief = False
                return
        if self._collector.collect(self._intake, *self._uncollected, effort):
            self._uncollected = None


def run_searches(scheduler: Scheduler, searches: Sequence[FamilySearch], collector: Collector) -> None:
    scheduler.run(searches, lambda: collector.itemsets, collector.halt, collector.raises_threshold)
