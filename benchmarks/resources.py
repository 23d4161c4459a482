"""Threads, memory and start-up."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import lucrum
from benchmarks.bench import LUCRUM, QUEST, Bench, flags, process, seconds, table, timed, warm_up
from lucrum.search.huikm.tree_search import TreeSearch

EXAMPLES = Path(__file__).parent.parent / "examples"
FIRST_RUN = [*LUCRUM, "bundles", EXAMPLES / "shop.csv"]
TINY_RUN = [*LUCRUM, "mine", EXAMPLES / "bakery.txt", "--format", "spmf"]


def _heaviest_step(search: Callable[[], Any]) -> float:
    """The share of the longest stretch of a search during which none of its work can be given to another thread."""
    steps, advance = [], TreeSearch.advance

    def timed_advance(*arguments: Any) -> None:
        started = time.perf_counter()
        advance(*arguments)
        steps.append(time.perf_counter() - started)

    with patch.object(TreeSearch, "advance", timed_advance):
        search()
    return max(steps) / sum(steps)


def _threads(bench: Bench) -> Iterator[list[Any]]:
    quest = lucrum.generate(transactions=400_000, **QUEST)
    searches = {
        "chess, count at 196972": partial(lucrum.count, lucrum.read(bench.file("chess")), min_utility=196_972),
        "pumsb, length 8 at 4400000": partial(
            lucrum.mine, lucrum.read(bench.file("pumsb")), length=8, min_utility=4_400_000
        ),
        "online, top 1000 of length 16": partial(lucrum.mine, lucrum.read(bench.file("online")), length=16, top=1000),
        "400,000 T40 rows, top 1000 triples": partial(lucrum.mine, quest, length=3, top=1000),
    }
    for name, search in searches.items():
        one, two = (timed(partial(search, threads=threads)) for threads in (1, 2))
        yield [name, seconds(one), seconds(two), f"{one / two:.2f}", f"{_heaviest_step(search):.2%}"]


def _memory(bench: Bench) -> Iterator[list[Any]]:
    imports = process(TINY_RUN).megabytes
    for name, query in [
        ("pumsb", {"min_utility": 3_500_000, "length": 6}),
        ("journey", {"min_utility": 5000, "length": 2}),
        ("quest", {"min_utility": 4_000_000, "min_length": 6}),
        ("chess", {"min_utility": 367_187}),
        ("mushroom", {"min_utility": 44_806}),
    ]:
        answer = lucrum.mine(bench.file(name), **query).answer
        lines, kept = len(answer.dataset.rows.items), sum(array.nbytes for array in answer.table.itemsets()) / 2**20
        peak = process([*LUCRUM, "mine", bench.file(name), *flags(query), "-o", bench.scratch / "out.txt"]).megabytes
        yield [name, lines, f"{kept:.0f}", f"{peak - imports:.0f}", f"{50 * lines / 2**20 + 2.5 * kept + 100:.0f}"]


def _start_up(bench: Bench) -> Iterator[list[Any]]:
    small_job = [*LUCRUM, "mine", bench.file("spmf/foodmart"), "--min-utility=10000", "-o", bench.scratch / "out.txt"]
    commands = {
        "`lucrum --help`": [*LUCRUM, "--help"],
        "`import numpy`": [sys.executable, "-c", "import numpy"],
        "a small job, SPMF text in and out": small_job,
        "`import numpy, polars`": [sys.executable, "-c", "import numpy, polars"],
        "`lucrum bundles examples/shop.csv`": FIRST_RUN,
    }
    for name, command in commands.items():
        best = min(process(command) for _ in range(7))
        yield [name, seconds(best.seconds), round(best.megabytes)]
    uncached = os.environ | {"NUMBA_CACHE_DIR": str(bench.scratch / "cache")}
    yield ["the same, compiling in a new clone", seconds(process(FIRST_RUN, env=uncached).seconds), ""]


def run(bench: Bench) -> None:
    warm_up()
    table(["Search", "One thread", "Two", "Gain", "Heaviest task"], _threads(bench))
    table(["Data", "Item occurrences", "Result, MB", "Peak beyond a tiny run, MB", "Allowed, MB"], _memory(bench))
    table(["Process", "Time", "Peak MB"], _start_up(bench))
