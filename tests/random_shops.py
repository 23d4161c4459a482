"""Seeded baskets with associations in them, and queries, for the property tests of bundles, rules and scores."""

import polars as pl
import pytest
from random_cases import UTILITIES

import lucrum


def random_shop(rng):
    """Rows and their customers. Patterns are planted among other items, and some of them overlap."""
    items = range(rng.randint(12, 20))
    kind = rng.choice([*UTILITIES, "prices", "ones"])
    prices = {item: 1 if kind == "ones" else rng.randint(1, 4) for item in items}
    size = rng.randint(2, 6)  # only patterns of about one size share a band, and so beat chance
    patterns = [rng.sample(items, size + rng.randint(0, 1)) for _ in range(rng.randint(3, 5))]
    keep, noise = rng.choice([0.8, 0.95, 1]), rng.choice([0, 1, 2])
    patterns += [range(20 + 9 * n, 20 + 9 * n + len(pattern)) for n, pattern in enumerate(patterns[:2])]
    rows = []
    for _ in range(rng.randint(200, 400)):
        row = [item for item in rng.choice(patterns) if rng.random() < keep] + rng.sample(items, rng.randint(0, noise))
        rng.shuffle(row)
        rows.append({item: UTILITIES[kind](rng) if kind in UTILITIES else prices.get(item, 2) for item in row or [0]})
    people = rng.choice([[None], [None], range(5), [None, *range(8)], range(200)])
    return rows, [rng.choice(people) for _ in rows]


def random_question(rng, rows, verb):
    options = {
        "top": rng.choice([1, 2, 5, 20, 1000]),
        "max_length": rng.choice([2, 3, 3, 4, 6]),
        "min_support": rng.choice([1, 5, 5, 5, 40]),
        "max_buyer_share": rng.choice([0.25, 0.25, 0.1, 0.3, 1, 1]),
    }
    basket = list(rng.choice(rows))
    if verb == "bundles":
        options |= {"overlap": rng.random() < 0.5, "min_length": rng.choice([2, 2, min(3, options["max_length"])])}
        if rng.random() < 0.35:
            options["include"] = basket[: rng.randint(1, 2)]
    else:
        options["min_confidence"] = rng.choice([0, 0, 0.5, 0.9, 1])
        if rng.random() < 0.5:
            options["given"] = basket[: rng.randint(1, 4)]
    if rng.random() < 0.25:
        options["exclude"] = [item for item in rng.choice(rows) if item not in options.get("include", ())][:1]
    return options


def lines_of(rows, customers):
    lines = [(n, item, utility, customers[n]) for n, row in enumerate(rows) for item, utility in row.items()]
    return pl.DataFrame(lines, dict.fromkeys(["order", "item", "utility", "who"], pl.Int64), orient="row")


def shop_data(rows, customers, **options):
    columns = {"transaction": "order", "item": "item", "utility": "utility", "customer": "who"}
    return lucrum.read(lines_of(rows, customers), **columns, **options)


def assert_same(found, wanted):
    """A result against the oracle's rows. Integers are exact, and fractions close."""
    frame = found.to_polars()
    keys = [name for name in ("items", "antecedent", "consequent") if name in frame]
    assert frame.select(keys).to_dicts() == [{name: row[name] for name in keys} for row in wanted]
    for name in wanted[0] if wanted else ():
        values = [row[name] for row in wanted]
        if frame[name].dtype.is_float():
            values = [value and pytest.approx(float(value), rel=1e-9) for value in values]
        assert frame[name].to_list() == values, name
