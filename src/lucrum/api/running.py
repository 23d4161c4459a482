"""What every verb does around its search: get the data, show progress, keep to a limit, and answer for each group."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from lucrum.api.checks import positive, switch
from lucrum.api.reading import read
from lucrum.api.transactions import Transactions
from lucrum.core.arrays import Ints
from lucrum.core.dataset import Dataset
from lucrum.core.extras import require_extra
from lucrum.core.flat_table import FlatTable, stack_groups
from lucrum.display.progress import progress_bar
from lucrum.errors import LimitError, Option, Part
from lucrum.machine import all_cores, refuse_after_fork
from lucrum.search.backend import Backend, LocalBackend
from lucrum.search.families.collectors import Limit, TooManyError
from lucrum.search.problem import Problem
from lucrum.search.scheduler import Scheduler

Work = Callable[[Dataset, Scheduler], FlatTable]
Report = Callable[[float, int], None]

DEFAULT_LIMIT = Limit(itemsets=20_000_000, items=300_000_000)
MAX_THREADS = 1024
_SMALL_GROUP_LINES = 2**15  # up to here a group is seldom worth sending to a cluster


class LazyData:
    """Data that is read on first use, so that the command refuses a wrong option before it reads a large file."""

    def __init__(self, read: Callable[[], Transactions]) -> None:
        self._read = read

    @cached_property
    def dataset(self) -> Dataset:
        return self._read().dataset


class Job:
    """One call of a verb. Making it checks these options, and then reads the data if it is a source.

    A file of sequences is refused, unless the verb is about `sequences`.
    """

    def __init__(
        self,
        data: object,
        threads: int | None,
        client: Any,
        progress: bool | None,
        max_itemsets: int | None = None,
        *,
        sequences: bool = False,
    ) -> None:
        refuse_after_fork()
        self.threads = min(positive("threads", threads) or all_cores(), MAX_THREADS)
        most = positive("max_itemsets", max_itemsets) or DEFAULT_LIMIT.itemsets
        # A lower `max_itemsets` must not let long itemsets take more memory than the default does.
        self.limit = Limit(most, DEFAULT_LIMIT.items * max(most, DEFAULT_LIMIT.itemsets) // DEFAULT_LIMIT.itemsets)
        self._client, self._progress = client, None if progress is None else switch("progress", progress)
        dataset = (data if isinstance(data, Transactions | LazyData) else read(data, client=client)).dataset
        self.dataset = dataset if sequences else dataset.of_transactions()

    def run(self, work: Work, remedy: Part, noun: str = "itemset") -> FlatTable:
        """The table that `work` gives for the data, or for each of its groups as if that were the whole.

        `work` may raise `TooManyError` for `self.limit`. `remedy` says
        how to make the job smaller: it is shown during a long search, past the limit, and when memory runs out.
        """
        try:
            with progress_bar(self._progress, noun, remedy) as report:
                if (names := self.dataset.group_names) is None:
                    return work(self.dataset, Scheduler(self.threads, report))
                tables = list(self._by_group(work, report, len(names)))
                return stack_groups(tables or [work(self.dataset, Scheduler(1, report)).head(0)], names)
        except TooManyError as excess:
            size = (
                f"more than {self.limit.itemsets:,} {noun}s meet the query"
                if excess.args[0] == "itemsets"
                else f"the {noun}s that meet the query hold more than {self.limit.items:,} items between them"
            )
            raise LimitError(f"{size}; ", remedy, ", or raise ", Option("max_itemsets"), " if memory allows") from None
        except MemoryError:
            cluster: list[Part] = [] if self._client else [", or mine on a Dask cluster with ", Option("client")]
            raise LimitError("there is not enough memory for this query; ", remedy, *cluster) from None

    def client_for(self, dataset: Dataset) -> Any:
        """The client to send this data to: none for a small group."""
        is_small = dataset.distributed is None and len(dataset.rows.items) <= _SMALL_GROUP_LINES
        return None if is_small and dataset is not self.dataset else self._client

    def backend(self, dataset: Dataset, scheduler: Scheduler, required: Ints | None = None) -> Backend:
        """Where to search the rows. Data that was read on a cluster is mined there, with or without `client`."""
        required, client = np.empty(0, np.int64) if required is None else required, self.client_for(dataset)
        if client is None and dataset.distributed is None:
            return LocalBackend(Problem(dataset.rows, len(dataset.catalog), required), scheduler)
        require_extra("cluster", "mining on a cluster")
        from lucrum.cluster.dask_backend import DaskBackend
        from lucrum.cluster.dask_rows import DaskRows

        rows = dataset.distributed if isinstance(dataset.distributed, DaskRows) else DaskRows.send(client, dataset.rows)
        return DaskBackend.of(rows, len(dataset.catalog), required, scheduler)

    def _by_group(self, work: Work, report: Report, group_count: int) -> Iterator[FlatTable]:
        """The limit holds for all groups together.

        They take turns, and each starts threads only once it proves long. A small group is mostly Python, so two side
        by side would fight for the interpreter's lock, and take longer than one after the other.
        """
        done = rows = items = 0
        scheduler = Scheduler(self.threads, lambda share, found: report((done + share) / group_count, rows + found))
        for _, group in replace(self.dataset, ids=None).by_group():  # no verb needs the keys, which are slow to cut
            table = work(group, scheduler)
            done, rows, items = done + 1, rows + len(table), items + len(table.first.values)
            self.limit.check(rows, items)
            scheduler.report(0, 0)
            yield table
