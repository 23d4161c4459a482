"""The measures that follow a pattern in SPMF text, such as `#BOND: 0.5`."""

import math
from decimal import Decimal
from itertools import pairwise

from lucrum.core.dataset import amount
from lucrum.core.flat_table import Column, FlatTable
from lucrum.core.text import printable

_SPELLED = {"support": "SUP", "confidence": "CONF", "all_confidence": "ALLCONF", "average": "AUTIL"}
_UNTAGGED = {"items", "events", "antecedent", "consequent", "utility", "length", "share"}


def tagged(lines: memoryview, table: FlatTable, rows: range) -> memoryview | bytes:
    """The lines of these rows, which end in `#UTIL: 30`, with a tag for each further measure that is not null.

    As in SPMF, the average takes the place of the utility. The group comes last, as its name may hold spaces.
    """
    empty = table.head(0)
    names = [name for name in table.columns if name not in _UNTAGGED and empty[name].kind != "label"]
    if "affinity" not in table:  # SPMF's miners of utility write no support
        names = [name for name in names if name != "support"]
    if not names:
        return lines
    chunk, patterns = table.take(rows), str(lines, "utf-8").split("\n")[:-1]
    if "average" in table or "utility" not in table:
        patterns = [pattern.rpartition("#UTIL:")[0][:-1] for pattern in patterns]
    names.sort(key=lambda name: (name == "group", name != "average"))
    tags = [_tags(f" #{_SPELLED.get(name, name.upper())}: ", chunk[name], chunk) for name in names]
    return "".join(f"{''.join(line).lstrip()}\n" for line in zip(patterns, *tags, strict=True)).encode()


def _tags(tag: str, column: Column, table: FlatTable) -> list[str]:
    values = column.values.tolist()
    if table.group_names is not None and column.kind == "group":
        values = [name and printable(name) for name in table.group_names.cast(str).gather(values)]
    elif column.kind == "amount":
        values = [f"{Decimal(amount(units, table.decimals)):f}" for units in values]
    if column.offsets:
        values = [" ".join(map(str, values[start:end])) for start, end in pairwise(column.row_offsets)]
    return [
        "" if value is None or (isinstance(value, float) and math.isnan(value)) else f"{tag}{value}" for value in values
    ]
