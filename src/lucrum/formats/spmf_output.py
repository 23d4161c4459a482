"""Writing lines as SPMF does."""

from typing import BinaryIO

from lucrum.dataset import amount
from lucrum.result import Result


def write_itemsets(result: Result, stream: BinaryIO) -> None:
    """Write a line such as `2 4 #UTIL: 30` for each itemset."""
    found, ids = result.found, result.dataset.catalog.ids.to_list()
    for index, units in enumerate(found.utilities.tolist()):
        items = " ".join(str(ids[code]) for code in found.items[found.offsets[index] : found.offsets[index + 1]])
        stream.write(f"{items} #UTIL: {amount(units, result.dataset.decimals)}\n".encode())
