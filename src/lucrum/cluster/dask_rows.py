"""Rows that stay on the workers."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Self, TypeVar

from distributed import Client, Future

from lucrum.cluster.connection import check_cluster, explained
from lucrum.cluster.tasks import results, start
from lucrum.core.arrays import Rows
from lucrum.core.rows import row_chunks

Outcome = TypeVar("Outcome")


class DaskRows:
    """A future of `Rows` for each part. Dask keeps how each was made, and makes it again if its worker dies."""

    def __init__(self, client: Client, futures: list[Future], row_count: int) -> None:
        self.client, self.futures, self.row_count = client, futures, row_count

    @classmethod
    def send(cls, client: Client, rows: Rows) -> Self:
        """Spread rows from this process. Scattered data could not be made again, so each chunk is a task."""
        check_cluster(client)
        return cls(
            client,
            [client.submit(partial(Rows, *chunk), pure=False) for chunk in row_chunks(rows)],
            len(rows.offsets) - 1,
        )

    def map(self, function: Callable[[Rows], Outcome]) -> Iterator[Outcome]:
        check_cluster(self.client)
        return results(start(self.client, function, self.futures))

    def fetch(self) -> Iterator[Rows]:
        check_cluster(self.client)
        with explained():
            for future in self.futures:
                yield future.result()
