"""The commands that show, convert and make data."""

from pathlib import Path
from typing import Any

import lucrum
from lucrum.cli.flags import INPUT, READING, Command, Flag
from lucrum.cli.messages import respell, say, show
from lucrum.io.files.replacing import check_destination


def _describe(source: str, **reading: Any) -> None:
    show(lucrum.read(source, **reading).describe().text(respell))


def _convert(source: str, output: str, **reading: Any) -> None:
    check_destination(output, keep=[Path(source)])
    from lucrum.display import sentences
    from lucrum.io.writers.export import export, format_ending

    format_ending(output)
    dataset = lucrum.read(source, **reading).dataset
    notes = export([dataset], output)
    say(f"wrote {sentences.population(dataset)} to {output}", *sentences.reading_notes(dataset.origin), *notes)


def _generate(output: str, **shape: Any) -> None:
    check_destination(output)
    from lucrum.api.synthetic import generate_chunks
    from lucrum.io.writers.export import export

    say(f"wrote synthetic transactions to {output}", *export(generate_chunks(**shape), output))


_OUTPUT = Flag(
    "output",
    "OUTPUT",
    "The ending of OUTPUT picks its format: .txt (SPMF), or a row for each sales\n"
    "line in .csv, .tsv, .jsonl, .parquet or .xlsx. Add .gz to compress text.",
)
_SHAPE = (
    Flag("transactions", "N", "how many transactions (default 100000)"),
    Flag("length", "N", "their average length (10)"),
    Flag("pattern_length", "N", "the average length of the patterns in them (4)"),
    Flag("items", "N", "how many different items (1000)"),
    Flag("seed", "N", "the same seed gives the same data (0)"),
)

DESCRIBE = Command("show what the data holds and how it is read", _describe, READING, [INPUT])
CONVERT = Command("save the data in another format", _convert, READING, [INPUT, _OUTPUT])
GENERATE = Command("make synthetic transactions", _generate, {"options": _SHAPE}, [_OUTPUT])
