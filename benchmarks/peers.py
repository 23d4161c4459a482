"""lucrum beside SPMF, PAMI and rusket, on the same files and questions."""

import json
import re
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from benchmarks.bench import LUCRUM, Bench, Process, flags, process, seconds, table

ANY_LENGTH = ["EFIM", "D2HUP", "ULB-Miner", "PAMI", "rusket"]
CASES = [
    ("chess", {"min_utility": 150_000, "length": 4}, ["FHM+", "rusket"]),
    ("mushroom", {"min_utility": 60_000, "length": 4}, ["FHM+", "rusket"]),
    ("retail", {"min_utility": 500, "length": 2}, ["FHM+", "rusket"]),
    ("online", {"min_utility": 3_000_000, "length": 3}, ["FHM+"]),
    ("chess", {"min_utility": 367_187}, ANY_LENGTH),
    ("retail", {"min_utility": 2880}, ANY_LENGTH),
    ("foodmart", {"min_utility": 10_000}, ANY_LENGTH),
    ("chess", {"top": 10_000}, ["THUI"]),
]


def _job(miner: str, source: Path, output: Path, query: dict[str, int], cap: float) -> Process:
    output.unlink(missing_ok=True)
    if miner in ("lucrum", "PAMI", "rusket"):
        command = [sys.executable, Path(__file__).with_name("peer_job.py"), miner, source, output, json.dumps(query)]
    else:
        jar = Path(find_spec("spmf").origin).parent / "binaries" / "spmf.jar"
        lengths = [query["length"]] * 2 if "length" in query else []
        command = [
            "java",
            "-jar",
            jar,
            "run",
            miner,
            source,
            output,
            query.get("top") or query["min_utility"],
            *lengths,
        ]
    return process(command, cap, check=miner == "lucrum")


def _job_seconds(done: Process) -> float:
    """As the miner itself reports it, without starting Java or Python."""
    number, unit = re.search(r"Total time\s*[~:]+\s*([\d.]+)\s*(ms|s)", done.output).groups()
    return float(number) / (1000 if unit == "ms" else 1)


def _answer(output: Path) -> tuple[int, int]:
    """How many itemsets there are, and the sum of their utilities."""
    utilities = [int(utility) for utility in re.findall(r"#UTIL: *(-?\d+)", output.read_text())]
    return len(utilities), sum(utilities)


def _rows(bench: Bench) -> Iterator[list[Any]]:
    output = bench.scratch / "itemsets.txt"
    for name, query, peers in CASES:
        source = bench.file(name)
        ours = _job_seconds(_job("lucrum", source, output, query, 3600))
        whole = process([*LUCRUM, "mine", source, *flags(query), "-o", output])
        expected, case = _answer(output), f"{name}, " + ", ".join(f"{key}={value}" for key, value in query.items())
        yield [case, "**lucrum**", seconds(ours), "", seconds(whole.seconds), f"{whole.megabytes:,.0f}", expected[0]]
        for peer in peers:
            done = _job(peer, source, output, query, bench.cap)
            if done.seconds is None or done.failed:
                outcome = seconds(None, bench.cap) if done.seconds is None else "failed"
                yield ["", peer, outcome, "", outcome, "", ""]
                continue
            job, answer = _job_seconds(done), _answer(output)
            verdict = "agrees" if answer == expected else f"DIFFERS: {answer[0]:,}"
            yield [
                "",
                peer,
                seconds(job),
                f"{job / ours:,.0f}",
                seconds(done.seconds),
                f"{done.megabytes:,.0f}",
                verdict,
            ]


def run(bench: Bench) -> None:
    table(["Case", "Miner", "Job", "Times lucrum's", "Process", "Peak MB", "Itemsets"], _rows(bench))
