"""Reading SPMF's `items:total:utilities` lines and FIMI's baskets."""

import gzip
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path
from typing import Literal

import numpy as np
import polars as pl

from lucrum.arrays import Rows, code_type, offsets_of
from lucrum.dataset import Catalog, Dataset, Origin


def read_spmf(
    sources: Sequence[Path | bytes], *, layout: Literal["spmf", "baskets"], encoding: str | None = None
) -> Dataset:
    """Read files, or the bytes of standard input, with integer ids as one data set."""
    rows: list[Counter[int]] = []
    names, decimals = {}, 0
    for source in sources:
        data = source if isinstance(source, bytes) else source.read_bytes()
        for line in (
            (gzip.decompress(data) if data[:2] == b"\x1f\x8b" else data).decode(encoding or "utf-8").splitlines()
        ):
            if line.startswith("@ITEM="):
                names[int(line.split("=")[1])] = line.split("=", 2)[2]
            elif line.strip() and line[0] not in "#%@":
                fields = [field.split() for field in line.split(":")]
                rows.append(Counter())
                for item, text in zip(fields[0], fields[2] if layout == "spmf" else "1" * len(fields[0]), strict=True):
                    decimals = max(decimals, len(text.partition(".")[2]))
                    rows[-1][int(item)] += Decimal(text) if "." in text else int(text)  # type: ignore[assignment]
    ids, codes = np.unique([item for row in rows for item in row], return_inverse=True)
    values = np.array([int(value * 10**decimals) for row in rows for value in row.values()], np.int64)
    narrow = values.astype(np.int32) if abs(values).max() < 2**31 else values
    labels = pl.Series([names.get(item, str(item)) for item in ids.tolist()]) if names else None
    files = tuple(source for source in sources if isinstance(source, Path))
    return Dataset(
        Rows(offsets_of(np.array([len(row) for row in rows])), codes.astype(code_type(len(ids))), narrow),
        Catalog(pl.Series(ids), labels),
        decimals,
        int(values[values > 0].sum()),
        -int(values[values < 0].sum()),
        Origin(files[0].name if files else "standard input", files),
    )
