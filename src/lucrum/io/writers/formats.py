"""The formats that results and sales lines are written in."""

from collections.abc import Iterable
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

from lucrum.core.extras import require_extra
from lucrum.core.text import listed
from lucrum.errors import Option, OutputError, Part

if TYPE_CHECKING:
    from lucrum.core.flat_table import FlatTable


class Format(NamedTuple):
    """A format, and where its `write(tables, stream)` is. Without one it is only for results."""

    endings: tuple[str, ...]
    writer: str | None = None
    extra: str | None = None
    for_terminals: bool = True


FORMATS = {
    "table": Format(()),
    "spmf": Format((".txt", ".spmf", ".dat"), "lucrum.io.spmf.output:write_patterns"),
    "csv": Format((".csv",), "lucrum.io.writers.records:write_csv"),
    "tsv": Format((".tsv",), "lucrum.io.writers.records:write_tsv"),
    "jsonl": Format((".jsonl", ".ndjson"), "lucrum.io.writers.records:write_jsonl"),
    "parquet": Format((".parquet",), "lucrum.io.writers.records:write_parquet", for_terminals=False),
    "xlsx": Format((".xlsx",), "lucrum.io.writers.xlsx:write_tables", "excel", for_terminals=False),
    "html": Format((".html", ".htm"), for_terminals=False),
}


def choose_format(destination: object, name: str | None, *advice: Part, among: Iterable[str] = FORMATS) -> str:
    """The format that is named, or else the one of the file's ending. With no ending it is the first `among`."""
    names = list(among)
    if name is None:
        ending = Path(str(destination).lower().removesuffix(".gz")).suffix
        name = next((each for each in names if not ending or ending in FORMATS[each].endings), None)
    if name is None:
        endings = listed([ending for each in names for ending in FORMATS[each].endings[:1]], "or")
        raise OutputError(f"cannot tell a format from the ending of {destination}; end it in {endings}", *advice)
    if name not in names:
        raise OutputError(f"there is no format {name!r}; ", Option("format"), f" is one of {listed(names, 'or')}")
    if extra := FORMATS[name].extra:
        require_extra(extra, f"writing {name}")
    return name


def write_tables(name: str, tables: Iterable["FlatTable"], stream: BinaryIO) -> None:
    """Write one or more tables as one. They have the same columns, catalog and decimals, and may be of any size."""
    resolve_name(str(FORMATS[name].writer))(tables, stream)
