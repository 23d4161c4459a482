"""Choosing a format for a result, and writing it. A format's libraries are loaded only when it is written."""

import os
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from lucrum.core.extras import require_extra
from lucrum.core.text import listed
from lucrum.errors import OutputError
from lucrum.io.files.replacing import Destination, check_destination, replacing

if TYPE_CHECKING:
    from lucrum.core.result import Result


class Format(NamedTuple):
    """An output format, and where its `write(result, stream)` is."""

    module: str
    function: str
    endings: tuple[str, ...]
    extra: str | None = None
    for_terminals: bool = True


FORMATS = {
    "table": Format("display.terminal", "write_table", ("",)),
    "spmf": Format("io.spmf.output", "write_itemsets", (".txt", ".spmf")),
    "csv": Format("io.writers.records", "write_csv", (".csv",)),
    "jsonl": Format("io.writers.records", "write_jsonl", (".jsonl", ".ndjson")),
    "parquet": Format("io.writers.records", "write_parquet", (".parquet",), for_terminals=False),
    "xlsx": Format("display.workbook", "write_xlsx", (".xlsx",), "excel", for_terminals=False),
    "html": Format("display.report.page", "write_report", (".html", ".htm"), "report", for_terminals=False),
}


def check_output(destination: Destination, name: str | None, keep: Iterable[Path] = ()) -> Format:
    """The format that `name` or the file's ending asks for. Refuses all that can be known before there is a result."""
    check_destination(destination, keep)
    name = _by_ending(destination) if name is None else name
    if name not in FORMATS:
        raise OutputError(f"there is no format {name!r}; `format` is one of {listed(list(FORMATS), 'or')}")
    chosen = FORMATS[name]
    if chosen.extra:
        require_extra(chosen.extra, f"writing {name}")
    if isinstance(destination, int) and os.isatty(destination) and not chosen.for_terminals:
        raise OutputError(f"{name} cannot be shown in a terminal; name a file with `output`")
    return chosen


def write_result(result: "Result", destination: Destination, name: str | None = None) -> None:
    """Write a result. A file is replaced only once the new one is complete."""
    chosen = check_output(destination, name)
    write = getattr(import_module(f"lucrum.{chosen.module}"), chosen.function)
    with replacing(destination, keep=result.dataset.origin.files) as stream:
        write(result, stream)


def _by_ending(destination: Destination) -> str:
    ending = Path(str(destination).lower().removesuffix(".gz")).suffix
    for name, candidate in FORMATS.items():
        if ending in candidate.endings:
            return name
    endings = listed([candidate.endings[0] for candidate in FORMATS.values() if candidate.endings[0]], "or")
    raise OutputError(f"cannot tell a format from the ending of {destination}; end it in {endings}, or set `format`")
