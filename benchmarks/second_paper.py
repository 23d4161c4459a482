"""Figures 1 to 6 of "Mining Long High Utility Itemsets in Transaction Databases"."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import lucrum
from benchmarks.bench import QUEST, Bench, seconds, table, timed, warm_up

ROWS, MIN_LENGTH = 100_000, 6
TRANSACTIONS = (50_000, 100_000, 250_000, 500_000, 1_000_000)
ITEMS = (500, 1000, 2000, 4000, 8000, 16_000)
SERVED_SECONDS = 2


def _quest(rows: int = ROWS, **changes: int) -> lucrum.Transactions:
    return lucrum.generate(transactions=rows, **QUEST | changes)


def _share(data: lucrum.Transactions, itemsets: int = 5000, min_length: int = MIN_LENGTH) -> float:
    """The threshold that gives so many itemsets."""
    return lucrum.mine(data, top=itemsets, min_length=min_length)[-1].share


def _by_rows(data: lucrum.Transactions, cap: float = 3600, **options: Any) -> float | None:
    options = {"algorithm": "inter-transaction", "min_length": MIN_LENGTH} | options
    return timed(partial(lucrum.mine, data, **options), cap, runs=1)


def _curve(
    panel: Any, name: str, along: str, points: Sequence[Any], values: Sequence[Any], unit: str = "seconds"
) -> None:
    panel.plot(points, values, "o-", label=name)
    panel.set(xlabel=along, ylabel=unit)
    show = seconds if unit == "seconds" else str
    table([along, *(f"{point:,}" for point in points)], [[name, *map(show, values)]])


def _against_transactions(panel: Any) -> None:
    data = _quest()
    share, support = _share(data), 0.05
    while lucrum.count(data, min_length=MIN_LENGTH, min_support=int(support * ROWS), top=1000) < 1000:
        support *= 0.98
    by_utility, by_support = [], []
    for rows in TRANSACTIONS:
        data = _quest(rows)
        by_utility.append(_by_rows(data, min_share=share))
        by_support.append(_by_rows(data, min_support=int(support * rows)))
    _curve(panel, f"share {share:.2%}", "transactions", TRANSACTIONS, by_utility)
    _curve(panel, f"support {support:.2%}", "transactions", TRANSACTIONS, by_support)


def _against_items(time_panel: Any, length_panel: Any) -> None:
    times, shortest = [], []
    for items in ITEMS:
        share = _share(data := _quest(items=items))
        times.append(_by_rows(data, min_share=share))
        length = 20
        while length > 1 and _by_rows(data, SERVED_SECONDS, min_share=share, min_length=length - 1):
            length -= 1
        shortest.append(length)
    _curve(time_panel, "inter-transaction", "items", ITEMS, times)
    _curve(length_panel, f"served in {SERVED_SECONDS} s", "items", ITEMS, shortest, "shortest min_length")
    for panel in (time_panel, length_panel):
        panel.set_xscale("log")


def _against_partition_size(panel: Any) -> None:
    share = _share(data := _quest())
    sizes = [round(factor / share) for factor in (0.5, 1, 2, 5, 10, 20, 50, 100)]
    times = [_by_rows(data, min_share=share, partition_size=size) for size in sizes]
    _curve(panel, f"share {share:.2%}", "rows in a partition", sizes, times)
    panel.axvspan(5 / share, 10 / share, alpha=0.15, label="the paper's range")
    panel.set_xscale("log")


def _hybrid(panel: Any, length: int, pattern_length: int, split_length: int) -> None:
    data, sizes = _quest(length=length, pattern_length=pattern_length), (100, 1000, 10_000, 100_000)
    shares = [_share(data, itemsets, min_length=1) for itemsets in sizes]
    for method in ({"algorithm": "huikm"}, {"algorithm": "hybrid", "split_length": split_length}):
        times = [timed(partial(lucrum.mine, data, min_share=share, **method), runs=1) for share in shares]
        _curve(panel, method["algorithm"], f"itemsets, T{length}.I{pattern_length}", sizes, times)
    panel.set(xscale="log", ylim=(0, None))


def _huge_rows(bench: Bench) -> None:
    """Online Retail by customer has a few rows of over a thousand items among thousands of a few dozen."""
    path = next(bench.data.rglob("online_retail.csv*"))
    data = lucrum.read(path, transaction="CustomerID", where="CustomerID IS NOT NULL")
    algorithms, rows = ("huikm", "inter-transaction", "hybrid", "auto"), []
    for top in (5, 100, 1000):
        work = partial(lucrum.mine, data, closed=True, top=top)
        times = [timed(partial(work, algorithm=algorithm), bench.cap, runs=1) for algorithm in algorithms]
        rows.append([f"top {top:,} closed", *(seconds(time, bench.cap) for time in times)])
    table(["Query", *algorithms], rows)


def run(bench: Bench) -> None:
    warm_up()
    _huge_rows(bench)
    panels = bench.panels(2, 3)
    _against_transactions(panels[0])
    _against_items(panels[1], panels[2])
    _against_partition_size(panels[3])
    _hybrid(panels[4], 20, 6, split_length=3)
    _hybrid(panels[5], 40, 30, split_length=5)
    bench.save(panels, "inter-transaction")
