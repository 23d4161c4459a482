"""The second paper's T40.I30.D8000K on one machine, as whole commands. Needs 10 GB of memory and 4 GB of disk."""

from collections.abc import Iterator
from typing import Any

from benchmarks.bench import LUCRUM, QUEST, Bench, flags, process, seconds, table

SIZES = (800_000, 8_000_000)
QUERIES = [{"min_length": 6, "min_share": "0.58%"}, {"length": 3, "top": 1000}]


def _rows(bench: Bench) -> Iterator[list[Any]]:
    output = bench.scratch / "itemsets.txt"
    for ending in ("txt", "parquet"):
        paths = [bench.generated(f"{size}.{ending}", transactions=size, **QUEST) for size in SIZES]
        for query in QUERIES:
            commands = [[*LUCRUM, "mine", path, *flags(query), "-o", output] for path in paths]
            _, small, large = map(process, [commands[0], *commands])  # the first may have to compile
            growth = large.seconds / SIZES[1] / (small.seconds / SIZES[0])
            measured = [
                seconds(small.seconds),
                seconds(large.seconds),
                f"{growth:.2f}",
                f"{large.megabytes / 1024:.1f}",
            ]
            yield [f".{ending}", f"`{' '.join(flags(query))}`", len(output.read_text().splitlines()), *measured]
        for path in paths:
            path.unlink()


def run(bench: Bench) -> None:
    table(["File", "Query", "Itemsets", "800,000 rows", "8,000,000", "Growth a row", "Peak GiB"], _rows(bench))
