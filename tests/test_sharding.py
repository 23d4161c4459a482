"""Mining in shards, as one machine does when memory is short, and merging the rows that a cluster shuffles."""

import random
from collections import Counter
from itertools import pairwise

import pytest
from oracle.itemsets import brute_force
from random_cases import mined, random_method, random_query, random_rows

import lucrum
from lucrum.cluster.shuffle import merge_equal_rows
from lucrum.search import in_shards, sharding


@pytest.mark.parametrize("seeds", [range(15), pytest.param(range(15, 250), marks=pytest.mark.slow)])
def test_shard_after_shard_gives_the_same_answer(seeds, monkeypatch):
    monkeypatch.setattr(in_shards, "free_memory", lambda: 1)
    monkeypatch.setattr(in_shards, "_ALWAYS_FITTING_CELLS", 0)
    monkeypatch.setattr(sharding, "_ALWAYS_INDEXED", 50)
    monkeypatch.setattr(sharding, "free_memory", lambda: 1)
    monkeypatch.setattr(sharding, "_CHUNK_CELLS", 60)
    monkeypatch.setattr(sharding, "_GATHERED_CELLS", 60)
    for seed in seeds:
        rng = random.Random(seed)
        monkeypatch.setattr(in_shards, "_SHARD_CELLS", rng.choice([1, 30, 200]))
        rows = random_rows(rng)
        query, method = random_query(rng, rows), random_method(rng, rng.choice(["huikm", "huikm", "hybrid"]))
        assert mined(rows, **query, **method) == brute_force(rows, **query), (seed, query, method)


def by_items(rows, counts):
    """For each set of items, how many transactions have it, and each item's utility in them."""
    totals = Counter()
    for row, (start, end) in enumerate(pairwise(rows.offsets)):
        items = rows.items[start:end].tolist()
        totals[frozenset(items)] += 1 if counts is None else int(counts[row])
        for item, utility in zip(items, rows.utilities[start:end].tolist(), strict=True):
            totals[frozenset(items), item] += utility
    return totals


def test_equal_rows_are_merged():
    for seed in range(40):
        rows = random_rows(random.Random(seed))
        dataset = lucrum.read(rows).dataset
        merged, counts = merge_equal_rows(dataset.rows, len(dataset.catalog))
        assert len(merged.offsets) - 1 == len({frozenset(row) for row in rows})
        assert by_items(merged, counts) == by_items(dataset.rows, None)
