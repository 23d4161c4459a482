"""A cluster on this machine: data past the workers' memory, a second worker, and what sharding costs."""

import pickle
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from distributed import LocalCluster

import lucrum
from benchmarks.bench import LUCRUM, QUEST, Bench, Process, flags, process, seconds, table, warm_up
from lucrum.cluster.shuffle import Shuffle, tally_shards
from lucrum.search.constraints import Constraints
from lucrum.search.huikm.root import header_order, promising_items, tally_items
from lucrum.search.problem import Problem
from lucrum.search.sharding import cut_ranks

BILLION = 10**9


def _mine(bench: Bench, path: Path, query: dict[str, Any], workers: int, memory: str | None) -> tuple[Process, bytes]:
    """The command, on so many workers or on none, and what it wrote."""
    output = bench.scratch / "itemsets.txt"
    command = [*LUCRUM, "mine", path, *flags(query), "-o", output]
    if not workers:
        return process(command), output.read_bytes()
    settings = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "local_directory": str(bench.scratch),
        "silence_logs": 40,
    }
    with LocalCluster(n_workers=workers, threads_per_worker=1, memory_limit=memory, **settings) as cluster:
        scheduler = ["--scheduler", cluster.scheduler_address]
        process([*LUCRUM, "mine", bench.file("retail"), "--top=1", *scheduler])  # the workers load their kernels
        return process([*command, *scheduler]), output.read_bytes()


def _runs(bench: Bench) -> Iterator[list[Any]]:
    sparse = bench.generated("sparse.txt", transactions=16_000_000, length=10, items=4000)
    dense = bench.generated("dense.txt", transactions=500_000, length=20, pattern_length=6, items=200)
    one_and_two = [(0, None), (1, None), (2, None)]
    for name, path, query, setups in [
        (
            "16 million T10 rows, lengths from 2",
            sparse,
            {"min_length": 2, "min_share": "0.05%"},
            [(0, None), (2, "1GB")],
        ),
        ("500,000 T20 rows, length 5", dense, {"length": 5, "min_share": "0.05%"}, [(0, None), (2, None)]),
        ("500,000 T20 rows, length 7", dense, {"length": 7, "min_share": "0.025%"}, one_and_two),
    ]:
        expected = None
        for workers, memory in setups:
            done, answer = _mine(bench, path, query, workers, memory)
            expected = expected or answer
            where = f"{workers} of {memory}" if memory else workers or "none"
            yield [
                name,
                where,
                seconds(done.seconds),
                f"{done.megabytes:,.0f}",
                "same" if answer == expected else "DIFFERS",
            ]


def _shuffles(bench: Bench) -> Iterator[list[Any]]:
    """What the partitions would send, as a multiple of the rows' own bytes."""
    for name, data, share in [
        ("T40.I30.D100K at 0.58%", lucrum.generate(transactions=100_000, **QUEST), 0.0058),
        ("connect at 28%", lucrum.read(bench.file("connect")), 0.28),
    ]:
        dataset = data.dataset
        problem = Problem(dataset.rows, len(dataset.catalog), np.empty(0, np.int64))
        constraints = Constraints(threshold=int(share * dataset.gains), min_length=6)
        tallies, whole = tally_items(problem, 1, constraints), sum(array.nbytes for array in dataset.rows)
        order = header_order(tallies, constraints, problem.required, problem.row_count)
        for count in (8, 64, 512):
            sharding = cut_ranks(order, tallies[1], problem.row_count, False, count, BILLION)
            by_shard = tally_shards(problem, 1, sharding, constraints)
            kept = np.array([promising_items(own, constraints, problem.required) for own in by_shard])
            shards = list(range(len(sharding.cells)))
            sizes = []
            for pruned, merge in [(None, False), (None, True), (kept, True)]:
                sent = Shuffle(sharding, shards, pruned, constraints.min_length, merge, 1, problem).send(problem, 0)
                sizes.append(sum(len(pickle.dumps(prefixes)) for _, prefixes in sent) / whole)
            yield [name, len(shards), *(f"{size:.2g}" for size in sizes)]


def run(bench: Bench) -> None:
    warm_up()
    table(["Data", "Shards", "All prefixes", "Equal ones merged", "And pruned"], _shuffles(bench))
    table(["Data", "Workers", "Time", "Peak MB of the command", "Answer"], _runs(bench))
