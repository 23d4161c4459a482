"""A small sales table, and ways to save it and to look at what was read."""

from fractions import Fraction

import lucrum

SALES = """\
Order,Item,Description,Quantity,Price
1001,007,Crème brûlée,2,3.50
1001,A1,"Tea, green",1,1250.75
1002,007,Crème brûlée,-1,3.50
1002,B2,Café au lait,1200,0.1
"""
EXPECTED = [{"007": 7, "A1": Fraction("1250.75")}, {"007": Fraction("-3.5"), "B2": 120}]
LABELS = ["Crème brûlée", "Tea, green", "Café au lait"]


def save(folder, content, name="sales.csv"):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def rows_of(dataset):
    """The transactions as mappings of ids to exact numbers. The promises of `Dataset` are checked on the way."""
    offsets, items, units = (array.tolist() for array in dataset.rows)
    ids = dataset.catalog.ids.to_list()
    assert ids == sorted(set(ids))
    assert set(items) == set(range(len(ids)))
    assert (dataset.gains, dataset.losses) == (sum(u for u in units if u > 0), -sum(u for u in units if u < 0))
    assert all(array.flags.writeable and array.flags.c_contiguous for array in dataset.rows)
    rows = [
        {ids[items[at]]: Fraction(units[at], 10**dataset.decimals) for at in range(offsets[row], offsets[row + 1])}
        for row in range(len(offsets) - 1)
    ]
    assert sum(map(len, rows)) == len(items)
    return rows


def read_rows(source, **options):
    return rows_of(lucrum.read(source, **options).dataset)
