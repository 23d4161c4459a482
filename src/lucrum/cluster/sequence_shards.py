"""Mining sequences on a cluster: a shard has the patterns that start with some of the first items.

A long sequence holds first items of nearly every shard, so dividing the rows would save little. One worker lays out the
sequences and their root, and every worker that mines gets a copy of that.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from operator import itemgetter
from typing import Any, Self, TypeVar

from distributed import Client, Future

from lucrum.cluster.collecting import SharedThreshold, collect
from lucrum.cluster.connection import check_cluster, threads_of
from lucrum.cluster.dask_rows import DaskRows
from lucrum.cluster.tasks import results, start, stop_if_cancelled
from lucrum.core.arrays import Int64s
from lucrum.core.dataset import Dataset
from lucrum.core.partition import Partition, join_partitions
from lucrum.search.constraints import Constraints
from lucrum.search.scheduler import Scheduler
from lucrum.search.sequences.database import Coverage, Sequences, sequences_of
from lucrum.search.sequences.finding import Opener, search_shard
from lucrum.search.sequences.pattern_search import PatternLister, Root

Outcome = TypeVar("Outcome")

_SHARDS_A_THREAD = 8  # first items differ widely in work, and a task cannot give any away


@dataclass(frozen=True)
class DaskSequences:
    """Sequences on a worker."""

    client: Client
    sequences: Future
    scheduler: Scheduler

    @classmethod
    def of(cls, client: Any, dataset: Dataset, excluded: Int64s, scheduler: Scheduler) -> tuple[Self, Coverage]:
        """Data that was read on a cluster stays there, and other data is sent to `client`."""
        if not isinstance(rows := dataset.distributed, DaskRows):
            rows = DaskRows.send(client, dataset.partition._replace(groups=None, ids=None))
        check_cluster(client := rows.client)
        both = client.submit(partial(_sequences_of, len(dataset.catalog), excluded), *rows.partitions, pure=False)
        sequences, coverage = (client.submit(itemgetter(place), both, pure=False) for place in range(2))
        return cls(client, sequences, scheduler), next(results([coverage]))

    def apply(self, function: Callable[[Sequences], Outcome]) -> Outcome:
        outcomes: list[Outcome] = list(results(start(self.client, function, [self.sequences])))
        return outcomes[0]

    def collect(self, opener: Opener, lister: PatternLister, constraints: Constraints) -> None:
        root = self.client.submit(partial(opener, constraints=constraints), self.sequences, pure=False)
        shards, shared = _SHARDS_A_THREAD * threads_of(self.client), SharedThreshold.of(self.client, lister)
        find = partial(_find_in_shard, shards=shards, blank=lister.blank(), shared=shared)
        futures = start(self.client, find, [root] * shards, range(shards))
        collect(self.client, self.scheduler, futures, lister, constraints, shared)


def _sequences_of(item_count: int, excluded: Int64s, *partitions: Partition) -> tuple[Sequences, Coverage]:
    whole = join_partitions([partition._replace(groups=None, ids=None) for partition in partitions])
    return sequences_of(whole, item_count, excluded)


def _find_in_shard(
    root: Root, shard: int, shards: int, blank: Callable[[], Any], shared: SharedThreshold | None
) -> Any:
    lister, constraints = blank(), shared.tighten(root.constraints) if shared else root.constraints
    search_shard(root._replace(constraints=constraints), lister, Scheduler(1, stop_if_cancelled), shard, shards)
    return lister.outcome()
