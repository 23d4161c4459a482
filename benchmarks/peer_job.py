"""One Python miner's job, in a process of its own: read, mine, write SPMF text. Prints its time as SPMF does."""

import json
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

Query = dict[str, Any]


def _write(itemsets: Iterable[tuple[str, float]], output: Path) -> None:
    with output.open("w") as stream:
        stream.writelines(f"{items} #UTIL: {int(utility)}\n" for items, utility in itemsets)


def with_lucrum() -> Callable[[Path, Path, Query], None]:
    import lucrum

    def job(source: Path, output: Path, query: Query) -> None:
        data = lucrum.read(source, taxonomy=query.pop("taxonomy", None))
        getattr(lucrum, query.pop("verb"))(data, **query).write(output)

    return job


def with_pami() -> Callable[[Path, Path, Query], None]:
    from PAMI.highUtilityPattern.basic.EFIM import EFIM

    def job(source: Path, output: Path, query: Query) -> None:
        miner = EFIM(str(source), query["min_utility"], sep=" ")
        miner.mine()
        _write(miner.getPatterns().items(), output)

    return job


def with_rusket() -> Callable[[Path, Path, Query], None]:
    import rusket

    def job(source: Path, output: Path, query: Query) -> None:
        lines = [line.split(":") for line in source.read_text().splitlines()]
        items, utilities = ([[int(cell) for cell in line[field].split()] for line in lines] for field in (0, 2))
        length = query.get("length")
        frame = rusket.HUPM(items, utilities, query["min_utility"], length).mine()
        found = zip(frame["itemset"], frame["utility"], strict=True)
        _write(((" ".join(map(str, ids)), utility) for ids, utility in found if length in (None, len(ids))), output)

    return job


if __name__ == "__main__":
    name, source, output, query = sys.argv[1:]
    run = {"lucrum": with_lucrum, "PAMI": with_pami, "rusket": with_rusket}[name]()
    if name == "lucrum":  # the first job of a process loads the kernels, which the whole-process time includes
        run(Path(source), Path(output), json.loads(query))
        Path(output).unlink()
    started = time.perf_counter()
    run(Path(source), Path(output), json.loads(query))
    print(f"Total time ~ {1000 * (time.perf_counter() - started):.1f} ms")
