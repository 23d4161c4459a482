"""Every algorithm gives the oracle's answer, in its order, for any query."""

import random
from decimal import Decimal
from fractions import Fraction
from itertools import islice, pairwise

import pytest
from oracle.itemsets import brute_force, with_categories
from random_cases import (
    ALGORITHMS,
    UTILITIES,
    filling_64_bits,
    mined,
    random_method,
    random_query,
    random_rows,
    random_taxonomy,
    with_more_options,
)

import lucrum
from lucrum.core import rows as rows_module
from lucrum.search import auto, in_shards, pausing, rival, scheduler, shape, top
from lucrum.search.families import ordering
from lucrum.search.huikm import root
from lucrum.search.huikm import tree_search as huikm
from lucrum.search.inter_transaction import row_search


def as_read(data):
    """The rows as lucrum holds them, which for floats is rounded."""
    dataset = data.dataset
    ids, unit = dataset.catalog.ids.to_list(), Fraction(1, 10**dataset.decimals)
    offsets, items, utilities = (array.tolist() for array in dataset.rows)
    return [{ids[items[cell]]: utilities[cell] * unit for cell in range(*span)} for span in pairwise(offsets)]


def check(seed, algorithm, folder, amounts="small", **running):
    rng = random.Random(seed)
    rows, parents, reading = random_rows(rng), {}, {}
    if rng.random() < 0.3:
        rows = [dict(islice(row.items(), 4)) for row in rows]
        parents, reading["taxonomy"] = random_taxonomy(rng, rows), folder / "parents.txt"
        reading["taxonomy"].write_text("".join(f"{child},{parent}\n" for child, parent in parents.items()))
    if amounts == "64 bits":
        rows = filling_64_bits(rng, rows, 3 if parents else 1)
    if amounts == "floats":
        rows = [{item: rng.uniform(-40, 60) / 3 for item in row} for row in rows]
    data = lucrum.read(rows, **reading)
    rows = as_read(data) if amounts == "floats" else rows
    for turn in range(3):
        query, method = (
            random_query(rng, [with_categories(row, parents) for row in rows]),
            random_method(rng, algorithm),
        )
        if amounts == "floats" and "min_utility" in query:
            query["min_utility"] = Decimal(query["min_utility"].numerator) / query["min_utility"].denominator
        query, method = with_more_options(rng, query) if turn else query, method | running
        if parents:
            query.pop("closed", None)
            query["include"] = query.get("include", [])[:1]
        expected = brute_force(rows, parents=parents, **query)
        assert mined(data, **query, **method) == expected, (seed, query, method)
        assert lucrum.count(data, **query, **method) == len(expected), (seed, query, method)


def seeds(quick, thorough):
    return pytest.mark.parametrize(
        "seeds", [range(quick), pytest.param(range(quick, thorough), marks=pytest.mark.slow)]
    )


@seeds(10, 200)
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_random_queries(algorithm, seeds, tmp_path):
    for seed in seeds:
        check(f"{algorithm} {seed}", algorithm, tmp_path)


@seeds(4, 60)
@pytest.mark.parametrize("amounts", ["64 bits", "floats"])
@pytest.mark.parametrize("algorithm", ALGORITHMS[:3])
def test_amounts_that_fill_64_bits(algorithm, amounts, seeds, tmp_path):
    for seed in seeds:
        check(f"{amounts} {algorithm} {seed}", algorithm, tmp_path, amounts)


@pytest.fixture
def tiny_steps(monkeypatch):
    """Small data then takes the paths of large data: chunks, pauses, growing arrays and split searches."""
    for module, name, value in [
        (scheduler, "_FIRST_EFFORT", 1),
        (scheduler, "_FULL_EFFORT", 8),
        (scheduler, "_EFFORT_BEFORE_THREADS", 3),
        (huikm, "_TREE_ROOM", 1),
        (huikm, "_SHORTEST_HUGE_ROW", 1),
        (top, "_PATIENCE", 8),
        (top, "_PATIENCE_A_CELL", 0),
        (top, "_SEED_LENGTHS", slice(3)),
        (rival, "_HEAD_START", 0),
        (rival, "_TURN", 4),
        (ordering, "_CHUNK", 3),
        (pausing, "_FEWEST_FAMILY_CELLS", 1),
        (rows_module, "_CHUNK_CELLS", 40),
        (root, "_FEWEST_CHUNK_CELLS", 4),
        (row_search, "_FEWEST_CELLS", 1),
    ]:
        monkeypatch.setattr(module, name, value)


@seeds(4, 60)
@pytest.mark.parametrize("algorithm", ALGORITHMS[:3])
@pytest.mark.usefixtures("tiny_steps")
def test_random_queries_in_tiny_steps(algorithm, seeds, tmp_path):
    for seed in seeds:
        check(f"tiny {algorithm} {seed}", algorithm, tmp_path)


@seeds(3, 60)
def test_random_queries_shard_after_shard(seeds, tmp_path, monkeypatch):
    monkeypatch.setattr(in_shards, "free_memory", lambda: 1)
    monkeypatch.setattr(in_shards, "_ALWAYS_FITTING_CELLS", 0)
    monkeypatch.setattr(in_shards, "_SHARD_CELLS", 30)
    for seed in seeds:
        check(f"shards {seed}", "huikm", tmp_path)


@pytest.mark.slow
def test_random_queries_on_a_cluster(client, tmp_path, monkeypatch):
    from lucrum.cluster import dask_backend

    monkeypatch.setattr(rows_module, "_CHUNK_CELLS", 40)
    for seed in range(12):
        monkeypatch.setattr(dask_backend, "_FEWEST_SHUFFLED_CELLS", 2**25 * (seed % 2))
        check(f"cluster {seed}", ALGORITHMS[seed // 2 % 3], tmp_path, client=client)


def customer_rows(rng):
    """Rows that share a few common items and differ in many rarer ones, so that items are passive."""
    utility, count = UTILITIES[rng.choice(["gains", "gains", "mixed", "skewed"])], rng.choice([13, 16, 40, 90])
    weights = [(1 + item) ** -rng.uniform(0.5, 1.5) for item in range(count)]
    rows = [set(rng.choices(range(count), weights, k=rng.randint(4, 16))) for _ in range(rng.randint(20, 70))]
    return [{item: utility(rng) * (1 + item % 3) for item in sorted(row)[:11]} for row in rows]


@seeds(4, 100)
def test_items_offset_by_the_rows_that_lack_them(seeds):
    for seed in seeds:
        rng = random.Random(seed)
        rows = customer_rows(rng)
        rows = filling_64_bits(rng, rows) if seed % 5 == 4 else rows
        query = rng.choice([{}, {}, {"closed": True}, {"min_length": 4}, {"max_length": 6}, {"min_support": 2}])
        best = brute_force(rows, top=300, **query)
        for _, utility, _ in best[:: len(best) // 6 + 1]:
            found = mined(rows, min_utility=utility, algorithm="huikm", **query)
            assert found[: len(best)] == [itemset for itemset in best if itemset[1] >= utility], (seed, utility)


@seeds(4, 60)
def test_a_bond_that_leaves_few_rows_to_spare(seeds):
    for seed in seeds:
        rng = random.Random(seed)
        rows = customer_rows(rng)
        rows = filling_64_bits(rng, rows) if seed % 5 == 4 else rows
        query = rng.choice([{}, {"closed": True}, {"min_length": 3}, {"min_length": 5}, {"average": True}])
        query |= {"min_bond": rng.choice([0.03, 0.05, 0.1, 0.2]), "top": rng.choice([1, 10, 100])}
        assert mined(rows, algorithm=ALGORITHMS[seed % 2], **query) == brute_force(rows, **query), (seed, query)


def skewed_long_rows(rng):
    """A few long, heavy rows among short ones: more items than a dense row holds, and rows worth dropping."""
    width, lowest = rng.choice([90, 140]), rng.choice([0, 0, -3])
    shapes = [(rng.uniform(0.6, 0.95), rng.choice([5, 50])) for _ in range(rng.randint(2, 6))]
    shapes += [(rng.uniform(0.03, 0.3), 1) for _ in range(rng.randint(0, 6))]
    return [
        {item: weight * rng.randint(lowest, 9) ** rng.choice([1, 3]) for item in range(width) if rng.random() < density}
        for density, weight in shapes
    ]


@seeds(3, 80)
def test_long_rows_agree_with_their_intersections(seeds, tmp_path):
    """Brute force cannot list the subsets of such rows, but the engines search them in opposite ways."""
    for seed in seeds:
        rng = random.Random(seed)
        rows, reading = skewed_long_rows(rng), {}
        query = with_more_options(rng, {"top": rng.choice([1, 30]), "min_support": rng.choice([1, 1, 2, 3])})
        query |= rng.choice(
            [{}, {"closed": True}, {"length": 5}, {"length": 12}, {"min_length": 20}, {"max_length": 7}]
        )
        if "closed" not in query and rng.random() < 0.3:
            reading["taxonomy"] = tmp_path / "parents.txt"
            reading["taxonomy"].write_text("".join(f"{item},{200 + item % 3}\n" for item in range(12)))
        data = lucrum.read(rows, **reading)
        assert mined(data, algorithm="huikm", **query) == mined(data, algorithm="inter-transaction", **query), seed


@seeds(1, 6)
@pytest.mark.parametrize("algorithm", ALGORITHMS[:2])
def test_rows_of_more_than_64_items(algorithm, seeds):
    for seed in seeds:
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


@pytest.mark.usefixtures("tiny_steps")
def test_the_race_of_auto_is_repeatable(monkeypatch):
    monkeypatch.setattr(auto, "_LONGEST_EASY_ROW", 0)
    winners = set()
    for seed in range(16):
        monkeypatch.setattr(auto, "_favours_rows", lambda *_, seed=seed: seed % 2)
        rows = random_rows(random.Random(seed))
        first, second = (lucrum.mine(rows, min_support=2, threads=1) for _ in range(2))
        assert first.algorithm == second.algorithm
        assert [row[:3] for row in first] == brute_force(rows, min_support=2)
        winners.add(first.algorithm)
    assert len(winners) == 2


@pytest.mark.usefixtures("tiny_steps")
def test_auto_turns_to_the_hybrid_beside_a_few_huge_rows(monkeypatch):
    monkeypatch.setattr(shape, "_SHORTEST_HUGE_ROW", 8)
    monkeypatch.setattr(shape, "FEW_ROWS", 10)
    monkeypatch.setattr(auto, "_LONGEST_EASY_ROW", 0)
    winners = set()
    for seed in range(6):
        rng = random.Random(seed)
        rows = [{item: rng.randint(-2, 40) for item in rng.sample(range(14), 11)} for _ in range(3)]
        rows += [{item: rng.randint(1, 9) for item in rng.sample(range(30), rng.randint(1, 2))} for _ in range(60)]
        found = lucrum.mine(rows, top=10, closed=bool(seed % 2), threads=1)
        assert [row[:3] for row in found] == brute_force(rows, top=10, closed=bool(seed % 2))
        winners.add(found.algorithm)
    assert "hybrid" in winners


def test_row_order_changes_nothing():
    rng = random.Random(1)
    for _ in range(20):
        rows = random_rows(rng)
        query = random_query(rng, rows)
        assert mined(rows, **query) == mined(rng.sample(rows, len(rows)), **query)
