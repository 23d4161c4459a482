"""lucrum beside SPMF, PAMI and rusket, on the same files and questions."""

import json
import re
import shutil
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
    ("retail", {"min_utility": 500, "length": 2}, ["FHM+"]),
    ("chess", {"min_utility": 367_187}, ["EFIM"]),
    ("retail", {"min_utility": 2880}, ["D2HUP", "ULB-Miner"]),
    ("spmf/foodmart", {"min_utility": 10_000}, ANY_LENGTH),
    ("chess", {"top": 10_000}, ["THUI"]),
    ("chess", {"min_utility": 500_000, "min_bond": 0.7}, ["FCHM_bond"]),
    ("chess", {"min_utility": 450_000, "min_all_confidence": 0.7}, ["FCHM_allconfidence"]),
    ("mushroom", {"min_utility": 50_000, "average": True}, ["EHAUPM"]),
    ("liquor", {"min_utility": 200_000, "taxonomy": "liquor_parents.txt"}, ["FEACP"]),
    ("synthetic", {"min_utility": 1700}, ["USpan"]),
]


def _job(miner: str, source: Path, output: Path, query: dict[str, Any], cap: float) -> Process:
    output.unlink(missing_ok=True)
    if miner in ("lucrum", "PAMI", "rusket"):
        command = [sys.executable, Path(__file__).with_name("peer_job.py"), miner, source, output, json.dumps(query)]
    else:
        jar = Path(find_spec("spmf").origin).parent / "binaries" / "spmf.jar"
        values = [value for value in query.values() if value is not True]  # the cases have SPMF's order
        longest = {"FHM+": [query.get("length")], "USpan": [1000]}.get(miner, [])
        command = ["java", "-jar", jar, "run", miner, source, output, *values, *longest]
    return process(command, cap, check=miner == "lucrum", cwd=source.parent)


def _job_seconds(done: Process) -> float:
    """As the miner itself reports it, without starting Java or Python."""
    number, unit = re.search(r"Total time\s*[~:]+\s*([\d.]+)\s*(ms|s)", done.output).groups()
    return float(number) / (1000 if unit == "ms" else 1)


def _answer(output: Path) -> tuple[int, float]:
    """How many itemsets there are, and the sum of their utilities. EHAUPM's lines have only an average, and no end."""
    text = output.read_text()
    if "#AUTIL:" in text:
        return text.count("#AUTIL:"), 0
    utilities = [float(utility) for utility in re.findall(r"#UTIL: *([-\d.E]+)", text)]
    return len(utilities), sum(utilities)


def _rows(bench: Bench) -> Iterator[list[Any]]:
    output = bench.scratch / "itemsets.txt"
    for name, query, peers in CASES:
        source, verb = bench.file(name), "sequences" if "USpan" in peers else "mine"
        if "taxonomy" in query:
            shutil.copy(next(bench.data.rglob(query["taxonomy"])), bench.scratch)
        ours = _job_seconds(_job("lucrum", source, output, {"verb": verb, **query}, 3600))
        command = [*LUCRUM, verb, source, *flags(query), "-o", output]
        whole = sorted(process(command, cwd=bench.scratch) for _ in range(3))[1]
        expected, case = _answer(output), f"{source.stem}, `{' '.join(flags(query))}`"
        yield [case, "**lucrum**", seconds(whole.seconds), "", seconds(ours), "", round(whole.megabytes), expected[0]]
        for peer in peers:
            done = _job(peer, source, output, query, bench.cap)
            if done.seconds is None or done.failed:
                yield ["", peer, seconds(None, bench.cap) if done.seconds is None else "failed", "", "", "", "", ""]
                continue
            job, answer = _job_seconds(done), _answer(output)
            verdict = "agrees" if answer == expected else "other sums" if answer[0] == expected[0] else answer[0]
            times = [seconds(done.seconds), f"{done.seconds / whole.seconds:,.1f}", seconds(job), round(job / ours)]
            yield ["", peer, *times, round(done.megabytes), verdict]


def run(bench: Bench) -> None:
    table(["Case", "Miner", "Process", "Times lucrum's", "Job", "Times lucrum's", "Peak MB", "Results"], _rows(bench))
