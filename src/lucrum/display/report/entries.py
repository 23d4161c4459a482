"""The first itemsets of a result, with all that the charts and the table say about each."""

import math
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from lucrum.core.result import Result
from lucrum.core.text import number
from lucrum.display.terminal import share_places
from lucrum.io.writers import names
from lucrum.io.writers.columns import named, part_of
from lucrum.measures.explain import explain

MOST_ITEMSETS = 1000
MOST_ITEMS = 20_000  # between them, so that a page of long itemsets stays quick too


class Entry(NamedTuple):
    """An itemset, with the items that earn most in it first."""

    rank: int
    names: list[str]
    parts: list[int | Decimal]
    utility: int | Decimal
    support: int
    share: str
    log10_lift: float

    @property
    def lift(self) -> str:
        """The lift to three digits, or as a power of ten where it is too far from 1 to read."""
        if not -3 < self.log10_lift < 6:
            exponent = math.floor(self.log10_lift)
            return f"{10 ** (self.log10_lift - exponent):.1f}e{exponent}"
        return number(Decimal(f"{10**self.log10_lift:.3g}"))


def top_entries(result: Result, most: int = MOST_ITEMSETS) -> list[Entry]:
    """As many itemsets as a page can hold, and at least one if there is one."""
    fitting = int(np.searchsorted(result.found.offsets[1 : most + 1], MOST_ITEMS, side="right"))
    found, dataset = part_of(result.found, 0, max(fitting, 1)), result.dataset
    frame = explain(found, dataset).with_columns(names=named(found, names.short(dataset.catalog)))
    places = share_places(found, dataset)
    entries = []
    for rank, row in enumerate(frame.iter_rows(named=True), start=1):
        parts, items = zip(
            *sorted(zip(row["parts"], row["names"], strict=True), key=lambda pair: -pair[0]), strict=True
        )
        share = "" if row["share"] is None else f"{row['share']:.{places}%}"
        entries.append(Entry(rank, list(items), list(parts), row["utility"], row["support"], share, row["log10_lift"]))
    return entries
