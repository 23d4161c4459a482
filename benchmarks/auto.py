"""`auto` beside each forced algorithm, from 60 rows of 10,000 items to a million short rows."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import lucrum
from benchmarks.bench import Bench, seconds, table, timed, warm_up

CAP_SECONDS = 2
SHAPES = [  # transactions, their length, items
    (60, 1000, 10_000),
    (200, 500, 10_000),
    (1000, 200, 10_000),
    (10_000, 60, 4000),
    (100_000, 20, 2000),
    (1_000_000, 6, 1000),
]


def _rows() -> Iterator[list[Any]]:
    for rows, length, items in SHAPES:
        data = lucrum.generate(transactions=rows, length=length, pattern_length=length // 2, items=items, seed=1)
        bar = lucrum.mine(data, top=1000)[-1].utility
        queries = {
            "threshold": {"min_utility": bar},
            "long, closed": {"min_utility": bar // 2, "min_length": max(length // 5, 3), "closed": True},
            "top triples": {"top": 1000, "length": 3},
        }
        for name, query in queries.items():
            chosen = lucrum.mine(data, **query).algorithm
            auto, *forced = (
                timed(partial(lucrum.mine, data, algorithm=algorithm, **query), CAP_SECONDS)
                for algorithm in ("auto", "huikm", "inter-transaction", "hybrid")
            )
            ratio = f"{auto / min(filter(None, forced)):.2f}" if auto and any(forced) else ""
            times = [seconds(value, CAP_SECONDS) for value in (*forced, auto)]
            yield [f"{rows:,} of {length:,}, from {items:,}", name, *times, chosen, ratio]


def run(_bench: Bench) -> None:
    warm_up()
    table(
        ["Rows, length, items", "Query", "huikm", "inter-transaction", "hybrid", "auto", "It ran", "To the best"],
        _rows(),
    )
