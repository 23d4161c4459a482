"""Each reader and writer, at a usual size and at ten times that."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import polars as pl

import lucrum
from benchmarks.bench import Bench, seconds, table, timed, warm_up

SIZES = (100_000, 1_000_000)
EXCEL_SIZES = (10_000, 100_000)


def _reading(bench: Bench) -> Iterator[list[Any]]:
    data = {size: lucrum.generate(transactions=size, length=10) for size in (1000, 10_000, *SIZES)}
    for ending in ("txt", "txt.gz", "csv", "jsonl", "parquet", "xlsx"):
        sizes, times = (1000, 10_000) if ending == "xlsx" else SIZES, []
        for size in sizes:
            data[size].write(path := bench.scratch / f"lines{size}.{ending}")
            times.append(timed(partial(lucrum.read, path), runs=2))
        yield [f"read .{ending}", f"{sizes[0]:,} transactions of 10", *map(seconds, times)]
    frames = [pl.read_parquet(bench.scratch / f"lines{size}.parquet") for size in SIZES]
    for name, tables in {"Polars": frames, "pandas": [frame.to_pandas() for frame in frames]}.items():
        times = [timed(partial(lucrum.read, frame), runs=2) for frame in tables]
        yield [f"read {name}", f"{SIZES[0]:,} transactions of 10", *map(seconds, times)]


def _writing(bench: Bench) -> Iterator[list[Any]]:
    data = lucrum.read(bench.file("chess"))
    found = {size: lucrum.mine(data, top=size) for size in {*SIZES, *EXCEL_SIZES}}
    for name in ("spmf", "table", "csv", "jsonl", "parquet", "html", "xlsx"):
        sizes = EXCEL_SIZES if name == "xlsx" else SIZES
        times = [timed(partial(found[size].write, bench.scratch / "itemsets", name), runs=2) for size in sizes]
        yield [f"write {name}", f"{sizes[0]:,} itemsets", *map(seconds, times)]
    for name in ("to_polars", "to_pandas"):
        yield [name, f"{SIZES[0]:,} itemsets", *(seconds(timed(getattr(found[size], name), runs=2)) for size in SIZES)]


def run(bench: Bench) -> None:
    warm_up()
    table(["Step", "Size", "Time", "At ten times the size"], [*_reading(bench), *_writing(bench)])
