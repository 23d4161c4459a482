"""The search for sequences against the brute force, whole and in the smallest steps."""

import random
from functools import partial
from itertools import pairwise

import numpy as np
import pytest
from oracle import sequences as oracle
from random_sequences import random_query, random_sequences

from lucrum.core.amounts import gains_and_losses
from lucrum.core.arrays import Rows, offsets_of
from lucrum.search import pausing
from lucrum.search.constraints import Constraints, with_threshold
from lucrum.search.families.collectors import Limit
from lucrum.search.scheduler import Scheduler
from lucrum.search.sequences import pattern_search
from lucrum.search.sequences.database import Sequences, without_items
from lucrum.search.sequences.finding import LocalSequences, find_patterns
from lucrum.search.sequences.pattern_search import PatternSearch
from lucrum.search.sequences.tokens import codes_of, event_offsets


def as_arrays(sequences):
    events = [event for events in sequences for event in events]
    items = np.array([item for event in events for item in event], np.uint16)
    utilities = np.array([value for event in events for value in event.values()], np.int64)
    return Sequences(offsets_of(list(map(len, sequences))), Rows(offsets_of(list(map(len, events))), items, utilities))


class InTinySteps:
    """A backend that pauses after nearly every step, and splits at random."""

    def __init__(self, sequences, rng):
        self.sequences, self.rng = sequences, rng

    def apply(self, function):
        return function(self.sequences)

    def collect(self, opener, lister, constraints):
        root, shards = opener(self.sequences, constraints=constraints), self.rng.choice([1, 1, 3])
        searches = [PatternSearch(root, lister, shard, shards) for shard in range(shards)]
        while searches := [search for search in searches if not search.finished]:
            assert -1e-9 <= sum(search.left() for search in searches) <= 1 + 1e-9
            search = self.rng.choice(searches)
            search.advance(self.rng.choice([1, 1, 2000]))
            if self.rng.random() < 0.3 and (half := search.split()):
                searches.append(half)


def on_threads(sequences, threads=2):
    return LocalSequences(sequences, Scheduler(threads, lambda done, found: None))


def find(sequences, backend=on_threads, *, min_utility=None, top=None, min_events=1, exclude=(), **limits):
    arrays = without_items(as_arrays(sequences), np.array(exclude, np.int64))
    constraints = with_threshold(Constraints(0, **limits), min_utility, *gains_and_losses(arrays.events.utilities))
    found = find_patterns(backend(arrays), 5000, constraints, min_events, Limit(10**6, 10**8), top, 2)
    (starts, edges), codes = event_offsets(found), codes_of(found).tolist()
    events = [tuple(codes[begin:end]) for begin, end in pairwise(edges)]
    patterns = [tuple(events[begin:end]) for begin, end in pairwise(starts)]
    return list(zip(patterns, found.utilities.tolist(), found.supports.tolist(), strict=True))


@pytest.mark.parametrize("seed", range(60))
def test_random_queries(seed):
    rng = random.Random(seed)
    sequences = random_sequences(rng)
    patterns = oracle.all_patterns(sequences)
    for query in (random_query(rng, patterns) for _ in range(6)):
        assert find(sequences, **query) == oracle.select(patterns, **query), query


@pytest.mark.parametrize("seed", range(1000, 1015))
def test_pausing_growing_and_splitting(seed, monkeypatch):
    monkeypatch.setattr(pattern_search, "_FIRST_WORDS", 1)
    monkeypatch.setattr(pausing, "_FEWEST_FAMILY_CELLS", 1)
    rng = random.Random(seed)
    sequences = random_sequences(rng)
    patterns = oracle.all_patterns(sequences)
    for query in (random_query(rng, patterns) for _ in range(2)):
        assert find(sequences, partial(InTinySteps, rng=rng), **query) == oracle.select(patterns, **query), query


def test_the_best_occurrence_need_not_be_the_first_or_the_last():
    sequence = [{1: 1}, {2: 1}, {1: 5, 2: 2}, {2: 7}, {1: 9}, {2: 1}]
    assert ((1,), (2,), 12, 1) in [(*pattern, *rest) for pattern, *rest in find([sequence], max_length=2)]


def test_a_pattern_that_uspan_loses():
    sequences = [[{1: 9, 2: 3}, {1: 1, 3: 2}], [{2: 1}, {3: 2}, {2: 9, 3: 3}, {1: 2, 3: 2}]]
    assert (((2,), (1, 3)), 19, 2) in find(sequences, min_utility=16)


def test_the_best_parts_of_one_long_sequence():
    values = random.Random(0).sample(range(100, 10**6), 2997)
    values[10:10], values[2000:2000] = [1, 7], [2]
    long = [{item: value} for item, value in enumerate(values)]
    found = find([long, [{5: 1}, {6: 1}]], top=6)
    assert [sum(values) - utility for _, utility, _ in found] == [0, 1, 2, 3, 7, 8]
    assert [len(pattern) for pattern, _, _ in found] == [3000, 2999, 2999, 2998, 2999, 2998]


@pytest.mark.parametrize("limits", [{}, {"max_length": 200}])
def test_free_items_in_a_long_sequence_tie_and_the_shortest_come_first(limits):
    paid, free = [{item: 5 + item} for item in range(90)], dict.fromkeys(range(100, 160), 0)
    found = find([[*paid[:80], free, *paid[80:]], [{5: 1}, {6: 1}]], top=100, **limits)
    assert {utility for _, utility, _ in found} == {sum(range(5, 95))}
    assert [sum(map(len, pattern)) for pattern, _, _ in found] == [90] + [91] * 60 + [92] * 39
    assert found[-1][0][80] == (100, 139)


@pytest.mark.parametrize("seed", range(20))
def test_the_top_of_a_few_sequences_with_many_free_items(seed):
    rng = random.Random(seed)
    values = [0, 0, 0, 1, 2, 9, -1]
    sequences = [
        [{item: rng.choice(values) for item in rng.sample(range(8), 2)} for _ in range(rng.randint(2, 5))]
        for _ in range(rng.randint(1, 3))
    ]
    patterns = oracle.all_patterns(sequences)
    for top in (1, 3, 10, 40):
        query = {"top": top, "min_length": rng.choice([1, 1, 4]), "max_length": rng.choice([5, 7, 99])}
        assert find(sequences, **query) == oracle.select(patterns, **query), query


def test_the_order_is_the_same_on_any_number_of_threads():
    rng = random.Random(1)
    sequences = [[{item: rng.randint(-2, 9)} for item in rng.choices(range(30), k=25)] for _ in range(150)]
    found = [find(sequences, partial(on_threads, threads=threads), min_utility=220) for threads in (1, 5)]
    assert len(found[0]) > 600
    assert found[0] == found[1] == sorted(found[0], key=lambda row: (-row[1], len(row[0]), row[0]))
    assert find(sequences, top=500) == found[0][:500]
