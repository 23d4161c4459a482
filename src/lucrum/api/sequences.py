"""`sequences`: which purchases, one after another, are worth the most."""

from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any, NamedTuple

from lucrum.api.checks import ItemNames, Number, make_query, positive, suggests_options
from lucrum.api.item_codes import item_codes
from lucrum.api.planning import constraints_of, remedy_for
from lucrum.api.result import Result
from lucrum.api.running import Job
from lucrum.core.answer import Answer
from lucrum.core.dataset import Dataset
from lucrum.core.extras import require_extra
from lucrum.core.flat_table import Column, FlatTable, utility_table
from lucrum.core.query import Query
from lucrum.core.text import counted, listed
from lucrum.errors import InputError, Message, Option, QueryError
from lucrum.search.constraints import ANY_LENGTH
from lucrum.search.scheduler import Scheduler
from lucrum.search.sequences.database import Coverage, customers_and_total, sequences_of
from lucrum.search.sequences.finding import LocalSequences, SequenceBackend, find_patterns
from lucrum.search.sequences.tokens import codes_of, event_offsets


@dataclass(frozen=True)
class SequenceQuery(Query):
    """What `sequences` was asked."""

    min_events: int = 1


class Pattern(NamedTuple):
    """One row of `Patterns`. With groups, it also has a field `group`."""

    events: tuple[tuple[int | str, ...], ...]
    utility: int | Decimal
    support: int
    length: int
    share: float | None  # None if the sequences have no gains
    labels: tuple[tuple[str, ...], ...] | None = None


class Patterns(Result[Pattern]):
    """What `sequences` gives: patterns by falling utility, then shorter first, then by their events.

    The columns are `events`, `utility`, `support`, `length` and `share`, and `labels` if the data has labels.
    """

    row_type = Pattern


@suggests_options
def sequences(
    data: object,
    *,
    min_utility: Number | None = None,
    min_share: Number | None = None,
    top: int | None = None,
    length: int | None = None,
    min_length: int | None = None,
    max_length: int | None = None,
    min_events: int | None = None,
    min_support: int | str | None = None,
    exclude: ItemNames | None = None,
    threads: int | None = None,
    client: Any = None,
    progress: bool | None = None,
    max_itemsets: int | None = None,
) -> Patterns:
    """Find the purchases that, one after another, are worth the most.

    A sequence is a line of an SPMF sequence file, or one customer's purchases, in which those of one day are one event.
    A pattern is a list of events, and occurs where later and later events of a sequence hold them. Its utility is that
    of its best occurrence in each sequence, summed over the sequences. All limits are inclusive.

    Args:
        data: `Transactions` with customers and dates, or anything that `read` takes without options. Transactions with
            no customer or no date are left out. Each group is mined on its own.
        min_utility: The least utility.
        min_share: The least utility as a share of the gains in all sequences: 0.004 or "0.4%".
        top: Keep only the first N. It needs no threshold.
        length: The number of items, in all events together.
        min_length: The least number of items.
        max_length: The greatest number of items. On long purchase histories, the search may not end without it.
        min_events: The least number of events.
        min_support: The least number of sequences that hold a pattern, or a share of them such as "1%".
        exclude: Ids or labels that a pattern must not have.
        threads: How many threads search. By default, one for each core.
        client: A Dask client, to mine on its cluster.
        progress: Whether a long search shows a bar. By default it does on a terminal.
        max_itemsets: Refuse a result with more patterns. The default is 20 million.

    Returns:
        The patterns by falling utility, then shorter first, then by their events.

    Raises:
        InputError: The data cannot be read, or has no customers or no dates.
        QueryError: An option is out of range, or contradicts another.
        LimitError: The result would be past `max_itemsets`, or past the memory that there is.

    Examples:
        >>> import lucrum
        >>> best = lucrum.sequences("examples/visits.txt", top=1)[0]
        >>> best.labels, best.utility, best.support
        ((('bread', 'butter'), ('jam',)), 40, 3)
    """
    lengths = {"length": length, "min_length": min_length, "max_length": max_length}
    shared: dict[str, Any] = {"min_utility": min_utility, "min_share": min_share, "top": top, **lengths}
    events = positive("min_events", min_events) or 1
    query = make_query(SequenceQuery, **shared, min_support=min_support, exclude=exclude, min_events=events)
    if query.max_length is not None and events > query.max_length:
        longest = Option("max_length" if length is None else "length")
        problem = f" of {query.max_length}, and each event has an item; allow longer patterns"
        raise QueryError(Option("min_events"), f" is {events}, above the ", longest, problem)
    return Patterns(_Miner(Job(data, threads, client, progress, max_itemsets, sequences=True), query).answer())


class _Miner:
    """One query, for the data or each of its groups."""

    def __init__(self, job: Job, query: SequenceQuery) -> None:
        _check_data(job.dataset)
        self._job, self._query = job, query
        self._excluded = item_codes(job.dataset, "exclude", query.exclude, must_exist=False)
        self._coverages: list[Coverage] = []

    def answer(self) -> Answer:
        query, table = self._query, self._job.run(self._find, remedy_for(self._query), "pattern")
        whole = Coverage.together(self._coverages)
        dataset = replace(self._job.dataset, gains=whole.gains, losses=whole.losses)
        # A customer may be in several groups.
        count = whole.sequences if dataset.group_names is None else customers_and_total(dataset)[0]
        left_out = {"customer": whole.without_customer, "date": whole.without_date}
        return Answer(
            "sequences",
            table,
            dataset,
            query,
            noun="pattern",
            counted_in=(count, "sequence" if dataset.is_sequence_file else "customer"),
            conditions=(f"with {query.min_events:,} or more events",) if query.min_events > 1 else (),
            if_empty=None if len(table) else self._why_none(whole),
            headings={name: name for name in ("utility", "support", "share", "events")},
            notes=tuple(
                Message(f"left out {counted(rows, 'transaction')} with no {what}")
                for what, rows in left_out.items()
                if rows
            ),
        )

    def _why_none(self, whole: Coverage) -> Message | None:
        """The reason, if it lies in the data and no looser threshold would help."""
        if not whole.sequences:
            return Message("no transaction has both a customer and a date")
        most, dataset = whole.most_events, self._job.dataset
        if most >= self._query.min_events:
            return None
        lack = f"no sequence has more than {counted(most, 'event')}"
        if not dataset.is_sequence_file:
            lack = f"no customer bought on more than {counted(most, 'day')}"
        wider = "" if dataset.group_names is None else " within a group; take larger groups, or"
        return Message(f"{lack}{wider or ';'} lower ", Option("min_events"))

    def _find(self, dataset: Dataset, scheduler: Scheduler) -> FlatTable:
        query, (backend, coverage) = self._query, self._backend(dataset, scheduler)
        self._coverages.append(coverage)
        dataset = replace(dataset, gains=coverage.gains, losses=coverage.losses)
        found = find_patterns(
            backend,
            len(dataset.catalog),
            constraints_of(query, dataset, coverage.sequences),
            min(query.min_events, ANY_LENGTH),
            self._job.limit,
            query.top,
            scheduler.threads,
        )
        events = Column(codes_of(found), "id", event_offsets(found))
        return utility_table("events", events, found.utilities, found.supports, dataset)

    def _backend(self, dataset: Dataset, scheduler: Scheduler) -> tuple[SequenceBackend, Coverage]:
        client = self._job.client_for(dataset)
        if client is None and dataset.distributed is None:
            own, coverage = sequences_of(dataset.partition, len(dataset.catalog), self._excluded)
            return LocalSequences(own, scheduler), coverage
        require_extra("cluster", "mining on a cluster")
        from lucrum.cluster.sequence_shards import DaskSequences

        return DaskSequences.of(client, dataset, self._excluded, scheduler)


def _check_data(dataset: Dataset) -> None:
    origin = dataset.origin
    if dataset.catalog.parents is not None:
        raise QueryError(Option("taxonomy"), " does not apply to sequences; for categories, use ", Option("level"))
    missing = [role for role, column in (("customer", dataset.customers), ("date", dataset.days)) if column is None]
    for role in missing:
        if role in origin.unread:
            raise InputError(origin.unread[role])
    if not missing:
        return
    lack = f"sequences need to know who bought and when, but {origin.name} has no {' and no '.join(missing)}"
    if not origin.columns:
        raise InputError(f"{lack}; give sales lines with both, or SPMF's sequences, as in 1[5] 2[4] -1 3[10] -1 -2")
    columns = "those columns" if len(missing) > 1 else "that column"
    options = listed(list(map(Option, missing)), "and")
    raise InputError(f"{lack}; name {columns} with ", options, ", and see that some lines have a value there")
