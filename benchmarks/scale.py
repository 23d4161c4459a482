"""The second paper's T40.I30.D8000K on one machine, as whole commands. Needs 10 GB of memory and 4 GB of disk."""

import resource
from collections.abc import Iterator
from typing import Any

from benchmarks.bench import LUCRUM, QUEST, Bench, flags, process, seconds, table

CAP_BYTES = 3 * 2**30
QUERIES = [{"min_length": 6, "min_share": "0.58%"}, {"length": 3, "top": 1000}]


def _cap() -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (CAP_BYTES, CAP_BYTES))


def _rows(bench: Bench) -> Iterator[list[Any]]:
    output = bench.scratch / "itemsets.txt"
    for ending, queries in (("txt", QUERIES), ("parquet", QUERIES[:1])):
        path = bench.generated(f"quest.{ending}", transactions=8_000_000, **QUEST)
        for query in queries:
            command = [*LUCRUM, "mine", path, *flags(query), "-o", output]
            free, answer = process(command), output.read_bytes()
            capped = process(command, preexec_fn=_cap)
            figures = [text for run in (free, capped) for text in (seconds(run.seconds), f"{run.megabytes / 1024:.1f}")]
            same = "same" if output.read_bytes() == answer else "DIFFERS"
            yield [f".{ending}", f"`{' '.join(flags(query))}`", answer.count(b"\n"), *figures, same]
        path.unlink()


def run(bench: Bench) -> None:
    table(["File", "Query", "Itemsets", "Time", "Peak GiB", "Capped at 3 GiB", "Peak GiB", "Answer"], _rows(bench))
