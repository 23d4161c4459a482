"""Writing transactions to a file, chunk by chunk, in the format that its ending names."""

import os
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import numpy as np

from lucrum.core.dataset import Dataset
from lucrum.core.extras import require_extra
from lucrum.errors import OutputError
from lucrum.io.files.replacing import replacing
from lucrum.io.spmf.convert import write_spmf
from lucrum.io.writers import sales_lines

_SPMF_ENDINGS = (".txt", ".spmf", ".dat", "")
_LINE_WRITERS = {
    ".csv": sales_lines.write_csv,
    ".tsv": sales_lines.write_tsv,
    ".jsonl": sales_lines.write_jsonl,
    ".ndjson": sales_lines.write_jsonl,
    ".parquet": sales_lines.write_parquet,
    ".xlsx": sales_lines.write_xlsx,
}


def export(datasets: Iterable[Dataset], path: str | os.PathLike[str]) -> list[str]:
    """Write chunks that share their catalog and decimals, and give the notes that the user should see."""
    ending = format_ending(path)
    later = iter(datasets)
    first, empty, notes = next(later), 0, list[str]()

    def chunks() -> Iterator[Dataset]:
        nonlocal empty
        for chunk in chain([first], later):
            empty += int((np.diff(chunk.rows.offsets) == 0).sum())
            yield chunk

    with replacing(path, keep=first.origin.files) as stream:
        if ending in _SPMF_ENDINGS:
            notes = write_spmf(first, chunks(), stream)
        else:
            _LINE_WRITERS[ending](first, chunks(), stream)
    return [*notes, f"transactions with no items are left out: {empty:,}"] if empty else notes


def format_ending(path: str | os.PathLike[str]) -> str:
    """The ending that names the format, if that can be written."""
    name = os.fspath(path).lower()
    ending = Path(name.removesuffix(".gz")).suffix
    if name.endswith((".parquet.gz", ".xlsx.gz")):
        raise OutputError(f"cannot write {path}: a {ending} file is packed already; drop the .gz")
    if ending not in (*_SPMF_ENDINGS, *_LINE_WRITERS):
        endings = ".txt (SPMF), .csv, .tsv, .jsonl, .parquet or .xlsx"
        raise OutputError(f"cannot tell a format from the ending of {path}; end it in {endings}")
    if ending == ".xlsx":
        require_extra("excel", "writing xlsx")
    return ending
