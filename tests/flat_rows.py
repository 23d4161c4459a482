"""Between a data set's flat arrays and rows as {id: utility}."""

from itertools import pairwise

import numpy as np
import polars as pl

from lucrum.core.arrays import Rows, code_type, offsets_of
from lucrum.core.catalog import Catalog
from lucrum.core.dataset import Dataset, amount


def rows_of(dataset):
    """The rows as {id: utility}, after checking what every data set promises."""
    offsets, items, utilities = dataset.rows
    ids, units = dataset.catalog.ids.to_list(), utilities.tolist()
    assert ids == sorted(set(ids))
    assert (dataset.gains, dataset.losses) == (sum(u for u in units if u > 0), -sum(u for u in units if u < 0))
    assert items.dtype == (np.uint16 if len(ids) <= 2**16 else np.uint32)
    assert utilities.dtype == (np.int32 if max(map(abs, units), default=0) < 2**31 else np.int64)
    assert all(array.flags.writeable and array.flags.c_contiguous for array in dataset.rows)
    pairs = [(ids[code], amount(value, dataset.decimals)) for code, value in zip(items, units, strict=True)]
    rows = [dict(pairs[start:end]) for start, end in pairwise(offsets)]
    assert sum(map(len, rows)) == len(pairs)
    return rows


def dataset_of(rows, decimals=0, labels=None):
    ids = sorted({item for row in rows for item in row})
    units = [value for row in rows for value in row.values()]
    items = np.array([ids.index(item) for row in rows for item in row], code_type(len(ids)))
    utilities = np.array(units, np.int32 if max(map(abs, units)) < 2**31 else np.int64)
    catalog = Catalog(pl.Series(ids), labels and pl.Series([labels.get(item, str(item)) for item in ids]))
    gains, losses = sum(u for u in units if u > 0), -sum(u for u in units if u < 0)
    return Dataset(
        Rows(offsets_of(np.array([len(row) for row in rows])), items, utilities), catalog, decimals, gains, losses
    )
