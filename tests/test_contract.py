"""Every algorithm gives the oracle's answer, in its order, for any query."""

import random

import pytest
from oracle.itemsets import brute_force
from random_cases import ALGORITHMS, mined, random_method, random_query, random_rows

import lucrum
from lucrum.core import rows as rows_module
from lucrum.search import pausing
from lucrum.search import scheduler as scheduler
from lucrum.search.families import ordering
from lucrum.search.huikm import root
from lucrum.search.huikm import tree_search as huikm
from lucrum.search.inter_transaction import row_search


def check(seed, algorithm):
    rng = random.Random(seed)
    rows = random_rows(rng)
    data = lucrum.read(rows)
    for _ in range(3):
        query, method = random_query(rng, rows), random_method(rng, algorithm)
        expected = brute_force(rows, **query)
        assert mined(data, **query, **method) == expected, (seed, query, method)
        assert lucrum.count(data, **query, **method) == len(expected), (seed, query, method)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_random_queries(algorithm):
    for seed in range(150):
        check(f"{algorithm} {seed}", algorithm)


@pytest.fixture
def tiny_steps(monkeypatch):
    """Small data then takes the paths of large data: chunks, pauses, growing arrays and split searches."""
    for module, name, value in [
        (scheduler, "_FIRST_EFFORT", 1),
        (scheduler, "_FULL_EFFORT", 8),
        (scheduler, "_EFFORT_BEFORE_THREADS", 3),
        (huikm, "_TREE_ROOM", 1),
        (ordering, "_CHUNK", 3),
        (pausing, "_FEWEST_FAMILY_CELLS", 1),
        (rows_module, "_CHUNK_CELLS", 40),
        (root, "_FEWEST_CHUNK_CELLS", 4),
        (row_search, "_FEWEST_CELLS", 1),
    ]:
        monkeypatch.setattr(module, name, value)


@pytest.mark.parametrize("algorithm", ["huikm", "inter-transaction"])
@pytest.mark.usefixtures("tiny_steps")
def test_random_queries_in_tiny_steps(algorithm):
    for seed in range(60):
        check(f"tiny {algorithm} {seed}", algorithm)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_rows_of_more_than_64_items(algorithm):
    for seed in range(6):
        rng = random.Random(seed)
        width = rng.choice([64, 65, 66, 72])
        rows = [
            {item: rng.randint(-3 * (seed % 2), 20) for item in range(width) if rng.random() < 0.85} for _ in range(5)
        ]
        data = lucrum.read(rows)
        for query in ({"max_length": 3, "top": 300}, {"length": 2, "min_utility": 90}):
            assert mined(data, algorithm=algorithm, **query) == brute_force(rows, **query), (seed, query)


@pytest.mark.parametrize("closed", [False, True])
def test_algorithms_agree_beyond_brute_force(closed):
    for seed in range(6):
        rng = random.Random(seed)
        width = rng.choice([64, 65, 130, 200])
        rows = [
            {item: rng.randint(-3 * (seed % 2), 50) for item in range(width) if rng.random() < 0.7} for _ in range(9)
        ]
        answers = [mined(rows, top=400, min_length=10, closed=closed, algorithm=name) for name in ALGORITHMS]
        assert len(answers[0]) > 100
        assert all(answer == answers[0] for answer in answers)
        for items, utility, support in answers[0][::20]:
            holders = [row for row in rows if row.keys() >= set(items)]
            assert (utility, support) == (sum(row[item] for row in holders for item in items), len(holders))


def test_row_order_changes_nothing():
    rng = random.Random(1)
    for _ in range(20):
        rows = random_rows(rng)
        query = random_query(rng, rows)
        assert mined(rows, **query) == mined(rng.sample(rows, len(rows)), **query)
