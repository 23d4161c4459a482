"""Several hundred seeded queries such as an analyst asks of real sales, to find those that are slow.

    python -m benchmarks.ordinary_queries DATA --seeds 1000 1600

Reading is not timed. A threshold is one that ten to a thousand itemsets of the same query reach, as after a first look
with `top`. A query that is refused for the size of its answer counts with the time that the refusal took.
"""

import argparse
import random
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import lucrum
from benchmarks.bench import Bench, seconds, table, timed, warm_up

_SEEDS = range(20_000, 21_000)
_QUICK_SECONDS, _SLOW_SECONDS = 2, 10
_KNOWN = {"CustomerID": "CustomerID IS NOT NULL", "category": "product_category IS NOT NULL"}
_JOURNEY = {"utility": "sales_value"}
_PRODUCTS = {**_JOURNEY, "products": "journey_products.parquet"}
_NORTHWIND = {"transaction": "orderID", "item": "productID", "utility": "quantity * unitPrice"}
_SUPERSTORE = {"transaction": "Order ID", "item": "Product ID", "customer": "Customer ID", "date": "Order Date"}

# For each file, the ways to read it: by order, by customer and by category, with and without returns or losses.
READINGS: dict[str, list[dict[str, Any]]] = {
    "online_retail.csv": [
        {},
        {"where": "Quantity > 0"},
        {"transaction": "CustomerID", "where": _KNOWN["CustomerID"]},
        {"transaction": "CustomerID", "where": _KNOWN["CustomerID"] + " AND Quantity > 0"},
        {"by": "Country"},
        {"period": "quarter", "where": "Quantity > 0"},
    ],
    "journey.parquet": [
        _JOURNEY,
        {**_JOURNEY, "transaction": "household_id"},
        {**_PRODUCTS, "level": "product_category", "where": _KNOWN["category"]},
        {**_PRODUCTS, "level": "department", "where": "department IS NOT NULL"},
        {**_PRODUCTS, "level": "product_category", "where": _KNOWN["category"], "transaction": "household_id"},
        {**_PRODUCTS, "taxonomy": ["department"]},
    ],
    "superstore.csv": [
        {**_SUPERSTORE, "utility": utility, **other}
        for utility in ("Sales", "Profit")
        for other in (
            {},
            {"transaction": "Customer ID"},
            {"item": "Sub-Category"},
            {"transaction": "Customer ID", "item": "Sub-Category"},
            {"taxonomy": ["Sub-Category", "Category"]},
        )
    ],
    "northwind_order_details.csv": [
        _NORTHWIND,
        {"products": "northwind_products.csv", "level": "categoryID", **_NORTHWIND, "utility": "quantity"},
    ],
    "groceries.csv": [{"layout": "baskets"}],
}


class Case(NamedTuple):
    seed: int
    file: str
    reading: int
    verb: str
    options: dict[str, Any]

    def __str__(self) -> str:
        return f"{self.verb} {self.options} on {self.file} {READINGS[self.file][self.reading]}"


@cache
def _read(folder: Path, file: str, reading: int) -> tuple[Any, list[Any]]:
    """The data, and the ids of its best items."""
    options = dict(READINGS[file][reading])
    if "products" in options:
        options["products"] = next(folder.rglob(options["products"]))
    data = lucrum.read(next(folder.rglob(f"{file}*")), **options)
    return data, list(dict.fromkeys(itemset.items[0] for itemset in lucrum.mine(data, length=1, top=30)))[:30]


def _lengths(rng: random.Random) -> dict[str, int]:
    length = rng.choice([2, 2, 3, 3, 4, 5, 6, 7, 8, 9, 10])
    kinds = [{}, {}, {"length": length}, {"length": length}, {"max_length": length}, {"min_length": min(length, 5)}]
    return rng.choice([*kinds, {"min_length": 2, "max_length": length}])


def _some(rng: random.Random, choices: list[tuple[str, float, Any]]) -> dict[str, Any]:
    return {option: value for option, chance, value in choices if rng.random() < chance}


def _draw(seed: int, folder: Path, cap: float) -> Case:
    rng = random.Random(seed)
    file = rng.choices(list(READINGS), weights=[10, 7, 4, 1, 1])[0]
    reading = rng.randrange(len(READINGS[file]))
    data, items = _read(folder, file, reading)
    one, other, *rest = rng.sample(items, 5)
    top, support = rng.choice([10, 20, 20, 100, 1000]), rng.choice([2, 5, 10, 20, 50, "1%"])
    shared = _some(rng, [("min_support", 0.35, support), ("exclude", 0.15, other)])
    verb = rng.choices(["mine", "count", "bundles", "rules", "score", "sequences"], weights=[12, 2, 2, 2, 1, 2])[0]
    is_cross_level = "taxonomy" in READINGS[file][reading]
    lacks_sequences = data.dataset.days is None or data.dataset.customers is None
    if (verb == "sequences" and lacks_sequences) or (is_cross_level and verb != "count"):
        verb = "mine"
    if verb == "score":
        return Case(seed, file, reading, verb, {"itemsets": [[one, other], rest]})
    if verb == "sequences":
        return Case(seed, file, reading, verb, {"top": top, **_lengths(rng), **shared})
    if verb in ("bundles", "rules"):
        own = [("top", 0.5, top), ("max_length", 0.4, rng.randint(2, 6))]
        own.append(("include" if verb == "bundles" else "given", 0.2, one))
        return Case(seed, file, reading, verb, _some(rng, own) | shared)
    own = [
        ("include", 0.15, one),
        ("maximal" if is_cross_level or rng.random() < 0.3 else "closed", 0.25, True),
        (rng.choice(["min_bond", "min_all_confidence"]), 0.15, rng.choice([0.05, 0.1, 0.2, 0.5])),
        ("average", 0.1, True),
    ]
    options = _lengths(rng) | shared | _some(rng, own)
    first_look = {name: value for name, value in options.items() if name != "maximal"} | {"top": top}
    if verb == "mine" and "maximal" not in options and rng.random() < 0.75:
        return Case(seed, file, reading, verb, first_look)
    results = []
    if timed(lambda: results.append(lucrum.mine(data, **first_look).to_polars()), cap, runs=1) is None:
        return Case(seed, file, reading, "mine", first_look)
    best, worth = results[0], "average" if "average" in options else "utility"
    lasts = best.group_by("group").last() if "group" in best else best.tail(1)
    return Case(seed, file, reading, verb, options | {"min_utility": lasts[worth].max() or 0})


def _ask(verb: Callable[..., object], data: object, options: dict[str, Any]) -> None:
    try:
        verb(data, **options)
    except lucrum.LimitError:
        return


def _times(folder: Path, seeds: range, cap: float) -> Iterator[tuple[float, Case]]:
    for case in (_draw(seed, folder, cap) for seed in seeds):
        work = partial(_ask, getattr(lucrum, case.verb), _read(folder, case.file, case.reading)[0], case.options)
        yield timed(work, cap, runs=1) or np.inf, case


def report(folder: Path, seeds: range, cap: float) -> None:
    warm_up()
    timings = sorted(_times(folder, seeds, cap), key=lambda timing: -timing[0])

    def shown(value: float) -> str:
        return seconds(None if value == np.inf else value, cap)

    def spread(verb: str, times: list[float]) -> list[Any]:
        quantiles = map(shown, np.quantile(times, [0.5, 0.9, 0.99, 1], method="higher"))
        return [verb, len(times), *quantiles, f"{np.mean(np.less(times, _QUICK_SECONDS)):.1%}"]

    verbs = sorted({case.verb for _, case in timings})
    rows = [spread(verb, [time for time, case in timings if case.verb == verb]) for verb in verbs]
    header = ["Verb", "Queries", "Median", "90%", "99%", "Slowest", f"Under {_QUICK_SECONDS} s"]
    table(header, [*rows, spread("all", [time for time, _ in timings])])
    table(["Seed", "Time", "Query"], [(str(c.seed), shown(time), c) for time, c in timings if time >= _QUICK_SECONDS])


def run(bench: Bench) -> None:
    report(bench.data, _SEEDS, _SLOW_SECONDS)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="a folder with the sales files")
    parser.add_argument("--seeds", type=int, nargs=2, default=[_SEEDS.start, _SEEDS.stop], metavar=("FIRST", "STOP"))
    parser.add_argument("--cap", type=float, default=_SLOW_SECONDS, help="seconds after which a query is stopped")
    arguments = parser.parse_args()
    report(arguments.data, range(*arguments.seeds), arguments.cap)
