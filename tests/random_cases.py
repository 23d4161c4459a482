"""Seeded data and queries for the property tests."""

from decimal import Decimal

import lucrum

ALGORITHMS = ["huikm", "inter-transaction", "hybrid", "auto"]

UTILITIES = {
    "gains": lambda rng: rng.randint(1, 30),
    "ties": lambda rng: rng.choice([0, 0, 1, 2]),
    "mixed": lambda rng: rng.randint(-15, 25),
    "losses": lambda rng: rng.randint(-9, 1),
    "skewed": lambda rng: rng.choice([1, 1, 2, 3, 500]),
    "huge": lambda rng: rng.randint(-(2**50), 2**52),
}


def random_rows(rng):
    """Rows short enough for brute force: dense, near copies of patterns, or sparse over more than 64 items."""
    utility = UTILITIES[rng.choice(list(UTILITIES))]
    shape = rng.choice(["dense", "patterns", "sparse"])
    if shape == "dense":
        items, density = range(rng.randint(1, 9)), rng.uniform(0.3, 0.95)
        rows = [[item for item in items if rng.random() < density] for _ in range(rng.randint(1, 30))]
    elif shape == "patterns":
        patterns = [rng.sample(range(20), rng.randint(2, 7)) for _ in range(rng.randint(1, 4))]
        rows = [
            [item for item in rng.choice(patterns) if rng.random() < 0.85] + rng.sample(range(20), rng.randint(0, 1))
            for _ in range(rng.randint(2, 40))
        ]
    else:
        rows = [
            [item for item in range(3) if rng.random() < 0.8] + rng.sample(range(3, 110), rng.randint(0, 4))
            for _ in range(rng.randint(60, 130))
        ]
    rows = [{item: utility(rng) for item in rng.sample(row, len(row))} for row in rows if row] or [{0: 1}]
    if rng.random() < 0.2:
        rows.sort(key=lambda row: sum(row.values()))  # skews the partitions
    return rows + rng.choices(rows, k=rng.choice([0, 0, 3]))


def filling_64_bits(rng, rows, levels=1):
    """The same items, with gains and losses that add up to the most that is allowed."""
    losing = rng.choice([0, 0.1, 0.5, 0.9])
    weights = [{item: rng.choice([1, 2, 1000, 10**6]) * rng.randint(1, 9) for item in row} for row in rows]
    most, total = (2**63 - 2) // levels, sum(sum(row.values()) for row in weights)
    sizes = [{item: weight * most // total for item, weight in row.items()} for row in weights]
    sizes[0][next(iter(sizes[0]))] += most - sum(sum(row.values()) for row in sizes)
    return [{item: -size if rng.random() < losing else size for item, size in row.items()} for row in sizes]


def random_taxonomy(rng, rows):
    """{child: parent}, of up to three levels with the items. Some items have no category."""
    items = sorted({item for row in rows for item in row})
    parents = {item: rng.randint(200, 204) for item in items if rng.random() < 0.8} or {items[0]: 200}
    return parents | {category: rng.randint(300, 301) for category in set(parents.values()) if rng.random() < 0.6}


def with_more_options(rng, query):
    """The query with any of `min_bond`, `min_all_confidence` and `average`."""
    query = dict(query)
    for option in ("min_bond", "min_all_confidence"):
        if rng.random() < 0.35:
            query[option] = rng.choice([0, 0.01, 0.05, 0.1, 0.2, 0.25, 0.3, 0.5, 0.7, 1])
    if rng.random() < 0.45:
        query["average"] = True
        if isinstance(query.get("min_utility"), int):
            query["min_utility"] = Decimal(query["min_utility"]) / rng.randint(1, 5)
    return query


def random_query(rng, rows):
    """Any combination of the options that decide the answer."""
    query = {}
    items = sorted({item for row in rows for item in row})
    kind = rng.random()
    if kind < 0.6:
        # The exact utility of some itemset, as thresholds are inclusive.
        row = rng.choice(rows)
        chosen = rng.sample(sorted(row), rng.randint(1, len(row)))
        query["min_utility"] = sum(other[item] for other in rows if other.keys() >= set(chosen) for item in chosen)
    elif kind < 0.75:
        query["min_share"] = rng.choice([0, 0.001, 0.02, 0.1, 0.3])
    kind = rng.random()
    if kind < 0.3:
        query["length"] = rng.randint(1, 5)
    elif kind < 0.65:
        if rng.random() < 0.6:
            query["min_length"] = rng.randint(1, 4)
        if rng.random() < 0.6:
            query["max_length"] = query.get("min_length", 1) + rng.randint(0, 3)
    for option, chance, value in [
        ("min_support", 0.25, rng.randint(2, 5)),
        ("top", 0.3, rng.choice([1, 2, 5, 20, 100])),
        ("closed", 0.25, True),
        ("maximal", 0.2, True),
    ]:
        if rng.random() < chance:
            query[option] = value
    if rng.random() < 0.2:
        row = sorted(rng.choice(rows))
        query["include"] = rng.sample(
            row, min(rng.randint(1, 2), len(row), query.get("length", query.get("max_length", 2)))
        )
    if rng.random() < 0.2:
        others = [item for item in items if item not in query.get("include", ())]
        query["exclude"] = rng.sample(others, min(2, len(others)))
    return query


def random_method(rng, algorithm):
    """Options that must not change the answer."""
    method = {"algorithm": algorithm, "threads": rng.choice([1, 2, 5])}
    if algorithm in ("inter-transaction", "hybrid"):
        method["partition_size"] = rng.choice([None, 1, 2, 3, 7, 20, 1000])
    if algorithm == "hybrid":
        method["split_length"] = rng.choice([None, 1, 2, 4])
    return method


def mined(data, **options):
    """lucrum's answer, in the oracle's form."""
    frame = lucrum.mine(data, **options).to_polars()
    return [(tuple(items), utility, support) for items, utility, support in frame["items", "utility", "support"].rows()]
