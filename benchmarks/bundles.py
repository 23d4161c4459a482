"""Whether results are real: `bundles`, `mine` and mlxtend's rules by lift, on shuffled data and on two halves."""

import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from typing import Any, NamedTuple

import numpy as np

import lucrum
from benchmarks.bench import Bench, seconds, table

TOP, MINED = 20, 1000
MIN_LIFT = 2
MLXTEND_BYTES = 6 * 10**9


class Sales(NamedTuple):
    file: str
    columns: tuple[str, str, str]  # the basket, the item and the customer
    utility: str
    min_support: float  # for mlxtend: about the lowest at which it takes seconds
    algorithm: str  # the faster of mlxtend's two on this data


DATA = {
    "Online Retail": Sales(
        "online_retail.csv*", ("InvoiceNo", "StockCode", "CustomerID"), "Quantity * UnitPrice", 0.01, "apriori"
    ),
    "Journey": Sales("journey.parquet", ("basket_id", "product_id", "household_id"), "sales_value", 0.001, "fpgrowth"),
}


class Outcome(NamedTuple):
    seconds: float
    count: int
    top: list[Any]


def run(bench: Bench) -> None:
    header = ["Data", "Method", "Time", "Results", "On shuffled data", "Top 20's excess", "On the other half", "Held"]
    table(header, (row for name in DATA for row in _compare(bench, name)))


def _compare(bench: Bench, name: str) -> Any:
    import polars as pl

    lines, rng = _lines(bench, DATA[name]), np.random.default_rng(0)
    shuffled = lines.with_columns(lines["item", "utility"][rng.permutation(len(lines))])
    is_first = rng.random(lines["basket"].max() + 1)[lines["basket"].to_numpy()] < 0.5
    first, second = lines.filter(is_first), lines.filter(~pl.Series(is_first))
    least = lucrum.mine(_read(lines), top=MINED, min_length=2, max_length=3, min_support=5)[-1].utility
    methods: dict[str, Callable[[Any], Outcome]] = {
        "bundles": partial(_lucrum, partial(lucrum.bundles, top=None)),
        "mine": partial(_lucrum, partial(lucrum.mine, min_utility=least, min_length=2, max_length=3, min_support=5)),
        "mlxtend": partial(_mlxtend, DATA[name]),
    }
    on_half = methods | {
        "mine": partial(_lucrum, partial(lucrum.mine, top=TOP, min_length=2, max_length=3, min_support=5))
    }
    for method, find in methods.items():
        whole, chosen = find(lines), on_half[method](first).top
        found, held = (lucrum.score(_read(half), chosen).to_polars()["excess"].sum() for half in (first, second))
        counts = whole.count, find(shuffled).count
        yield name, method, seconds(whole.seconds), *counts, round(found), round(held), f"{held / found:.0%}"


def _lines(bench: Bench, sales: Sales) -> Any:
    """A line for each item of each basket, with baskets and items numbered."""
    import polars as pl

    path = next(bench.data.rglob(sales.file), None) or sys.exit(f"there is no {sales.file} in {bench.data}")
    frame = pl.read_parquet(path) if path.suffix == ".parquet" else pl.read_csv(path, infer_schema_length=None)
    basket, item, customer = (pl.col(name) for name in sales.columns)
    frame = frame.select(
        basket=basket.rank("dense"), item=item.rank("dense"), customer=customer, utility=pl.sql_expr(sales.utility)
    )
    merged = frame.group_by("basket", "item").agg(pl.col("customer").min(), pl.col("utility").sum().round(3))
    return merged.sort("basket", "item")


def _read(lines: Any) -> "lucrum.Transactions":
    return lucrum.read(lines, transaction="basket", item="item", utility="utility", customer="customer")


def _lucrum(verb: Callable[[Any], Any], lines: Any) -> Outcome:
    started = time.perf_counter()
    found = verb(_read(lines))
    return Outcome(time.perf_counter() - started, len(found), [row.items for row in found[:TOP]])


def _mlxtend(sales: Sales, lines: Any) -> Outcome:
    """In a process of its own, whose memory is limited."""
    limit = (resource.RLIMIT_DATA, (MLXTEND_BYTES, MLXTEND_BYTES))
    with ProcessPoolExecutor(1, get_context("spawn"), resource.setrlimit, limit) as pool:
        return pool.submit(_rules_by_lift, sales, lines["basket"].to_numpy(), lines["item"].to_numpy()).result()


def _rules_by_lift(sales: Sales, baskets: Any, items: Any) -> Outcome:
    """The itemsets of its rules. Only the frequent items get a column, or the table would not fit."""
    import pandas as pd
    from mlxtend import frequent_patterns

    started = time.perf_counter()
    rows = np.unique(baskets, return_inverse=True)[1]
    kept = np.bincount(items)[items] >= sales.min_support * (rows.max() + 1)
    names, columns = np.unique(items[kept], return_inverse=True)
    cells = np.zeros((rows.max() + 1, len(names)), bool, order="F")
    cells[rows[kept], columns] = True
    settings = {"low_memory": True} if sales.algorithm == "apriori" else {}
    frequent = getattr(frequent_patterns, sales.algorithm)(
        pd.DataFrame(cells), sales.min_support, max_len=3, **settings
    )
    rules = frequent_patterns.association_rules(frequent, metric="lift", min_threshold=MIN_LIFT)
    rules = rules.sort_values("lift", ascending=False, kind="stable")
    itemsets = list(dict.fromkeys(map(frozenset.union, rules["antecedents"], rules["consequents"])))
    top = [names[sorted(itemset)].tolist() for itemset in itemsets[:TOP]]
    return Outcome(time.perf_counter() - started, len(itemsets), top)
