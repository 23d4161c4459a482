"""Rows that stay on the workers."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from operator import attrgetter
from typing import Any, Self, TypeVar

from distributed import Client, Future

from lucrum.cluster.connection import check_cluster, explained
from lucrum.cluster.tasks import gathered, results, start
from lucrum.core.arrays import Rows
from lucrum.core.partition import Partition
from lucrum.core.rows import row_spans

Outcome = TypeVar("Outcome")


class DaskRows:
    """A future of each `Partition`. Dask keeps how each was made, and makes it again if its worker dies."""

    def __init__(self, client: Client, partitions: list[Future], row_count: int) -> None:
        self.client, self.partitions, self.row_count = client, partitions, row_count

    @classmethod
    def send(cls, client: Client, rows: Rows | Partition) -> Self:
        """Spread rows from this process. Scattered data could not be made again, so each chunk is a task."""
        check_cluster(client)
        whole = rows if isinstance(rows, Partition) else Partition(rows)
        tasks = [client.submit(partial(Partition, *whole.view(span)), pure=False) for span in row_spans(whole.rows)]
        return cls(client, tasks, whole.row_count)

    @cached_property
    def futures(self) -> list[Future]:
        """A future of the `Rows` of each partition."""
        return start(self.client, attrgetter("rows"), self.partitions)

    def map(self, function: Callable[[Partition], Outcome]) -> Iterator[Outcome]:
        check_cluster(self.client)
        return results(start(self.client, function, self.partitions))

    def gather(self, function: Callable[[Partition], Outcome]) -> list[Outcome]:
        check_cluster(self.client)
        return gathered(start(self.client, function, self.partitions))

    def transform(self, function: Callable[[Partition], Any], row_count: int) -> Self:
        check_cluster(self.client)
        return type(self)(self.client, start(self.client, function, self.partitions), row_count)

    def fetch(self) -> Iterator[Partition]:
        check_cluster(self.client)
        with explained():
            for future in self.partitions:
                yield future.result()
