"""Run the benchmarks, print their tables as Markdown, and draw their plots."""

import argparse
import tempfile
from importlib import import_module
from pathlib import Path

from benchmarks.bench import Bench

SECTIONS = [
    "peers",
    "bundles",
    "ordinary_queries",
    "first_paper",
    "second_paper",
    "auto",
    "resources",
    "formats",
    "scale",
    "cluster",
]

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("data", type=Path, help="a folder with chess.txt, retail.txt and so on, perhaps gzipped")
parser.add_argument("--only", nargs="+", choices=SECTIONS, default=SECTIONS, metavar="SECTION", help=str(SECTIONS))
parser.add_argument("--cap", type=float, default=30, help="seconds after which a peer is stopped")
parser.add_argument("--plots", type=Path, default=Path("docs/figures"), help="where the plots go")

if __name__ == "__main__":
    arguments = parser.parse_args()
    for section in arguments.only:
        with tempfile.TemporaryDirectory(prefix="lucrum-benchmarks-") as scratch:
            print(f"## {section}\n", flush=True)
            bench = Bench(arguments.data, Path(scratch), arguments.plots, arguments.cap)
            import_module(f"benchmarks.{section}").run(bench)
