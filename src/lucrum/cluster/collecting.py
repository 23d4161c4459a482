"""Taking in what the tasks of a search find, as each finishes."""

from collections.abc import Callable, Generator
from contextlib import closing
from typing import Any, NamedTuple, Self
from uuid import uuid4

from distributed import Client, Future, get_client

from lucrum.cluster.connection import explained
from lucrum.cluster.tasks import results
from lucrum.search.constraints import Constraints
from lucrum.search.families.collectors import Collector
from lucrum.search.scheduler import Scheduler


class SharedThreshold(NamedTuple):
    """For a top N, the threshold that the finished shards have reached, kept on the scheduler for the next ones.

    A client has one key for all its jobs. A threshold that another job overwrote is only missed.
    """

    key: list[str]
    job: str

    @classmethod
    def of(cls, client: Client, collector: Collector) -> Self | None:
        return cls(["lucrum", client.id], uuid4().hex) if collector.raises_threshold else None

    def publish(self, client: Client, constraints: Constraints) -> None:
        with explained():
            client.set_metadata(self.key, (self.job, constraints.threshold))

    def tighten(self, constraints: Constraints) -> Constraints:
        job, threshold = get_client().get_metadata(self.key, ("", 0))
        raised = job == self.job and threshold > constraints.threshold
        return constraints.at(threshold) if raised else constraints


def collect(
    client: Client,
    scheduler: Scheduler,
    futures: list[Future],
    collector: Collector,
    constraints: Constraints,
    shared: SharedThreshold | None,
) -> None:
    """Have the collector absorb the outcome of each task."""
    with closing(outcomes(scheduler, futures, lambda: collector.itemsets)) as finished:
        for outcome in finished:
            collector.absorb(outcome)
            if shared:
                shared.publish(client, collector.tighten(constraints))


def outcomes(scheduler: Scheduler, futures: list[Future], found: Callable[[], int] = int) -> Generator[Any, None, None]:
    """The results that are not None, in any order, with progress meanwhile. Closing it cancels the others."""

    def report() -> None:
        scheduler.report(sum(future.done() for future in futures) / len(futures), found())

    try:
        yield from (outcome for outcome in results(futures, report) if outcome is not None)
    finally:
        # A traceback would keep the futures, and with them the work, alive.
        for future in futures:
            future.release()
