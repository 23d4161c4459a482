"""`bundles` and `rules` on one data set, from codes and filters to measured itemsets in order."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from lucrum.core.arrays import Int64s, Ints, offsets_of
from lucrum.core.bundle_query import MIN_SUPPORT
from lucrum.core.dataset import Dataset
from lucrum.measures.associations import MapShards, find_pairs, graph_of, partners_of_all
from lucrum.measures.candidates import BUNDLES, OFFERS, RULES, Wanted
from lucrum.measures.chance import Counts, beyond_chance, count_data
from lucrum.measures.leaders import Leaders
from lucrum.measures.measuring import Evidence, Measures
from lucrum.measures.sound import Filters, SoundSearch
from lucrum.measures.sums import Lists
from lucrum.search.families.collectors import TooManyError
from lucrum.search.scheduler import Scheduler

Shortfall = Literal["few orders", "no association", "support", "few buyers", "filters"]
"""Why nothing was found."""

_SPARE = 32  # results sought for each that is wanted, where some will be skipped
_MOST_SOUGHT = 2**17
_PLAIN_TAKE_UP = 0.25
_PAIRS_SHARE = 0.3  # of the progress bar


class Request(NamedTuple):
    """The question, in codes."""

    rules: bool
    top: int
    min_length: int
    max_length: int
    overlap: bool  # whether results may share an item that is not named
    named: Ints | None  # the items that a bundle must include, or the basket that is given for rules
    excluded: Ints
    filters: Filters
    most: int  # more results than this are refused


class Ranking(NamedTuple):
    """The answer in order. A bundle's codes ascend; a rule has its antecedent's, then its consequent."""

    offsets: Int64s
    codes: Int64s
    measures: Measures
    shortfall: Shortfall | None = None  # if there are none


def rank(dataset: Dataset, request: Request, scheduler: Scheduler, map_shards: MapShards | None = None) -> Ranking:
    """`map_shards` is needed if the data is on a cluster."""
    counts = count_data(dataset)
    codes, named = _search_order(counts, request)
    if len(codes) < 2 or (not named and request.named is not None):
        return _nothing(_why_no_pairs(counts, request))
    progress = _Progress(scheduler, 1 if request.overlap else 0.5)
    evidence = Evidence(dataset, counts, codes, scheduler._replace(report=progress.report))
    numbers = np.arange(len(codes))
    bands = np.concatenate([*evidence.tables(numbers[:, None])]).reshape(len(codes), 2, -1)[:, 1]

    def pairs_of(order: Ints, first_lead: int) -> Ints:
        return find_pairs(evidence, bands, request.filters.min_support, order, first_lead, map_shards)

    if request.rules or not named:
        pairs = pairs_of(numbers, len(codes) - named if named else 0)
    else:
        partners = partners_of_all(pairs_of(np.roll(numbers, -named), len(codes) - named), numbers[:named], len(codes))
        pairs = pairs_of(partners if np.array_equal(partners[:named], numbers[:named]) else numbers[:1], 0)
    graph, roots = graph_of(pairs, len(codes)), len(codes) - named if request.rules else len(codes)
    del pairs
    if not graph.offsets[roots]:
        return _nothing(_why_no_pairs(counts, request))

    progress.search = search = SoundSearch(evidence, bands, graph, request.filters, roots)
    keys = np.concatenate([*_in_rounds(search, request, named, len(codes), progress)])
    if len(keys) > request.most:
        raise TooManyError("itemsets")
    if not len(keys):
        return _nothing("few buyers" if search.one_buyer else "filters")
    items = keys[:, 1:].astype(np.int64)
    if not request.rules:
        items = np.take_along_axis(items, np.argsort(np.where(items < 0, len(counts.supports), codes[items])), axis=1)
    lists = Lists(offsets_of(keys[:, 0]), items[items >= 0])
    return Ranking(lists.offsets, codes[lists.items], evidence.measure(lists))


def _search_order(counts: Counts, request: Request) -> tuple[Ints, int]:
    """The codes that can be in a result, and how many are named: included ones come first, and given ones last."""
    usable = counts.supports >= request.filters.min_support
    usable[request.excluded] = False
    if request.named is None:
        return np.flatnonzero(usable), 0
    named = request.named[usable[request.named]]
    usable[named] = False
    if request.rules:
        return np.concatenate([np.flatnonzero(usable), named]), len(named)
    return np.concatenate([named, np.flatnonzero(usable)]), len(named) * (len(named) == len(request.named))


def _in_rounds(search: SoundSearch, request: Request, named: int, count: int, progress: "_Progress") -> Iterator[Ints]:
    """The keys of the answer, a few at a time.

    What is skipped for sharing an item must not raise the bar. So each round finds the best results, overlaps and all,
    among the items that no earlier round has used, and keeps at least the first.
    """
    if request.rules:
        wanted = Wanted(OFFERS if named else RULES, 2, request.max_length, skipped=min(named, 1))
    else:
        wanted = Wanted(BUNDLES, max(request.min_length, named), request.max_length, skipped=named)
    free = range(count - named, count) if request.rules else range(named)
    left, used = min(request.top, request.most + 1), set[int]()
    blocked = np.zeros(count, np.bool_)
    if request.overlap:
        search.run(wanted, blocked, leaders := Leaders(left, refuse_past=request.most))
        yield leaders.keys()
        return
    progress.wanted = left = min(left, count)
    while True:
        leaders = Leaders(min(_SPARE * left, _MOST_SOUGHT))
        blocked[list(used)] = True
        search.run(wanted, blocked, leaders)
        keys = leaders.keys()
        kept: list[int] = []
        for place, (length, *items) in enumerate(keys.tolist()):
            if len(kept) < left and used.isdisjoint(items):
                kept.append(place)
                used.update(item for item in items[:length] if item not in free)
                if wanted.kind == BUNDLES and length == named:  # it blocks nothing, and must not come again
                    wanted = wanted._replace(min_length=named + 1)
        yield keys[kept]
        left, progress.kept = left - len(kept), progress.kept + len(kept)
        if not left or len(keys) < leaders.most:
            return


class _Progress:
    """One bar for the pairs and all rounds. A round is taken to give `yielded` of what is still wanted."""

    def __init__(self, scheduler: Scheduler, yielded: float) -> None:
        self._report, self._yielded, self._most = scheduler.report, yielded, 0.0
        self.search: SoundSearch | None = None
        self.wanted, self.kept = 1, 0

    def report(self, done: float, _found: int) -> None:
        if self.search is None:
            done *= _PAIRS_SHARE
        else:
            searched = (self.kept + self.search.done * (self.wanted - self.kept) * self._yielded) / self.wanted
            done = _PAIRS_SHARE + (1 - _PAIRS_SHARE) * searched
        self._most = max(self._most, done)
        self._report(self._most, self.search.found if self.search and self._yielded == 1 else self.kept)


def _why_no_pairs(counts: Counts, request: Request) -> Shortfall:
    """There are too few orders if a plain association of a typical item, or the named ones, would have gone unseen.

    The typical item is that of the median line. The association is with another like it, which a quarter of the orders
    that lack it by chance take up.
    """
    supports, orders = np.sort(counts.supports[counts.supports > 0]), max(int(counts.band_sizes.sum()), 1)
    lines = np.cumsum(supports)
    typical = supports[np.searchsorted(lines, lines[-1:] / 2)].sum(keepdims=True)
    own = typical
    if request.named is not None:
        named = counts.supports[request.named]
        own = named.max(initial=0, keepdims=True) if request.rules else named.min(keepdims=True)
    expected = own * typical / orders
    support = expected + (own - expected) * _PLAIN_TAKE_UP
    if not beyond_chance(support, expected, 2, counts.item_count)[0]:
        return "few orders"
    return "support" if request.filters.min_support > min(support[0], MIN_SUPPORT) else "no association"


def _nothing(shortfall: Shortfall) -> Ranking:
    return NOTHING._replace(shortfall=shortfall)


_NO_INTS, _NO_FLOATS = np.empty(0, np.int64), np.empty(0)
NOTHING = Ranking(
    np.zeros(1, np.int64),
    _NO_INTS,
    Measures(_NO_INTS, _NO_FLOATS, _NO_INTS, _NO_INTS, _NO_FLOATS, _NO_INTS, _NO_INTS, _NO_INTS, _NO_INTS),
)
