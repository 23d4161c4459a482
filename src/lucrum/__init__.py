"""Exact, fast high-utility itemset mining: the item combinations that earn the most."""

from importlib import import_module
from typing import TYPE_CHECKING

from lucrum.errors import ClusterError, InputError, LimitError, LucrumError, OutputError, QueryError

if TYPE_CHECKING:
    from lucrum.api.itemsets import Itemsets
    from lucrum.api.mining import count, mine
    from lucrum.api.reading import read
    from lucrum.api.synthetic import generate
    from lucrum.api.transactions import Transactions

__version__ = "0.1.0"
__all__ = [
    "ClusterError",
    "InputError",
    "Itemsets",
    "LimitError",
    "LucrumError",
    "OutputError",
    "QueryError",
    "Transactions",
    "count",
    "generate",
    "mine",
    "read",
]

# Loaded on first use, so that `lucrum --help` does not wait for Numba and Polars.
_HOMES = {
    "Itemsets": "itemsets",
    "Transactions": "transactions",
    "count": "mining",
    "generate": "synthetic",
    "mine": "mining",
    "read": "reading",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'lucrum' has no attribute {name!r}")
    return getattr(import_module(f"lucrum.api.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
